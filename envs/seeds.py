"""Random numbers without a generator: each follows from a seed and a label, such as the round."""

import operator
import secrets

import numpy as np

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.jit import kernel

SEEDS = 2**63


def checked_seed(seed: int | None) -> int:
    """`seed` if it is valid, or a fresh one for None."""
    if seed is None:
        return secrets.randbelow(SEEDS)
    if not isinstance(seed, int | np.integer) or not 0 <= seed < SEEDS:
        raise KaartspelError(f"a seed is a whole number from 0 to 2**63 - 1, not {quoted(seed)}")
    return operator.index(seed)


@kernel
def mix(seed: int, label: int) -> int:
    """The SplitMix64 output number `label` of the stream `seed`, cut to 63 bits."""
    x = np.uint64(seed) + np.uint64(label + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def below(bound: int, seed: int, label: int) -> int:
    """A random whole number from 0 up to `bound`, which must be under 2**23."""
    return ((mix(seed, label) >> 23) * bound) >> 40


@kernel
def shuffle(cards: np.ndarray, size: int, seed: int) -> None:
    """Shuffle the first `size` cards in place."""
    for last in range(size - 1, 0, -1):
        other = below(last + 1, seed, last)
        cards[last], cards[other] = cards[other], cards[last]
