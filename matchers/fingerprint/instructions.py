"""Two things that processors do in one step, and that Numba has no word for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once_value, for_range
from numba.extending import intrinsic

from multibio.matchers.fingerprint.cells import CELL

# Callers leave out the first argument, which type checkers cannot know.
instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@instruction
def popcount(typing: Any, word: Any) -> Any:
    """``popcount(word)`` is the number of bits that are set."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@instruction
def filter_cell(
    typing: Any, pixels: Any, corner: Any, width: Any, offsets: Any, weights: Any, out: Any
) -> Any:
    """``filter_cell(pixels, corner, width, offsets, weights, out)`` filters a cell, a row to an instruction.

    The pictures are flat. For each ``p`` of the cell, ``out[p] = sum(weights * pixels[p + offsets])``.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, steps, factors, target = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 3, 4, 5)
        )
        row = ir.VectorType(ir.FloatType(), CELL)
        starts = [
            builder.add(arguments[1], builder.mul(arguments[2], arguments[2].type(n))) for n in range(CELL)
        ]
        sums = [alloca_once_value(builder, row(None)) for _ in starts]

        def row_at(picture: Any, index: Any) -> Any:
            return builder.bitcast(builder.gep(picture.data, [index]), row.as_pointer())

        with for_range(builder, steps.nitems) as tap:
            step, factor = (builder.load(builder.gep(array.data, [tap.index])) for array in (steps, factors))
            first_lane = builder.insert_element(row(None), factor, ir.IntType(32)(0))
            every_lane = builder.shuffle_vector(
                first_lane, first_lane, ir.VectorType(ir.IntType(32), CELL)(None)
            )
            for start, total in zip(starts, sums, strict=True):
                values = builder.load(row_at(source, builder.add(start, step)), align=4)
                builder.store(builder.fadd(builder.load(total), builder.fmul(values, every_lane)), total)
        for start, total in zip(starts, sums, strict=True):
            builder.store(builder.load(total), row_at(target, start), align=4)

    floats = types.float32[::1]
    return types.void(floats, types.intp, types.intp, types.int64[::1], floats, floats), build
