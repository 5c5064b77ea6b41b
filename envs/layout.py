"""An observation is one flat int8 array; its layout gives the parts their names."""

from dataclasses import dataclass

import numpy as np

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.jit import kernel


@dataclass(frozen=True)
class Part:
    name: str
    shape: tuple[int, ...]
    high: int
    meaning: str
    low: int = 0


class Layout:
    def __init__(self, *parts: Part) -> None:
        self.parts = parts
        self.dtype = np.dtype([(part.name, np.int8, part.shape) for part in parts])
        self.size = self.dtype.itemsize
        sizes = [int(np.prod(part.shape)) for part in parts]
        self.low = np.repeat([part.low for part in parts], sizes).astype(np.int8)
        self.high = np.repeat([part.high for part in parts], sizes).astype(np.int8)

    def checked(self, observations: np.ndarray) -> np.ndarray:
        """Rows of any number type as int8, if that is what they hold."""
        with np.errstate(invalid="ignore"):
            whole = np.ascontiguousarray(observations, np.int8)
        is_whole = whole is observations or (whole == observations).all()
        if not is_whole or (whole < self.low).any() or (whole > self.high).any():
            raise KaartspelError(
                "this agent needs the game's own observations, whole numbers within their bounds; "
                "these have been scaled, normalised or encoded"
            )
        return whole

    def named(self, observations: np.ndarray) -> np.ndarray:
        """The same numbers, indexed by part: `layout.named(observation)["hand"]`."""
        return np.ascontiguousarray(observations, np.int8).view(self.dtype)[..., 0]


@kernel
def write_wide(digits: np.ndarray, number: int) -> None:
    """Store a number that may not fit an int8 as its hundreds and the rest."""
    number = min(max(number, -12_800), 12_799)
    digits[0], digits[1] = number // 100, number % 100


@kernel
def read_wide(digits: np.ndarray) -> int:
    return 100 * digits[0] + digits[1]
