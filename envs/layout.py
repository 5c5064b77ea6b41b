"""An observation is one flat int8 array; its layout gives the parts their names."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.jit import inlined, kernel


@dataclass(frozen=True)
class Part:
    """A named stretch of an observation, whose numbers run from `low` to `high`.

    `holds` tells shared code how to read them. A *plane* has one entry for each card, by its
    number, along the last axis; it may leave off the joker at the end.

    - "number": an amount, such as the size of the deck.
    - "choice": one of the values `low` to `high`, such as a phase or a seat.
    - "wide": a large amount as two numbers along the last axis, its hundreds and the rest.
    - "counts": a plane with the copies of each card.
    - "flags": a plane in which each bit says something else about the card.
    - "cards": 1 + the number of a card, or 0 for none. A pile has its top card first.

    With `by_seat`, the first axis is the seat, counted clockwise from the observer.
    """

    name: str
    shape: tuple[int, ...]
    high: int
    meaning: str
    low: int = 0
    holds: Literal["number", "choice", "wide", "counts", "flags", "cards"] = "number"
    by_seat: bool = False


class Layout:
    """The `parts` of a game's observation, in the order in which they lie in the array."""

    def __init__(self, *parts: Part) -> None:
        self.parts = parts
        self.dtype = np.dtype([(part.name, np.int8, part.shape) for part in parts])
        self.size = self.dtype.itemsize
        sizes = [int(np.prod(part.shape)) for part in parts]
        self.low = np.repeat([part.low for part in parts], sizes).astype(np.int8)
        self.high = np.repeat([part.high for part in parts], sizes).astype(np.int8)

    def checked(self, observations: np.ndarray) -> np.ndarray:
        """Give rows of any number type as int8. Raises `KaartspelError` if they do not fit."""
        with np.errstate(invalid="ignore"):
            whole = np.ascontiguousarray(observations, np.int8)
        is_whole = whole is observations or (whole == observations).all()
        if not is_whole or np.count_nonzero((whole < self.low) | (whole > self.high)):
            raise KaartspelError(
                "this agent needs the game's own observations, whole numbers within their bounds; "
                "these have been scaled, normalised or encoded"
            )
        return whole

    def named(self, observations: np.ndarray) -> np.ndarray:
        """Index `observations` by part: `layout.named(observations)["hand"]`."""
        raw = np.ascontiguousarray(observations, np.int8)
        return np.frombuffer(raw, self.dtype).reshape(raw.shape[:-1])  # `view` is slow to start.

    def parts_where(self, marks: np.ndarray) -> str:
        """The names of the parts in which any of `marks`, shaped like observations, is set."""
        named = self.named(marks)
        return ", ".join(repr(part.name) for part in self.parts if named[part.name].any())


@inlined
def copy_plane(target: np.ndarray, source: np.ndarray) -> None:
    """Copy a row of numbers inside a kernel, where `target[:] = source` would need to allocate."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def write_wide(digits: np.ndarray, number: int) -> None:
    """Store a number that may not fit an int8 as its hundreds and the rest."""
    number = min(max(number, -12_800), 12_799)
    digits[0], digits[1] = number // 100, number % 100


@kernel
def read_wide(digits: np.ndarray) -> int:
    """The number that `write_wide` stored."""
    return 100 * digits[0] + digits[1]
