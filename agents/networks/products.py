"""Matrix products inside kernels. BLAS takes longer to set up than products this small take."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kaartspel.envs.jit import kernel

ROWS, LANES = 4, 16  # A tile of the result that fits in the CPU's vector registers.


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


@kernel
def add_product(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, terms: np.ndarray, sparse: bool
) -> None:
    """`out += a[:, :len(b)] @ b`, in float32. A row's result does not depend on the other rows.

    `b` and `out` are `padded` and have contiguous rows; `a` may be a transposed view. `terms` is
    room for `len(b)` integers. With `sparse`, it pays to look for zeros in `a`, as in features.
    """
    count, last = len(b), len(out) - 1
    for k in range(len(b)):
        terms[k] = k
    for row in range(0, len(out), ROWS):
        if sparse:
            count = _list_terms(a, row, last, terms[: len(b)])
        for column in range(0, b.shape[1], LANES):
            _add_tile(a, b, out, terms, row, column, count)


@kernel
def _list_terms(a: np.ndarray, row: int, last: int, terms: np.ndarray) -> int:
    """The columns in which a tile's four rows are not all zero. The first loop vectorizes."""
    p, q, r, s = a[row], a[min(row + 1, last)], a[min(row + 2, last)], a[min(row + 3, last)]
    for k in range(len(terms)):
        terms[k] = abs(p[k]) + abs(q[k]) + abs(r[k]) + abs(s[k]) != 0
    count = 0
    for k in range(len(terms)):
        is_used = terms[k]
        terms[np.uint64(count)] = k
        count += is_used
    return count


@intrinsic
def _add_tile(
    context: Any, a: Any, b: Any, out: Any, terms: Any, row: Any, column: Any, count: Any
) -> Any:
    """numba has no vector type, and does not keep a loop's sums in registers by itself."""
    vector = ir.VectorType(ir.FloatType(), LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds, (row, column, count) = signature.args, args[4:]
        arrays = [context.make_array(kinds[i])(context, builder, args[i]) for i in range(4)]
        function = ir.FunctionType(vector, [vector] * 3)
        fused = cgutils.get_or_insert_function(
            builder.module, function, f"llvm.fmuladd.v{LANES}f32"
        )

        def at(array: int, *index: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], index)

        def lanes(array: int, *index: Any) -> Any:
            return builder.bitcast(at(array, *index), vector.as_pointer())

        def spread(number: Any) -> Any:
            first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        # A tile that runs past the last row does that row again.
        last = builder.sub(builder.extract_value(arrays[2].shape, 0), row.type(1))
        rows = [builder.add(row, row.type(i)) for i in range(ROWS)]
        rows = [builder.select(builder.icmp_signed("<", it, last), it, last) for it in rows]
        starts = [builder.load(lanes(2, it, column), align=4) for it in rows]
        sums = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, count) as loop:
            term = builder.load(at(3, loop.index))
            weights = builder.load(lanes(1, term, column), align=4)
            for it, total in zip(rows, sums, strict=True):
                factor = spread(builder.load(at(0, it, term)))
                builder.store(builder.call(fused, [factor, weights, builder.load(total)]), total)
        for it, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), lanes(2, it, column), align=4)

    return types.void(a, b, out, terms, types.int64, types.int64, types.int64), emit
