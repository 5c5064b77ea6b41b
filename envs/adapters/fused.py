"""A learner's batch of a few games, in which one compiled call does all that needs no agent.

Each call from Python costs more than a move does. So the loops that a `LearnerBatch` calls one by
one are called here from a kernel, in the same order and with the same results.
"""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from kaartspel.envs.adapters.learner import LearnerBatch
from kaartspel.envs.adapters.opponents import illegal_action
from kaartspel.envs.adapters.tallies import book
from kaartspel.envs.engine.matches import integers
from kaartspel.envs.engine.registry import GAMES
from kaartspel.envs.jit import TRUE, as_int, entry
from kaartspel.envs.loops import DEAL_ON
from kaartspel.envs.seats.players import Player

MOST_GAMES = 64  # In a larger batch the calls hardly count.
_REFUSED = -1


class FusedBatch(LearnerBatch):
    """It fuses a shipped game against one opponent, if no history or `Game` has to be kept."""

    def __init__(self, game: str, size: int, **keywords: Any) -> None:
        super().__init__(game, size, **keywords)
        spec = self.batch.spec
        self._can_fuse, self._is_fused = spec.is_shipped and size <= MOST_GAMES, False
        size = size if self._can_fuse else 0
        self._seen = np.zeros((size, spec.layout.size), np.int8)
        self._masks = np.zeros((size, spec.actions), np.int8)
        self._legal, self._starts = np.zeros(size * spec.actions, int), np.zeros(size + 1, int)
        self._actions = np.zeros(size, int)
        self._arrays = (
            *(self.batch.states, self.tallies, self.seats, self._waiting),
            *(self._actions, self._seen, self._masks, self._legal, self._starts),
        )
        self._game, self._is_raw = spec.name, keywords.get("encoder") is None

    def observe_first(self) -> tuple[Any, np.ndarray]:
        if not (self._is_fused and self._is_raw):
            return super().observe_first()
        mask = self._masks[0].copy()
        if self.endings and self.batch.to_move.item(0) != self.seats.item(0):
            mask[0] = 1
        return self._seen[0].astype(np.float32), mask

    def encoded(self, rows: np.ndarray | None = None) -> tuple[Any, np.ndarray]:
        if not self._is_fused:
            return super().encoded(rows)
        if rows is None and self._is_raw:
            return self._seen.astype(np.float32), self._masks.copy().view(np.bool_)
        rows = self.rows if rows is None else rows
        observations, masks = self._seen.take(rows, 0), self._masks.take(rows, 0).view(np.bool_)
        encoder, table = self.encoding
        return encoder.encode(table, observations, masks), masks

    def _play_on(self, rows: np.ndarray, actions: np.ndarray) -> int:
        player = self.opponents.only
        self._is_fused = self._can_fuse and player is not None and self.batch.keeps_nothing
        if player is None or not self._is_fused:
            return super()._play_on(rows, actions)
        advance, endings, is_reply = _compiled(self._game), 0, False
        while True:
            how = is_reply, player.uniforms(len(rows)), player.used, player.takes_lists
            waits, found, player.used, ends = advance(
                rows, actions, *how, *self._arrays, *self._terms
            )
            endings += ends
            if not waits:
                return endings
            if waits == _REFUSED:
                raise illegal_action(player)
            rows, is_reply = self._waiting[:waits], True
            actions = self._ask(player, rows, found)

    def _ask(self, player: Player, rows: np.ndarray, found: int) -> np.ndarray:
        if not found:
            return integers("actions", player.act(self.batch, rows), len(rows))
        starts = self._starts[: found + 1].copy()
        seen, legal = self._seen[:found].copy(), self._legal[: starts.item(found)].copy()
        return player.pick(self._actions[: len(rows)], seen, legal, starts, {})


@functools.cache
def _compiled(game: str) -> Callable[..., tuple[int, int, int, int]]:
    # numba can cache a closure over a module that has a name, but not one over functions.
    loops: Any = sys.modules.setdefault(f"{__name__}.{game}", ModuleType(f"{__name__}.{game}"))
    vars(loops).update(GAMES[game].loops._asdict())

    def advance(
        rows: np.ndarray,
        given: np.ndarray,
        is_reply: bool,
        uniforms: np.ndarray,
        used: int,
        takes_lists: bool,
        states: np.ndarray,
        tallies: np.ndarray,
        seats: np.ndarray,
        waiting: np.ndarray,
        actions: np.ndarray,
        seen: np.ndarray,
        masks: np.ndarray,
        legal: np.ndarray,
        starts: np.ndarray,
        *terms: Any,
    ) -> tuple[int, int, int, int]:
        """Play the `given` actions, and play on until the opponent or the learner must be asked.

        The opponent moves at random for as long as there are `uniforms`. If it `takes_lists`, its
        forced moves are made and its choices are listed. The learner gets `seen` and `masks`.

        It gives how many rows are `waiting` for the opponent, how many of them are listed, how many
        uniforms are `used` by now, and how many episodes have ended.
        """
        refusals, endings = np.empty_like(rows), 0
        while True:
            loops.step(states, rows, given, refusals, as_int(DEAL_ON))
            for i in range(len(rows) if is_reply else 0):
                if refusals[i]:
                    return _REFUSED, 0, used, endings
            waits, ends = book(rows, states, tallies, seats, refusals, waiting, *terms)
            rows, given, endings = waiting[:waits], actions, endings + ends
            if not waits:
                loops.observe(states, np.arange(len(states)), seats, seen, masks.view(np.bool_))
                return 0, 0, used, endings
            if used + waits <= len(uniforms):
                loops.pick(states, rows, uniforms[used:], actions)
                used += waits
                continue
            found = 0
            if takes_lists:
                _, found = loops.choices(states, rows, seen, legal, starts, actions, TRUE)
            if found or not takes_lists:
                return waits, found, used, endings

    return entry(advance, uses=GAMES[game].loops.kernels.__name__)
