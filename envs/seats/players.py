"""Asking an agent for its moves, so that it learns nothing beyond its seat."""

import copy
import functools
import hashlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from kaartspel.common.errors import KaartspelError, described, quoted
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.history import history_for, history_length
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seats.agent import Agent, ListAgent, RandomAgent
from kaartspel.envs.spec import GameSpec

T = TypeVar("T")
_NO_NUMBERS, _DRAWN_AHEAD = np.empty(0), 100


def _without_exit(ask: Callable[..., T]) -> Callable[..., T]:
    """An agent's `sys.exit` must not end a training run or a server as if all were well."""

    @functools.wraps(ask)
    def guarded(*arguments: Any) -> T:
        try:
            return ask(*arguments)
        except SystemExit as error:
            raise KaartspelError(f"the agent called sys.exit: {described(error)}") from error

    return guarded


class Player:
    """An agent as tournaments, environments, training and the table ask it.

    An agent that writes its own `choose` gets a redeal from its seat, and a fresh copy of it plays
    each seat of each match. The agent's `generator` follows from `seed`, which cannot be read back
    from it. Raises `KaartspelError` if `agent` is not an agent.
    """

    def __init__(self, agent: Agent, *seed: object) -> None:
        if not is_agent(agent):
            raise KaartspelError(
                f"{quoted(agent)} is not an agent: an agent or opponent is an object, "
                "such as load_agent('expert', game)"
            )
        self.agent, self.needs_games = agent, has_own_choose(agent)
        # How many moves a batch must keep for it. With `choose`, it asks the game itself.
        self.history = 0 if self.needs_games else history_length(agent)
        is_listed = getattr(getattr(agent, "act", None), "__func__", None) is ListAgent.act
        self.takes_lists = is_listed and not self.needs_games
        self._copies: dict[tuple[int, int], tuple[Game, Agent]] = {}
        self.seed(*seed)

    def seed(self, *seed: object) -> None:
        self._seed, self._uniforms, self.used = seed, _NO_NUMBERS, 0
        self._generators: dict[tuple[str, ...], Generator] = {}

    def uniforms(self, count: int) -> np.ndarray:
        """A `RandomAgent`'s numbers, of which `used` are spent and at least `count` are not.

        They are drawn ahead, so that a kernel can make its moves. Any other agent has none.
        """
        if type(self.agent) is RandomAgent and self.used + count > len(self._uniforms):
            more = self._generator().random(count + _DRAWN_AHEAD)
            left, self.used = self._uniforms[self.used :], 0
            self._uniforms = np.concatenate([left, more]) if len(left) else more
        return self._uniforms

    @_without_exit
    def act(self, batch: Matches, rows: np.ndarray) -> np.ndarray:
        """The actions in `rows`.

        From the deal on, the batch must `keep_history(player.history)`, and with `needs_games` it
        must `keep_games`.
        """
        if type(self.agent) is RandomAgent:  # It does not look at the cards.
            uniforms = self.uniforms(len(rows))
            self.used += len(rows)
            return batch.random_actions(rows, uniforms[self.used - len(rows) : self.used])
        check_plays(self.agent, batch.spec)
        if self.takes_lists:
            choices = batch.choices(rows)
            if not len(choices.observations):
                return choices.forced
            memory = self.memory(batch, rows[choices.forced == NO_ACTION]) if self.history else {}
            return self.pick(*choices, memory)
        if not self.needs_games:
            memory = self.memory(batch, rows)
            return np.asarray(self._lend(self.agent).act(*batch.observe(rows), **memory))
        games = {row: batch.game(row) for row in rows.tolist()}
        return np.array([game.action(self.choose(game, row)) for row, game in games.items()], int)

    @_without_exit
    def pick(
        self,
        forced: np.ndarray,
        observations: np.ndarray,
        actions: np.ndarray,
        starts: np.ndarray,
        memory: dict[str, np.ndarray],
    ) -> np.ndarray:
        """Write the moves of an agent that `takes_lists` where `forced` has none, and give that."""
        free = ... if len(observations) == len(forced) else forced == NO_ACTION
        forced[free] = self._lend(self.agent).pick(observations, actions, starts, **memory)
        return forced

    @_without_exit
    def choose(self, game: Game, table: int = 0) -> str:
        """The move in `game`. Another `Game` object at the same `table` counts as a new match."""
        seat = game.to_move
        if not self.needs_games or seat is None:
            return Agent.choose(self._lend(self.agent), game)
        match, agent = self._copies.get((table, seat), (None, self.agent))
        if match is not game:
            agent = fresh_copy(self.agent)
            self._copies[table, seat] = game, agent
        seed = self._generator("redeals").bit_generator.random_raw() >> 1  # It is below 2**63.
        return self._lend(agent).choose(game.redeal(seat, seed))

    def memory(self, batch: Matches, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The keywords with which the agent gets its `history` in `rows`, if it asks for one."""
        return history_for(self.agent, lambda length: batch.history(rows, length=length))

    def policy(self, batch: Matches) -> Callable[..., np.ndarray] | None:
        """What gives each listed move's probability, if the agent draws its moves and can say."""
        check_plays(self.agent, batch.spec)
        is_open = self.takes_lists and getattr(self.agent, "sample", False)
        return getattr(self.agent, "probabilities", None) if is_open else None

    def _generator(self, *purpose: str) -> Generator:
        """Making one takes longer than a move does, so it waits until it is needed."""
        if purpose not in self._generators:
            self._generators[purpose] = own_generator(*purpose, *self._seed)
        return self._generators[purpose]

    def _lend(self, agent: Any) -> Any:
        """Give `agent` our generator. This is done at each move, as players may share an agent."""
        if isinstance(getattr(agent, "generator", None), Generator):
            agent.generator = self._generator()
        return agent


def own_generator(*seed: object) -> Generator:
    """A generator shows its seed to whoever holds it, so an agent's is seeded with a hash."""
    plain = [part.item() if isinstance(part, np.generic) else part for part in seed]
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(plain).encode()).digest()))


def is_agent(candidate: object) -> bool:
    has_method = hasattr(candidate, "act") or hasattr(candidate, "choose")
    return has_method and not isinstance(candidate, type)


def has_own_choose(agent: object) -> bool:
    choose = getattr(agent, "choose", Agent.choose)
    return getattr(choose, "__func__", choose) is not Agent.choose


def check_plays(agent: object, spec: GameSpec) -> None:
    """An agent plays its own game and the variants of that. Raises `KaartspelError` for others."""
    if isinstance(agent, ListAgent) and agent.game not in (None, *spec.family):
        raise KaartspelError(f"this agent plays {agent.game}, not {spec.name}")


def fresh_copy(agent: Agent) -> Agent:
    try:
        return copy.deepcopy(agent)
    except Exception as error:
        raise KaartspelError(
            f"each seat is played by a copy of the agent, and {type(agent).__name__} cannot be "
            f"copied ({error}); give it a __deepcopy__ that says what the copies share"
        ) from error
