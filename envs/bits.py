"""Sets of cards as the bits of an integer, inside kernels."""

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
def mark(plane: np.ndarray, cards: int, flag: int) -> None:
    """Set `flag` for each of `cards` in a plane of an observation."""
    while cards:
        plane[lowest(cards)] |= flag
        cards &= cards - 1
