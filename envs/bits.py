"""Sets of cards inside kernels: card `i` is in the set if bit `i` of the integer is 1."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from kaartspel.envs.jit import kernel


@intrinsic
def count(context: Any, cards: Any) -> Any:
    """How many cards the set holds."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest(context: Any, cards: Any) -> Any:
    """The lowest card of a set that is not empty."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), emit


@kernel
def has(cards: int, card: int) -> bool:
    return (cards >> card) & 1 == 1


@kernel
def append(actions: np.ndarray, size: int, first: int, cards: int) -> int:
    """Put `first` plus each of `cards` behind the `size` actions so far, and give the new size."""
    while cards:
        actions[np.uint64(size)] = first + lowest(cards)
        size, cards = size + 1, cards & (cards - 1)
    return size
