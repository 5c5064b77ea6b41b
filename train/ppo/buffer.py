"""The rollout buffer: a ragged list of decisions, with no padding to the action space."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.features.named import Choices
from kaartspel.envs.jit import as_int, entry, kernel

MOVES_A_DECISION = 16  # To start with; the buffer grows if it must.
AHEAD = 8  # Decisions that are on their way from memory while one is copied.


class Decisions(NamedTuple):
    """Some of a rollout's decisions; number `i` has the moves from `starts[i]` on."""

    positions: np.ndarray
    moves: np.ndarray
    starts: np.ndarray
    picks: np.ndarray  # The moves that were made.
    log_probs: np.ndarray


class RolloutBuffer:
    """One thread's decisions, in the order in which they were made."""

    def __init__(self, inputs: Inputs, hidden: int, capacity: int) -> None:
        self.size = 0
        self.games, self.seats, self.picks = np.empty((3, capacity), np.int64)
        self.positions = np.empty((capacity, len(inputs.position.computed)), np.float32)
        self.hidden = np.empty((capacity, hidden), np.float32)
        self.moves = np.empty((MOVES_A_DECISION * capacity, len(inputs.move.computed)), np.float32)
        self.starts = np.zeros(capacity + 1, np.int64)
        self.log_probs = np.empty(capacity, np.float32)
        lineup = inputs.reader.lineup if inputs.reader else (0, 0)
        self.lineups = np.empty((capacity, *lineup), np.int16)

    def reserve(self, actions: np.ndarray, starts: np.ndarray) -> tuple[slice, Choices]:
        """Make room for more decisions; their features are to be written in place."""
        span, first = slice(self.size, self.size + len(starts) - 1), self.starts[self.size]
        if first + len(actions) > len(self.moves):
            moves = np.empty((3 * (first + len(actions)) // 2, self.moves.shape[1]), np.float32)
            moves[:first] = self.moves[:first]
            self.moves = moves
        self.starts[span.start : span.stop + 1] = first + starts
        self.size = span.stop
        moves = self.moves[first : first + len(actions)]
        return span, Choices(self.positions[span], moves, actions, starts)

    def for_actor(self, decisions: np.ndarray) -> Decisions:
        stored = self.positions, self.moves, self.starts, self.picks, self.log_probs
        return Decisions(*_gather(*stored, decisions))

    def for_critic(self, decisions: np.ndarray) -> np.ndarray:
        """Each position, followed by what is hidden in it."""
        return _side_by_side(self.positions, self.hidden, decisions)


@entry
def _gather(
    positions: np.ndarray,
    moves: np.ndarray,
    starts: np.ndarray,
    picks: np.ndarray,
    log_probs: np.ndarray,
    decisions: np.ndarray,
) -> tuple[np.ndarray, ...]:
    count = len(decisions)
    new_starts, new_picks = np.zeros(count + 1, np.int64), np.empty(count, np.int64)
    new_log_probs = np.empty(count, np.float32)
    for i, decision in enumerate(decisions):
        new_starts[i + 1] = new_starts[i] + starts[decision + 1] - starts[decision]
        new_picks[i] = new_starts[i] + picks[decision] - starts[decision]
        new_log_probs[i] = log_probs[decision]
    new_positions = np.empty((count, positions.shape[1]), np.float32)
    new_moves = np.empty((new_starts[-1], moves.shape[1]), np.float32)
    for i in range(count):
        soon = decisions[min(i + AHEAD, count - 1)]
        _prefetch(positions, soon, soon + 1)
        _prefetch(moves, starts[soon], starts[soon + 1])
        _copy(new_positions, i, as_int(0), positions, decisions[i])
        for move in range(new_starts[i + 1] - new_starts[i]):
            _copy(new_moves, new_starts[i] + move, as_int(0), moves, starts[decisions[i]] + move)
    return new_positions, new_moves, new_starts, new_picks, new_log_probs


@entry
def _side_by_side(left: np.ndarray, right: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), left.shape[1] + right.shape[1]), np.float32)
    for i in range(len(rows)):
        soon = rows[min(i + AHEAD, len(rows) - 1)]
        _prefetch(left, soon, soon + 1)
        _prefetch(right, soon, soon + 1)
        _copy(out, i, as_int(0), left, rows[i])
        _copy(out, i, left.shape[1], right, rows[i])
    return out


@kernel
def _copy(target: np.ndarray, row: int, column: int, source: np.ndarray, source_row: int) -> None:
    """numba's slice assignment is many times slower."""
    for i in range(source.shape[1]):
        target[row, np.uint64(column + i)] = source[source_row, i]


@kernel
def _prefetch(table: np.ndarray, first: int, end: int) -> None:
    """Rows that are drawn at random are seldom in the CPU's cache."""
    for offset in range(first * table.strides[0], end * table.strides[0] + 63, 64):
        _prefetch_byte(table, offset)


@intrinsic
def _prefetch_byte(context: Any, table: Any, offset: Any) -> Any:
    """A hint, which may point past the end."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address, number = (
            cgutils.pointer_add(builder, data, args[1], cgutils.voidptr_t),
            cgutils.int32_t,
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, number(0), number(3), number(1)])  # Read, keep, data.

    return types.void(table, types.int64), emit
