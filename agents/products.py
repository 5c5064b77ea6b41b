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
def add_product(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """`out += a[:, :len(b)] @ b`, in float32. A row's result does not depend on the other rows.

    `b` and `out` are `padded` and have contiguous rows; `a` may be a transposed view.
    """
    for column in range(0, b.shape[1], LANES):
        for row in range(0, len(out), ROWS):
            _add_tile(a, b, out, row, column)


@intrinsic
def _add_tile(context: Any, a: Any, b: Any, out: Any, row: Any, column: Any) -> Any:
    """numba has no vector type, and does not keep a loop's sums in registers by itself."""
    vector = ir.VectorType(ir.FloatType(), LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds, (row, column) = signature.args, args[3:]
        arrays = [context.make_array(kinds[i])(context, builder, args[i]) for i in range(3)]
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
        with cgutils.for_range(builder, builder.extract_value(arrays[1].shape, 0)) as loop:
            weights = builder.load(lanes(1, loop.index, column), align=4)
            for it, total in zip(rows, sums, strict=True):
                factor = spread(builder.load(at(0, it, loop.index)))
                builder.store(builder.call(fused, [factor, weights, builder.load(total)]), total)
        for it, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), lanes(2, it, column), align=4)

    return types.void(a, b, out, types.int64, types.int64), emit
