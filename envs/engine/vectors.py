"""Rows of bytes inside kernels, 16 at a time. As loops, numba would go byte by byte.

A plane has a byte for each of 16 to 63 cards. Its last 16 may overlap the ones before.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kaartspel.envs.engine.bits import append, lowest
from kaartspel.envs.jit import as_int, inlined

_WORD, _LANES = ir.IntType(64), ir.VectorType(ir.IntType(8), 16)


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
    return flagged(plane, as_int(127))


@inlined
def above(first: np.ndarray, second: np.ndarray) -> int:
    """The set of places, out of 32, where `first` is greater."""
    return _greater(first, second, 0) | _greater(first, second, 16) << 16


@inlined
def mark(plane: np.ndarray, ones: int, twos: int = 0, fours: int = 0) -> None:
    """Give each card the sum of the flags whose sets it is in."""
    last = len(plane) - 16
    for first in range(0, last + 16, 16):
        at = min(first, last)
        _write_flags(plane, at, ones >> at, twos >> at, fours >> at)


@inlined
def write_reversed(target: np.ndarray, cards: np.ndarray, size: int) -> None:
    """1 + each of the first `size` of `cards`, last one first."""
    for first in range(0, size if size >= 16 else 0, 16):
        at = min(first, size - 16)
        _reverse(target, at, cards, size - 16 - at)
    for i in range(size if size < 16 else 0):
        target[np.uint64(i)] = cards[np.uint64(size - 1 - i)] + 1


@inlined
def append_flagged(found: np.ndarray, size: int, flat: np.ndarray, first: int, width: int) -> int:
    """As `append`, for the places that are not zero in a stretch of `flat` that mostly is."""
    if width <= 16 and first + 16 <= len(flat):
        return append(found, size, as_int(0), _read_flags(flat, first, -1) & (1 << width) - 1)
    if width > 63 * 64 or first + width + 64 > len(flat):
        for i in range(width):
            size = append(found, size, i, as_int(flat[first + i] != 0))
        return size
    blocks = 0  # Found without branches, which the CPU could not predict.
    for block in range((width + 63) >> 6):
        blocks |= _any_of_64(flat, first + 64 * block) << block
    while blocks:
        start, places, blocks = 64 * lowest(blocks), 0, blocks & (blocks - 1)
        for i in range(0, 64, 16):
            places |= _read_flags(flat, first + start + i, -1) << i
        within = -1 if width - start >= 64 else (1 << width - start) - 1
        size = append(found, size, start, places & within)
    return size


def _at(context: Any, builder: Any, kind: Any, array: Any, first: Any) -> Any:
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
def _greater(context: Any, left: Any, right: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = (
            builder.load(_at(context, builder, kind, row, args[2]), align=1)
            for kind, row in zip((left, right), args, strict=False)
        )
        return builder.zext(builder.bitcast(builder.icmp_signed(">", a, b), ir.IntType(16)), _WORD)

    return types.int64(left, right, types.int64), emit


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
def _reverse(context: Any, target: Any, first: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cards = builder.load(_at(context, builder, source, *args[2:]), align=1)
        turned = builder.add(_pick(builder, cards, list(range(15, -1, -1))), _LANES(1))
        builder.store(turned, _at(context, builder, target, *args[:2]), align=1)

    return types.void(target, types.int64, source, types.int64), emit


@intrinsic
def clear(context: Any, row: Any) -> Any:
    """Zero a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)

    return types.void(row), emit


@intrinsic
def copy_plane(context: Any, target: Any, source: Any) -> Any:
    """Copy a contiguous row of bytes. numba's slice assignment would allocate."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, of = (
            context.make_array(kind)(context, builder, arg)
            for kind, arg in zip(signature.args, args, strict=True)
        )
        cgutils.raw_memcpy(builder, to.data, of.data, of.nitems, 1)

    return types.void(target, source), emit
