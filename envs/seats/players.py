"""Asking an agent for its moves, so that it learns nothing beyond its seat."""

import copy
import functools
import hashlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from kaartspel.common.errors import KaartspelError, described, quoted
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.history import history_for, history_length
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seats.agent import Agent, ListAgent, RandomAgent
from kaartspel.envs.seeds import SEEDS
from kaartspel.envs.spec import GameSpec

T = TypeVar("T")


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
        self._copies: dict[tuple[int, int], tuple[Game, Agent]] = {}
        self.seed(*seed)

    def seed(self, *seed: object) -> None:
        """Making a generator takes longer than a move, so each is made when it is first needed."""
        self._seed = seed
        vars(self).pop("_own", None)
        vars(self).pop("_redeals", None)

    @functools.cached_property
    def _own(self) -> np.random.Generator:
        return own_generator(*self._seed)

    @functools.cached_property
    def _redeals(self) -> np.random.Generator:
        return own_generator("redeals", *self._seed)

    @_without_exit
    def act(self, batch: Matches, rows: np.ndarray) -> np.ndarray:
        """The actions in `rows`.

        From the deal on, the batch must `keep_history(player.history)`, and with `needs_games` it
        must `keep_games`.
        """
        if type(self.agent) is RandomAgent:  # It does not look at the cards.
            return batch.random_actions(rows, self._own.random(len(rows)))
        if not self.needs_games and _takes_lists(self.agent, batch):
            actions, observations, legal, starts = batch.choices(rows)
            if len(observations):
                free = slice(None) if len(observations) == len(rows) else actions == NO_ACTION
                memory = self.memory(batch, rows[free]) if self.history else {}
                actions[free] = self._lend(self.agent).pick(observations, legal, starts, **memory)
            return actions
        if not self.needs_games:
            memory = self.memory(batch, rows)
            return np.asarray(self._lend(self.agent).act(*batch.observe(rows), **memory))
        games = {row: batch.game(row) for row in rows.tolist()}
        return np.array([game.action(self.choose(game, row)) for row, game in games.items()], int)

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
        return self._lend(agent).choose(game.redeal(seat, int(self._redeals.integers(SEEDS))))

    def memory(self, batch: Matches, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The keywords with which the agent gets its `history` in `rows`, if it asks for one."""
        return history_for(self.agent, lambda length: batch.history(rows, length=length))

    def policy(self, batch: Matches) -> Callable[..., np.ndarray] | None:
        """What gives each listed move's probability, if the agent draws its moves and can say."""
        is_open = _takes_lists(self.agent, batch) and getattr(self.agent, "sample", False)
        return getattr(self.agent, "probabilities", None) if is_open else None

    def _lend(self, agent: Any) -> Any:
        """Give `agent` our generator. This is done at each move, as players may share an agent."""
        if isinstance(getattr(agent, "generator", None), np.random.Generator):
            agent.generator = self._own
        return agent


def own_generator(*seed: object) -> np.random.Generator:
    """A generator shows its seed to whoever holds it, so an agent's is seeded with a hash."""
    plain = [part.item() if isinstance(part, np.generic) else part for part in seed]
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(plain).encode()).digest()))


def is_agent(candidate: object) -> bool:
    has_method = hasattr(candidate, "act") or hasattr(candidate, "choose")
    return has_method and not isinstance(candidate, type)


def has_own_choose(agent: object) -> bool:
    choose = getattr(agent, "choose", Agent.choose)
    return getattr(choose, "__func__", choose) is not Agent.choose


def _takes_lists(agent: Any, batch: Matches) -> bool:
    check_plays(agent, batch.spec)
    return getattr(agent.act, "__func__", None) is ListAgent.act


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
