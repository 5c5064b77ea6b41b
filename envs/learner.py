"""Games as one learning seat meets them: the core of the Gymnasium and SB3 environments."""

from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import spaces
from pydantic import BaseModel, Field

from kaartspel.envs.agent import Agent, RandomAgent
from kaartspel.envs.batch import Batch
from kaartspel.envs.drawing import draw
from kaartspel.envs.errors import KaartspelError, validated
from kaartspel.envs.players import Player, is_agent
from kaartspel.envs.seeds import SEEDS
from kaartspel.envs.spec import GameSpec

MAX_DEALS = 1000  # To find an episode in which the learner gets a move.


class Options(BaseModel):
    seat: int | None = Field(None, ge=0)
    episode: Literal["match", "round"] = "match"
    shaping: float = Field(0.0, ge=0, le=1000)


class Outcome(NamedTuple):
    rewards: np.ndarray
    done: np.ndarray
    illegal: np.ndarray


def observation_space(spec: GameSpec) -> spaces.Box:
    return spaces.Box(spec.layout.low, spec.layout.high, dtype=np.int8)


def round_margins(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """By row and seat: the last round's points less the others' average, in `round_scale`s."""
    points = batch.round_points[rows]
    seated = np.arange(points.shape[1]) < batch.states["players"][rows, None]
    # Whoever is out lost something in their last round, and nothing in later ones.
    took_part = seated & (~batch.is_out[rows] | (points != 0))
    others = (points.sum(axis=1, keepdims=True) - points) / (
        took_part.sum(axis=1, keepdims=True) - 1
    )
    return (points - others) * took_part / batch.spec.round_scale


def forfeit_reward(spec: GameSpec, episode: str, shaping: float) -> float:
    """No better than any legal ending, so that forfeiting never pays."""
    worst_round = -spec.worst_margin / spec.round_scale
    return worst_round if episode == "round" else -1.0 + shaping * worst_round


class LearnerBatch:
    """A batch in which `opponent` plays all seats but one, and it is always that seat's turn."""

    def __init__(
        self, game: str, size: int, opponent: Agent | None = None, threads: int = 1, **keywords: Any
    ) -> None:
        options = {name: keywords.pop(name) for name in Options.model_fields if name in keywords}
        self.options = validated(Options, options, "option")
        self.batch = Batch(game, np.broadcast_to(0, max(size, 0)), threads, **keywords)
        self.players = self.batch.settings.players
        if (self.options.seat or 0) >= self.players:
            raise KaartspelError(f"seat must be below the number of players, {self.players}")
        if opponent is not None and not is_agent(opponent):
            raise KaartspelError("opponent must be an agent, such as load_agent('greedy', game)")
        self.opponent = Player(opponent or RandomAgent())
        if self.opponent.needs_games:
            self.batch.keep_games()
        self.rows = np.arange(size)
        self.seats = np.zeros(size, np.int64)
        self.seed(np.random.default_rng())
        self._rounds_paid = np.zeros(size, np.int64)

    def seed(self, generator: np.random.Generator) -> None:
        """Draw deals and seats from `generator`, and seed the opponent's own stream by it."""
        self._generator = generator
        self.opponent.seed(generator.bit_generator.state)

    def reset(self, rows: np.ndarray) -> None:
        for _ in range(MAX_DEALS):
            if not len(rows):
                return
            self.batch.reset(self._generator.integers(SEEDS, size=len(rows)), rows)
            seat, self._rounds_paid[rows] = self.options.seat, 0
            drawn = self._generator.integers(self.players, size=len(rows))
            self.seats[rows] = drawn if seat is None else seat
            rows = rows[self._play_opponents(rows)[1][rows]]
        raise KaartspelError(f"the learner got no move in {MAX_DEALS} deals")

    def step(self, actions: np.ndarray, rows: np.ndarray) -> Outcome:
        """Play the learner's `actions` in `rows`. The outcome covers every game of the batch."""
        illegal = np.zeros(len(self.rows), np.bool_)
        illegal[rows] = ~self.batch.step(actions, rows)
        margins, done = self._play_opponents(rows[~illegal[rows]])
        rewards = margins
        if self.options.episode == "match":
            payoffs = self.batch.payoffs[self.rows, self.seats]
            rewards = self.options.shaping * margins + done * (2 * payoffs - 1)
        rewards[illegal] = forfeit_reward(
            self.batch.spec, self.options.episode, self.options.shaping
        )
        return Outcome(rewards, done | illegal, illegal)

    def observe(self, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """A finished game's mask allows action 0, so that policies need no special case for it."""
        observations, masks = self.batch.observe(
            rows, self.seats if rows is None else self.seats[rows]
        )
        is_waiting = self.batch.to_move != self.seats
        masks[is_waiting if rows is None else is_waiting[rows], 0] = True
        return observations, masks

    def render(self, row: int, mode: str | None) -> str | np.ndarray | None:
        batch = self.batch
        return draw(batch.spec.seen(batch.states[row], batch.settings, int(self.seats[row])), mode)

    def _play_opponents(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Play until the learner's turn; give the margins of rounds that ended, and who is done."""
        batch, is_round = self.batch, self.options.episode == "round"
        margins, done = np.zeros(len(self.rows), np.float32), np.zeros(len(self.rows), np.bool_)
        while True:
            ended = rows[batch.rounds_played[rows] != self._rounds_paid[rows]]
            if len(ended):
                seats = self.seats[ended]
                self._rounds_paid[ended] += 1
                if is_round or self.options.shaping:
                    margins[ended] += round_margins(batch, ended)[np.arange(len(ended)), seats]
                done[ended] = is_round or batch.is_over[ended] | batch.is_out[ended, seats]
                rows = rows[~done[rows]]
            rows = rows[batch.to_move[rows] != self.seats[rows]]
            if not len(rows):
                return margins, done
            self._opponent_moves(rows)

    def _opponent_moves(self, rows: np.ndarray) -> None:
        if not self.batch.step(self.opponent.act(self.batch, rows), rows).all():
            raise KaartspelError(f"the opponent {self.opponent.agent!r} played an illegal action")
