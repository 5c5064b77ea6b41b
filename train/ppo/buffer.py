"""The rollout buffer: a ragged list of decisions, with no padding to the action space."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.features import Choices
from kaartspel.agents.inputs import Inputs
from kaartspel.envs.jit import entry

MOVES_A_DECISION = 16  # To start with; the buffer grows if it must.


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
    for i, decision in enumerate(decisions):
        _copy(new_positions[i], positions[decision])
        _copy(new_moves[new_starts[i] :], moves[starts[decision] : starts[decision + 1]])
    return new_positions, new_moves, new_starts, new_picks, new_log_probs


@entry
def _side_by_side(left: np.ndarray, right: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), left.shape[1] + right.shape[1]), np.float32)
    for i, row in enumerate(rows):
        _copy(out[i], left[row])
        _copy(out[i, left.shape[1] :], right[row])
    return out


@entry
def _copy(target: np.ndarray, source: np.ndarray) -> None:
    """To the start of `target`. numba's slice assignment is many times slower."""
    to, of = target.reshape(-1), source.reshape(-1)
    for i in range(len(of)):
        to[i] = of[i]
