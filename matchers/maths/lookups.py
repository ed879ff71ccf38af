"""The innermost loop of a vector search: sums of entries from tables of 16 bytes, for many rows at once.

A processor looks up 16 or 32 such entries in one instruction, which Numba's loops cannot reach, so this is written
in LLVM's vectors. Only that instruction differs between processors.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE = 64  # rows that are summed together, one for each bit of the result
ENTRIES = 16  # of a table, so that half a byte picks one
LARGEST_ENTRY = 31
RUN = 4  # bytes of a row, whose 8 entries are added in one byte before the sum is widened

_LANES = 32
_BYTES, _WORDS = ir.VectorType(ir.IntType(8), _LANES), ir.VectorType(ir.IntType(16), _LANES // 2)
_TABLE = ir.VectorType(ir.IntType(8), ENTRIES)
_INDEX = ir.IntType(64)


@intrinsic(prefer_literal=True)
def mark_tile(typing: Any, tile: Any, tables: Any, bars: Any, marks: Any, count: Any) -> Any:
    """For each of ``count`` probes, set the bits of the rows whose entries add up to more than its bar.

    Args:
        tile: ``uint8``, (bytes, ``TILE``). Each half of a byte, the lower first, picks from a table of its own.
        tables: ``uint8``, (count, 2 × bytes, ``ENTRIES``).
        bars: ``int16``, (count,).
        marks: ``uint64``, (count,), which is written.
        count: A constant.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        codes, entries, least, bits = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:4], values, strict=False)
        )
        triple, _, features = context.codegen().magic_tuple()
        length = builder.extract_value(codes.shape, 0)
        Writer(builder, triple, features).mark(
            codes.data, entries.data, least.data, bits.data, length, count.literal_value
        )

    return types.void(tile, tables, bars, marks, count), generate


class Writer:
    """Writes the instructions of ``mark_tile`` for a processor, which is given in LLVM's words."""

    def __init__(self, builder: ir.IRBuilder, triple: str, features: str) -> None:
        self.builder = builder
        self.has_avx2, self.is_arm = "+avx2" in features, triple.startswith(("aarch64", "arm64"))

    def mark(
        self, tile: ir.Value, tables: ir.Value, bars: ir.Value, marks: ir.Value, length: ir.Value, count: int
    ) -> None:
        """From pointers to the arrays, and the number of bytes in a row."""
        builder, parts = self.builder, TILE // _LANES
        # Pairs of rows are summed as one number, and the odd rows apart, from which the even ones follow.
        places = list(product(range(count), range(parts)))
        pairs, odds = (
            {place: cgutils.alloca_once_value(builder, _WORDS(None)) for place in places} for _ in "ab"
        )
        with cgutils.for_range_slice(builder, _INDEX(0), length, _INDEX(RUN)) as (first, _):
            sums = dict.fromkeys(places, _BYTES(None))
            for step in range(RUN):
                byte = builder.add(first, _INDEX(step))
                codes = [
                    builder.load(self.address(tile, _BYTES, byte, parts, part), align=1)
                    for part in range(parts)
                ]
                for half in range(2):
                    picks = [
                        builder.lshr(one, _BYTES(4)) if half else builder.and_(one, _BYTES(15))
                        for one in codes
                    ]
                    for probe in range(count):
                        line = builder.add(byte, builder.mul(length, _INDEX(probe)))
                        table = builder.load(self.address(tables, _TABLE, line, 2, half), align=1)
                        for part in range(parts):
                            sums[probe, part] = builder.add(
                                sums[probe, part], self.look_up(table, picks[part])
                            )
            for place, total in sums.items():
                words = builder.bitcast(total, _WORDS)
                builder.store(builder.add(builder.load(pairs[place]), words), pairs[place])
                builder.store(
                    builder.add(builder.load(odds[place]), builder.lshr(words, _WORDS(8))), odds[place]
                )
        for probe, part in places:
            bar = builder.load(self.address(bars, _WORDS.element, _INDEX(probe), 1, 0))
            bits = self.above(builder.load(pairs[probe, part]), builder.load(odds[probe, part]), bar)
            builder.store(bits, self.address(marks, bits.type, _INDEX(probe), parts, part))

    def look_up(self, table: ir.Value, picks: ir.Value) -> ir.Value:
        """The table's entry for each of 32 picks."""
        if self.has_avx2:
            return self.call("llvm.x86.avx2.pshuf.b", self.lanes(table, table, range(_LANES)), picks)
        low, high = (self.lanes(picks, picks, range(start, start + ENTRIES)) for start in (0, ENTRIES))
        return self.lanes(self.look_up_half(table, low), self.look_up_half(table, high), range(_LANES))

    def look_up_half(self, table: ir.Value, picks: ir.Value) -> ir.Value:
        if self.is_arm:
            return self.call("llvm.aarch64.neon.tbl1.v16i8", table, picks)
        entries = _TABLE(None)
        for lane in map(_INDEX, range(ENTRIES)):
            entry = self.builder.extract_element(table, self.builder.extract_element(picks, lane))
            entries = self.builder.insert_element(entries, entry, lane)
        return entries

    def above(self, pairs: ir.Value, odds: ir.Value, bar: ir.Value) -> ir.Value:
        """A bit for each of 32 rows."""
        builder = self.builder
        bar = builder.insert_element(_WORDS(None), bar, _INDEX(0))
        bars = self.lanes(bar, bar, [0] * _WORDS.count)
        evens = builder.sub(pairs, builder.shl(odds, _WORDS(8)))
        # A row's sign goes back to the byte that the row came from.
        signs = builder.or_(
            builder.lshr(builder.sub(bars, evens), _WORDS(8)),
            builder.and_(builder.sub(bars, odds), _WORDS(-256)),
        )
        negative = builder.icmp_signed("<", builder.bitcast(signs, _BYTES), _BYTES(None))
        return builder.bitcast(negative, ir.IntType(_LANES))

    def address(self, array: ir.Value, element: ir.Type, row: ir.Value, width: int, column: int) -> ir.Value:
        """Of a place in an array, taken as rows of ``width`` such elements."""
        builder = self.builder
        start = builder.bitcast(array, element.as_pointer())
        return builder.gep(start, [builder.add(builder.mul(row, _INDEX(width)), _INDEX(column))])

    def lanes(self, first: ir.Value, second: ir.Value, chosen: Sequence[int]) -> ir.Value:
        """Some lanes of two vectors that are laid end to end."""
        return self.builder.shuffle_vector(
            first, second, ir.VectorType(ir.IntType(32), len(chosen))([*chosen])
        )

    def call(self, name: str, table: ir.Value, picks: ir.Value) -> ir.Value:
        kind = ir.FunctionType(picks.type, [table.type, picks.type])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, name), [table, picks]
        )
