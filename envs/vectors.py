"""Reading and writing rows of bytes inside kernels, 16 bytes at a time.

numba would compile the plain loops to go byte by byte, and each function here saves a tenth or more
of a whole training run or batch step. A *plane* has a byte for each of 16 to 63 cards. As that need
not be a multiple of 16, the last 16 bytes that are handled may overlap the ones before.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kaartspel.envs.bits import append, count, lowest
from kaartspel.envs.jit import as_int, inlined

_WORD, _LANES = ir.IntType(64), ir.VectorType(ir.IntType(8), 16)
# By byte: the places of its bits that are 1, and then those of the others.
_NTH_BIT = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, stable=True).astype(np.int8)


@inlined
def flagged(plane: np.ndarray, flags: int) -> int:
    """The set of cards that have any of `flags`."""
    last = len(plane) - 16
    cards = _read_flags(plane, last, flags) << last
    for first in range(0, last, 16):
        cards |= _read_flags(plane, first, flags) << first
    return cards


@inlined
def read_set(plane: np.ndarray) -> int:
    """The set of cards whose byte is not zero."""
    return flagged(plane, as_int(127))


@inlined
def mark(plane: np.ndarray, ones: int, twos: int = 0, fours: int = 0) -> None:
    """Give each card the sum of the flags whose sets it is in."""
    last = len(plane) - 16
    for first in range(0, last + 16, 16):
        at = min(first, last)
        _write_flags(plane, at, ones >> at, twos >> at, fours >> at)


@inlined
def append_flagged(found: np.ndarray, size: int, flat: np.ndarray, first: int, width: int) -> int:
    """Append to `found` the places that are not zero among `width` bytes of `flat` from `first`.

    `found` has `size` entries so far, and this gives its new size. It is fast if most are zero.
    """
    if width > 63 * 64 or first + width + 64 > len(flat):
        for i in range(width):
            size = append(found, size, i, as_int(flat[first + i] != 0))
        return size
    blocks = 0  # The blocks of 64 that are not all zero. An `if` for each would be mispredicted.
    for block in range((width + 63) >> 6):
        blocks |= _any_of_64(flat, first + 64 * block) << block
    while blocks:
        start, places, blocks = 64 * lowest(blocks), 0, blocks & (blocks - 1)
        for i in range(0, 64, 16):
            places |= _read_flags(flat, first + start + i, -1) << i
        within = -1 if width - start >= 64 else (1 << width - start) - 1
        size = append(found, size, start, places & within)
    return size


@inlined
def pick_flagged(flat: np.ndarray, first: int, width: int, uniform: float) -> int:
    """The place that a number from 0 up to 1 picks among up to 16 bytes that are not zero, or -1.

    It reads 16 bytes of `flat` from `first` on, whatever the `width`.
    """
    places = _read_flags(flat, first, -1) & (1 << width) - 1
    wanted, low = int(uniform * count(places)), count(places & 255)
    half = as_int(wanted >= low)
    return 8 * half + _NTH_BIT[places >> 8 * half & 255, wanted - low * half & 7] if places else -1


def _at(context: Any, builder: Any, kind: Any, array: Any, first: Any) -> Any:
    """A pointer to the 16 bytes of `array` from `first` on, for the LLVM code below."""
    assert (kind.dtype, kind.layout) == (types.int8, "C")
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [first]), _LANES.as_pointer())


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), 16)(lanes))


@intrinsic
def _any_of_64(context: Any, flat: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at, whole = _at(context, builder, flat, *args), ir.IntType(128)
        parts = [builder.load(builder.gep(at, [_WORD(i)]), align=1) for i in range(4)]
        merged = builder.bitcast(functools.reduce(builder.or_, parts), whole)
        return builder.icmp_unsigned("!=", merged, whole(0))

    return types.boolean(flat, types.int64), emit


@intrinsic
def _read_flags(context: Any, plane: Any, first: Any, flags: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted = builder.insert_element(_LANES(0), builder.trunc(args[2], _LANES.element), _WORD(0))
        held = builder.load(_at(context, builder, plane, *args[:2]), align=1)
        hits = builder.and_(held, _pick(builder, wanted, [0] * 16))
        bits = builder.bitcast(builder.icmp_unsigned("!=", hits, _LANES(0)), ir.IntType(16))
        return builder.zext(bits, _WORD)

    return types.int64(plane, types.int64, types.int64), emit


@intrinsic
def above(context: Any, left: Any, right: Any) -> Any:
    """Of two rows of 32 bytes, a bit for each place where `left` is greater, in a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        quarters, total = ir.VectorType(ir.IntType(32), 4), _LANES(0)
        for first in 0, 16:
            a, b = (
                builder.load(_at(context, builder, kind, row, _WORD(first)), align=1)
                for kind, row in zip((left, right), args, strict=True)
            )
            bits = _LANES([1 << (first + lane) // 4 for lane in range(16)])
            hits = builder.sext(builder.icmp_signed(">", a, b), _LANES)
            total = builder.or_(total, builder.and_(hits, bits))
        kind = ir.FunctionType(quarters.element, [quarters])
        add = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.add.v4i32")
        return builder.zext(builder.call(add, [builder.bitcast(total, quarters)]), _WORD)

    return types.int64(left, right), emit


@intrinsic
def _write_flags(context: Any, plane: Any, first: Any, ones: Any, twos: Any, fours: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        total, own_bit = _LANES(0), _LANES([1 << lane % 8 for lane in range(16)])
        for flag, cards in zip((1, 2, 4), args[2:], strict=True):
            whole = builder.bitcast(builder.zext(cards, ir.IntType(128)), _LANES)
            bits = builder.and_(_pick(builder, whole, [0] * 8 + [1] * 8), own_bit)
            is_in = builder.icmp_unsigned("!=", bits, _LANES(0))
            total = builder.or_(total, builder.select(is_in, _LANES(flag), _LANES(0)))
        builder.store(total, _at(context, builder, plane, *args[:2]), align=1)

    return types.void(plane, *[types.int64] * 4), emit


@intrinsic
def prefetch(context: Any, states: Any, row: Any) -> Any:
    """Ask the CPU to bring `states[row]` into its cache, without waiting for that."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        data = context.make_array(states)(context, builder, args[0]).data
        first = builder.bitcast(builder.gep(data, [args[1]]), byte)
        kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, states.dtype.size, 64):
            builder.call(function, [builder.gep(first, [_WORD(line)]), flag(0), flag(3), flag(1)])

    return types.void(states, types.int64), emit
