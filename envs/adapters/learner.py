"""Games as one learning seat meets them: the core of the Gymnasium and SB3 environments."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs.adapters.mask_watch import MaskWatch
from kaartspel.envs.adapters.opponents import OtherSeats
from kaartspel.envs.adapters.tallies import book, clear, new_tallies
from kaartspel.envs.encoders import Encoder, Encoding, row_of
from kaartspel.envs.engine.drawing import draw
from kaartspel.envs.engine.matches import Matches, integers
from kaartspel.envs.engine.worlds import copied
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seeds import SEEDS
from kaartspel.envs.spec import Whole

MAX_DEALS = 1000  # The most deals that are tried to find one in which the learner gets a move.
Infos = dict[str, np.ndarray]


class Options(BaseModel):
    seat: int | None = Field(None, ge=0)
    episode: Literal["match", "round"] = "match"
    shaping: float = Field(0.0, ge=0, le=1000)
    max_episode_steps: Whole | None = Field(None, ge=1)


def forfeit_reward(batch: Matches, episode: str, shaping: float) -> float:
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
        self.batch = Matches(game, np.broadcast_to(0, max(size, 0)), threads, **keywords)
        self._set_options(options)
        self.players = self.batch.settings.players
        if (self.options.seat or 0) >= self.players:
            raise KaartspelError(f"seat must be below the number of players, {self.players}")
        self.encoding = Encoding.of(encoder, self.batch)
        self.opponents = OtherSeats(self.batch, opponent)
        self.rows, self.tallies = np.arange(size), new_tallies(size, self.batch.spec)
        self.seats, self._waiting = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self._no_actions = np.full(size, NO_ACTION)
        self.endings = 0  # How many episodes the last step ended.
        self._watch = MaskWatch()
        self.seed(np.random.default_rng())

    def set_option(self, name: str, value: object) -> None:
        self._set_options(self.options.model_dump() | {name: value})

    def seed(self, *generators: np.random.Generator) -> None:
        """Draw deals and seats from one generator, or each game's from its own."""
        self._generators = generators
        self.opponents.seed(*[generator.bit_generator.state for generator in generators])

    def reset(self, rows: np.ndarray) -> None:
        """Rounds that end before the learner's first move are reported with that move."""
        for _ in range(MAX_DEALS):
            if not len(rows):
                return
            self._deal(rows)
            self._play_on(rows, self._no_actions[: len(rows)])
            rows = rows[self.tallies["terminated"][rows]]
        raise KaartspelError(f"the learner got no move in {MAX_DEALS} deals")

    def step(self, actions: ArrayLike, restarts: np.ndarray | None = None) -> None:
        """Play an action in each game, and then the others' replies. `tallies` has the outcome.

        The games in `restarts` are dealt anew instead, so that one call of the opponent serves all.
        """
        actions = integers("actions", actions, len(self.rows))
        if restarts is not None:
            self._deal(restarts)
            actions = actions.copy()
            actions[restarts] = NO_ACTION
        self.endings = self._play_on(self.rows, actions)
        if restarts is not None:
            self.reset(restarts[self.tallies["terminated"][restarts]])
        if self.endings:
            self._watch.count(self.endings, int(np.count_nonzero(self.tallies["illegal"])))

    def encoded(self, rows: np.ndarray | None = None) -> tuple[Any, np.ndarray]:
        """What the learner sees in `rows`, and the masks, which are empty in a finished game."""
        seats = self.seats if rows is None else self.seats[rows]
        return self.encoding.observe(self.batch, rows, seats)

    def observe(self) -> tuple[Any, np.ndarray]:
        encoded, masks = self.encoded()
        return encoded, self._allowing_one(masks) if self.endings else masks

    def observe_first(self) -> tuple[Any, np.ndarray]:
        """The first game's observation, and its mask in int8."""
        encoded, masks = self.observe()
        return row_of(encoded, 0), masks[0].view(np.int8)

    def masks(self) -> np.ndarray:
        return self._allowing_one(self.batch.observe(seats=self.seats)[1])

    def outcome(self, silent: Any = None) -> tuple[np.ndarray, np.ndarray, np.ndarray, Infos]:
        """The last step's rewards, terminations, truncations and infos, in new arrays.

        The games that `silent` indexes have just been reset, and so report nothing yet.
        """
        tallies = self.tallies
        if silent is not None:
            clear(tallies := copied(tallies), silent)
        infos = {
            "seat": self.seats.copy(),
            "illegal_action": tallies["illegal"].copy(),
            "scores": self.batch.scores,
            "rounds_ended": tallies["rounds_ended"].copy(),
            "round_points": tallies["round_points"][:, : self.players].copy(),
        }
        return (
            tallies["reward"].copy(),
            tallies["terminated"].copy(),
            tallies["truncated"].copy(),
            infos,
        )

    def render(self, row: int, mode: str | None) -> str | np.ndarray | None:
        batch = self.batch
        return draw(batch.spec.seen(batch.states[row], batch.settings, int(self.seats[row])), mode)

    def _set_options(self, values: dict[str, Any]) -> None:
        self.options = options = validated(Options, values, "option")
        is_round = options.episode == "round"
        self._terms = (  # The last arguments of `book`.
            is_round,
            1.0 if is_round else options.shaping,
            float(self.batch.spec.round_scale),
            forfeit_reward(self.batch, options.episode, options.shaping),
            min(options.max_episode_steps or 0, SEEDS - 1),
        )

    def _allowing_one(self, masks: np.ndarray) -> np.ndarray:
        """A finished game's mask allows action 0, so that policies need no special case for it."""
        masks[self.batch.to_move != self.seats, 0] = True
        return masks

    def _deal(self, rows: np.ndarray) -> None:
        seeds, seats = self._draw(rows, SEEDS), self._draw(rows, self.players)
        self.batch.reset(seeds, rows)
        self.opponents.deal(rows)
        self.seats[rows] = seats if self.options.seat is None else self.options.seat
        clear(self.tallies, rows)

    def _draw(self, rows: np.ndarray, bound: int) -> np.ndarray:
        """A number below `bound` for each of `rows`."""
        generators = self._generators
        if (count := len(generators)) == 1 and len(rows) > 3:  # A few come quicker one by one.
            return generators[0].integers(bound, size=len(rows))
        return np.array([generators[row % count].integers(bound) for row in rows.tolist()])

    def _play_on(self, rows: np.ndarray, actions: np.ndarray) -> int:
        """Play `actions` in `rows`, and on to the learner's turn. Give how many episodes ended."""
        refusals, endings = self.batch.play(actions, rows), 0
        arrays = self.batch.states, self.tallies, self.seats, refusals, self._waiting
        while True:
            waits, ends = book(rows, *arrays, *self._terms)
            endings += ends
            if not waits:
                return endings
            rows = self._waiting[:waits]
            self.opponents.move(rows)
