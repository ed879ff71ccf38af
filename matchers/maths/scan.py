"""The first stage of a large vector search: 8-bit references against 16-bit probes, keeping each probe's best.

One probe is bound by memory, of which 8 bits need a quarter. Many probes are bound by arithmetic, and
processors multiply and add pairs of 16-bit integers in one step.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from multibio.matchers.maths.compiled import inner, kernel

_PROBE_SCALE = 2**14  # fits 16 bits, and keeps sums within 32 for up to a million dimensions
_LANES, _VECTORS, _ROWS = 16, 4, 4  # a tile is 4 references by 4 vectors of 16 probes: it fills the registers
_TILE_PROBES = _LANES * _VECTORS
_FEW_PROBES = 12  # up to this many, a tile would be mostly padding


Factors = tuple[np.ndarray, np.ndarray, float]
"""The arguments of the cohort's ``pair_factor``: each probe's factor, each reference's, and the relief."""


def shortlist(
    probes: np.ndarray, codes: np.ndarray, steps: np.ndarray, factors: Factors, keep: int
) -> np.ndarray:
    """The rows of ``codes * steps`` with the highest products with each unit probe: (probes, keep).

    Each product is multiplied by its pair's factor. ``codes`` is ``int8`` with an even number of columns, and has
    at least ``keep`` rows.
    """
    count = len(probes)
    padded = count if count <= _FEW_PROBES else -(-count // _TILE_PROBES) * _TILE_PROBES
    whole = np.zeros((padded, codes.shape[1]), np.int16)
    whole[:count] = np.rint(probes * _PROBE_SCALE)
    own, theirs, relief = factors
    factors = np.pad(own.astype(np.float32), (0, padded - count)), theirs, relief
    best, rows = np.full((padded, keep), -np.inf, np.float32), np.zeros((padded, keep), np.int64)
    if count <= _FEW_PROBES:
        _scan_singly(codes, steps, factors, whole, best, rows)
    else:
        tiles = whole.reshape(-1, _TILE_PROBES, codes.shape[1] // 2, 2).swapaxes(1, 2).copy()
        _scan_in_tiles(codes, steps, factors, tiles, best, rows)
    return rows[:count]


@inner
def _pair_factor(first: float, second: float, relief: float) -> float:
    """The cohort's ``pair_factor`` for one pair, in a form that compiles to vector instructions."""
    milder = first if first > second else second
    shared, most = milder * milder, np.float32(relief) * first * second
    return shared if shared < most else most  # type: ignore[return-value]


@inner
def _admit(best: np.ndarray, rows: np.ndarray, probe: int, product: float, row: int) -> None:
    """Insert into a probe's best, which are kept rising."""
    place = 0
    while place + 1 < best.shape[1] and best[probe, place + 1] < product:
        best[probe, place], rows[probe, place] = best[probe, place + 1], rows[probe, place + 1]
        place += 1
    best[probe, place], rows[probe, place] = product, row


@kernel
def _scan_singly(
    codes: np.ndarray,
    steps: np.ndarray,
    factors: Factors,
    probes: np.ndarray,
    best: np.ndarray,
    rows: np.ndarray,
) -> None:
    own, theirs, relief = factors
    for row in range(len(codes)):
        for probe in range(len(probes)):
            total = np.int32(0)
            for column in range(codes.shape[1]):
                total = np.int32(total + np.int32(codes[row, column]) * np.int32(probes[probe, column]))
            product = np.float32(total) * steps[row] * _pair_factor(own[probe], theirs[row], relief)
            if product > best[probe, 0]:
                _admit(best, rows, probe, product, row)


@kernel
def _scan_in_tiles(
    codes: np.ndarray,
    steps: np.ndarray,
    factors: Factors,
    tiles: np.ndarray,
    best: np.ndarray,
    rows: np.ndarray,
) -> None:
    own, theirs, relief = factors[0].reshape(-1, _TILE_PROBES), factors[1], factors[2]
    widened = np.zeros((_ROWS, codes.shape[1]), np.int16)
    totals = np.zeros((_ROWS, _TILE_PROBES), np.int32)
    floors = np.full((len(tiles), _TILE_PROBES), -np.inf, np.float32)
    for first in range(0, len(codes), _ROWS):
        height = min(_ROWS, len(codes) - first)
        for row in range(height):
            for column in range(codes.shape[1]):
                widened[row, column] = codes[np.uint64(first + row), column]
        for tile in range(len(tiles)):
            _multiply_tile(widened, tiles, tile, totals)  # type: ignore[call-arg]
            for row in range(height):
                step, factor, passed = steps[first + row], theirs[first + row], False
                for lane in range(_TILE_PROBES):
                    scale = step * _pair_factor(own[tile, lane], factor, relief)
                    passed |= np.float32(totals[row, lane]) * scale > floors[tile, lane]
                for lane in range(_TILE_PROBES if passed else 0):
                    scale = step * _pair_factor(own[tile, lane], factor, relief)
                    product, probe = np.float32(totals[row, lane]) * scale, tile * _TILE_PROBES + lane
                    if product > floors[tile, lane]:
                        _admit(best, rows, probe, product, first + row)
                        floors[tile, lane] = best[probe, 0]


@intrinsic
def _multiply_tile(typing: Any, references: Any, tiles: Any, tile: Any, totals: Any) -> Any:
    """``totals[r, p]`` = reference ``r`` times probe ``p`` of ``tiles[tile]``, which is (pairs, probes, 2).

    Numba's loops do not keep a block of sums in registers, so this one is written in LLVM's portable vectors.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        left, right, out = (
            context.make_array(signature.args[n])(context, builder, values[n]) for n in (0, 1, 3)
        )
        sums, halves = ir.VectorType(ir.IntType(32), _LANES), ir.VectorType(ir.IntType(16), 2 * _LANES)
        products, zero = ir.VectorType(ir.IntType(32), 2 * _LANES), ir.Constant(sums, None)
        even, odd = (ir.Constant(sums, list(range(start, 2 * _LANES, 2))) for start in (0, 1))
        pairs = builder.extract_value(right.shape, 1)
        number = pairs.type

        def address(
            array: Any, element: ir.Type, row: ir.Value, width: ir.Value, column: ir.Value
        ) -> ir.Value:
            start = builder.bitcast(array.data, element.as_pointer())
            return builder.gep(start, [builder.add(builder.mul(row, width), column)])

        running = {
            (r, v): cgutils.alloca_once_value(builder, zero) for r in range(_ROWS) for v in range(_VECTORS)
        }
        with cgutils.for_range(builder, pairs) as loop:
            line = builder.add(builder.mul(values[2], pairs), loop.index)
            for (row, vector), total in running.items():
                probes = builder.load(address(right, halves, line, number(_VECTORS), number(vector)), align=2)
                pair = builder.load(address(left, sums.element, number(row), pairs, loop.index), align=2)
                spread = builder.shuffle_vector(
                    builder.insert_element(zero, pair, sums.element(0)), zero, zero
                )
                both = builder.mul(
                    builder.sext(builder.bitcast(spread, halves), products), builder.sext(probes, products)
                )
                added = builder.add(
                    builder.shuffle_vector(both, both, even), builder.shuffle_vector(both, both, odd)
                )
                builder.store(builder.add(builder.load(total), added), total)
        for (row, vector), total in running.items():
            builder.store(
                builder.load(total),
                address(out, sums, number(row), number(_VECTORS), number(vector)),
                align=4,
            )

    return types.void(references, tiles, types.intp, totals), generate
