"""Sets of cards as the bits of an integer, inside kernels."""

from typing import Any

import numpy as np
from llvmlite import ir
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


@intrinsic
def _sixteen_flagged(context: Any, plane: Any, first: Any, flags: Any) -> Any:
    """As a loop, numba would test one byte at a time."""
    word, lanes = ir.IntType(64), ir.VectorType(ir.IntType(8), 16)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        at = builder.bitcast(builder.gep(data, [args[1]]), lanes.as_pointer())
        wanted = builder.insert_element(lanes(None), builder.trunc(args[2], lanes.element), word(0))
        wanted = builder.shuffle_vector(wanted, wanted, ir.VectorType(ir.IntType(32), 16)(None))
        hits = builder.and_(builder.load(at, align=1), wanted)
        bits = builder.bitcast(builder.icmp_unsigned("!=", hits, lanes(None)), ir.IntType(16))
        return builder.zext(bits, word)

    is_bytes = plane.dtype == types.int8 and plane.layout == "C"
    return (types.int64(plane, types.int64, types.int64), emit) if is_bytes else None


@kernel
def flagged(plane: np.ndarray, flags: int) -> int:
    """The set of cards with any of `flags` in a contiguous plane of 16 to 63 cards."""
    last = len(plane) - 16
    cards = _sixteen_flagged(plane, last, flags) << last
    for first in range(0, last, 16):
        cards |= _sixteen_flagged(plane, first, flags) << first
    return cards


@kernel
def read_set(plane: np.ndarray) -> int:
    return flagged(plane, 127)
