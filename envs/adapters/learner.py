"""Games as one learning seat meets them: the core of the Gymnasium and SB3 environments."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs.adapters.mask_watch import MaskWatch
from kaartspel.envs.adapters.opponents import OtherSeats
from kaartspel.envs.batch import Batch
from kaartspel.envs.encoders import Encoder, Encoding
from kaartspel.envs.engine.drawing import draw
from kaartspel.envs.jit import entry
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seeds import SEEDS
from kaartspel.envs.spec import Whole

MAX_DEALS = 1000  # The most deals that are tried to find one in which the learner gets a move.


class Options(BaseModel):
    seat: int | None = Field(None, ge=0)
    episode: Literal["match", "round"] = "match"
    shaping: float = Field(0.0, ge=0, le=1000)
    max_episode_steps: Whole | None = Field(None, ge=1)


class Outcome(NamedTuple):
    """What a step brought, for every game of the batch."""

    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    illegal: np.ndarray
    rounds_ended: np.ndarray
    round_points: np.ndarray  # By game and seat, summed over the rounds that ended.


def forfeit_reward(batch: Batch, episode: str, shaping: float) -> float:
    """The reward for an illegal action. No legal ending is worse, so forfeiting never pays."""
    worst_round = -batch.spec.worst_margin * batch.settings.stakes() / batch.spec.round_scale
    return worst_round if episode == "round" else -1.0 + shaping * worst_round


class LearnerBatch:
    """A batch in which `opponent` plays all seats but one, and it is always that seat's turn."""

    def __init__(
        self,
        game: str,
        size: int,
        opponent: Agent | None = None,
        encoder: Encoder | None = None,
        threads: int = 1,
        **keywords: Any,
    ) -> None:
        options = {name: keywords.pop(name) for name in Options.model_fields if name in keywords}
        self.options = validated(Options, options, "option")
        self.batch = Batch(game, np.broadcast_to(0, max(size, 0)), threads, **keywords)
        self.players = self.batch.settings.players
        if (self.options.seat or 0) >= self.players:
            raise KaartspelError(f"seat must be below the number of players, {self.players}")
        self.encoding = Encoding.of(encoder, self.batch)
        self.opponents = OtherSeats(self.batch, opponent)
        self.rows = np.arange(size)
        self.seats, self._steps, self._rounds_seen = (np.zeros(size, np.int64) for _ in range(3))
        self._news, self._watch = self.no_outcome(), MaskWatch()
        self.seed(np.random.default_rng())

    def set_option(self, name: str, value: object) -> None:
        self.options = validated(Options, self.options.model_dump() | {name: value}, "option")

    def seed(self, *generators: np.random.Generator) -> None:
        """Draw deals and seats from one generator, or each game's from its own."""
        self._generators = generators
        self.opponents.seed(*(generator.bit_generator.state for generator in generators))

    def reset(self, rows: np.ndarray) -> None:
        """Rounds that end before the learner's first move are reported with that move."""
        for _ in range(MAX_DEALS):
            if not len(rows):
                return
            self._deal(rows)
            rows = rows[self._play_opponents(rows)[rows]]
        raise KaartspelError(f"the learner got no move in {MAX_DEALS} deals")

    def step(self, actions: np.ndarray, rows: np.ndarray) -> Outcome:
        """Play the learner's `actions` in `rows`, and reset the other games."""
        legal = self.batch.step(actions, rows)
        is_idle, goes_on = np.ones((2, len(self.rows)), np.bool_)
        is_idle[rows], goes_on[rows] = False, legal
        restarts = np.flatnonzero(is_idle)
        self._deal(restarts)  # Now, so that the opponent is asked for all games at once.
        done = self._play_opponents(np.flatnonzero(goes_on))
        outcome, self._news = self._news, self.no_outcome()
        if len(early := restarts[outcome.rounds_ended[restarts] > 0]):
            for reported, later in zip(outcome, self._news, strict=True):
                later[early], reported[early] = reported[early], 0
            self.reset(early[done[early]])
            done[early] = False
        if not legal.all():
            forfeits, options = rows[~legal], self.options
            outcome.illegal[forfeits] = done[forfeits] = True
            reward = forfeit_reward(self.batch, options.episode, options.shaping)
            outcome.rewards[forfeits] = reward
        outcome.terminated[:] = done
        self._steps[rows] += 1
        if self.options.max_episode_steps:
            outcome.truncated[rows] = self._steps[rows] >= self.options.max_episode_steps
        ended = np.count_nonzero(done | outcome.truncated)
        self._watch.count(int(ended), int(np.count_nonzero(outcome.illegal)))
        return outcome

    def observe(self, rows: np.ndarray | None = None) -> tuple[Any, np.ndarray]:
        """A finished game's mask allows action 0, so that policies need no special case for it."""
        chosen = slice(None) if rows is None else rows
        encoded, masks = self.encoding.observe(self.batch, rows, self.seats[chosen])
        masks[self.batch.to_move[chosen] != self.seats[chosen], 0] = True
        return encoded, masks

    def masks(self) -> np.ndarray:
        masks = self.batch.observe(seats=self.seats)[1]
        masks[self.batch.to_move != self.seats, 0] = True
        return masks

    def infos(self, outcome: Outcome) -> dict[str, np.ndarray]:
        return {
            "seat": self.seats.copy(),
            "illegal_action": outcome.illegal,
            "scores": self.batch.scores,
            "rounds_ended": outcome.rounds_ended,
            "round_points": outcome.round_points,
        }

    def no_outcome(self) -> Outcome:
        size = len(self.rows)
        terminated, truncated, illegal = np.zeros((3, size), np.bool_)
        rounds, points = np.zeros(size, np.int64), np.zeros((size, self.players), np.float32)
        return Outcome(np.zeros(size, np.float32), terminated, truncated, illegal, rounds, points)

    def render(self, row: int, mode: str | None) -> str | np.ndarray | None:
        batch = self.batch
        return draw(batch.spec.seen(batch.states[row], batch.settings, int(self.seats[row])), mode)

    def _deal(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        seeds, seats = self._draw(rows)
        self.batch.reset(seeds, rows)
        self.opponents.deal(rows)
        self.seats[rows] = seats if self.options.seat is None else self.options.seat
        self._steps[rows] = self._rounds_seen[rows] = 0
        self._news.rewards[rows] = self._news.rounds_ended[rows] = self._news.round_points[rows] = 0

    def _draw(self, rows: np.ndarray) -> Sequence[np.ndarray]:
        """A match's seed and the learner's seat, for each of `rows`."""
        if len(self._generators) == 1:
            draws = self._generators[0].integers
            return draws(SEEDS, size=len(rows)), draws(self.players, size=len(rows))
        own = [self._generators[row] for row in rows]
        return [np.array([it.integers(bound) for it in own]) for bound in (SEEDS, self.players)]

    def _play_opponents(self, rows: np.ndarray) -> np.ndarray:
        """Play until the learner's turn, and say for every game whether that ended its episode."""
        batch, news, is_round = self.batch, self._news, self.options.episode == "round"
        done = np.zeros(len(self.rows), np.bool_)
        weight = 1 if is_round else self.options.shaping
        tallies = self._rounds_seen, news.rounds_ended, news.round_points, news.rewards, done
        while True:
            ended, rows = _book_rounds(batch.states, rows, self.seats, is_round, *tallies)
            if weight and len(ended):
                margins = batch.round_margins(ended)[np.arange(len(ended)), self.seats[ended]]
                news.rewards[ended] += weight * margins
            if not len(rows):
                return done
            self.opponents.move(rows)


@entry
def _book_rounds(
    states: np.ndarray,
    rows: np.ndarray,
    seats: np.ndarray,
    is_round: bool,
    rounds_seen: np.ndarray,
    rounds_ended: np.ndarray,
    points: np.ndarray,
    rewards: np.ndarray,
    done: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Tally the rounds that have just ended. Give their rows, and those where others move."""
    ended, waiting = np.empty_like(rows), np.empty_like(rows)
    endings = waits = 0
    for row in rows:
        s, seat = states[row], seats[row]
        if s.rounds_played != rounds_seen[row]:
            ended[endings], endings = row, endings + 1
            rounds_seen[row] += 1
            rounds_ended[row] += 1
            for other in range(s.players):
                points[row, other] += s.round_points[other]
            done[row] = is_round or s.is_over or s.is_out[seat] != 0
            if done[row] and not is_round:
                rewards[row] += 2 * s.payoffs[seat] - 1
        if not done[row] and s.to_move != seat:
            waiting[waits], waits = row, waits + 1
    return ended[:endings], waiting[:waits]


def by_game(infos: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    """A dict for each game, with plain numbers where a game has just one."""
    columns = (array.tolist() if array.ndim == 1 else array for array in infos.values())
    return [dict(zip(infos, row, strict=True)) for row in zip(*columns, strict=True)]
