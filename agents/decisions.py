"""The inputs of many decisions, with the legal moves of all of them in one table."""

from collections.abc import Sized
from typing import NamedTuple, Self

import numpy as np


class DecisionInputs(NamedTuple):
    """The inputs of positions and of their legal moves. Those of `i` begin at `starts[i]`."""

    positions: np.ndarray  # A row of inputs for each position,
    moves: np.ndarray  # and one for each move.
    actions: np.ndarray  # Each move's action number.
    starts: np.ndarray

    @classmethod
    def empty(cls, position: Sized, move: Sized, actions: np.ndarray, starts: np.ndarray) -> Self:
        """With room for a column for each of the names in `position` and in `move`."""
        positions = np.empty((len(starts) - 1, len(position)), np.float32)
        return cls(positions, np.empty((len(actions), len(move)), np.float32), actions, starts)


def move_rows(starts: np.ndarray) -> np.ndarray:
    """For each move, the position that it belongs to."""
    return np.repeat(np.arange(len(starts) - 1), starts[1:] - starts[:-1])


def moves_of(positions: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the moves of some `positions` are, and the `starts` of those moves by themselves."""
    firsts = starts[positions]
    counts = starts[positions + 1] - firsts
    own_starts = np.concatenate([[0], counts.cumsum()])
    return np.arange(own_starts[-1]) + (firsts - own_starts[:-1]).repeat(counts), own_starts
