"""A code of 256 bits for each cylinder, which differs in few bits from that of the same minutia in another print.

Codes are compared in a fifth of the time of cylinders, take a third of the memory, and can be filed in an index.
Each bit is the sign of a weighted sum of the cylinder's. ``scripts/fitting/fingerprint_codes.py`` fits the
weights. Codes are never stored, so they can be fitted again without touching a template.
"""

from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy import int32, uint8, uint64, uintp

from multibio.matchers.fingerprint.cylinders import SPOTS, WORDS
from multibio.matchers.fingerprint.instructions import popcount
from multibio.matchers.fingerprint.prints import frozen
from multibio.matchers.maths.compiled import inner, kernel
from multibio.matchers.maths.records import Record
from multibio.matchers.templates import Templates

BITS = 256
CODE_WORDS = BITS // SPOTS
CODEBOOK = Path(__file__).with_name("codes.npz")
_SIGN = 7  # the bit of a byte


class Codebook(NamedTuple):
    """What was fitted. Sums are bytes that wrap, as 32 of those are added in one step.

    Attributes:
        usual: The commoner value of each bit of a cylinder, (words,).
        read: Which bits count, (words,). Ridges change slowly, so every other spot tells enough of them.
        start: The sums of the usual cylinder, (bits,).
        weights: What each bit adds to those if it is not as usual, (words * spots + 1, bits). The last is 0.
        centres: The codes around which the index files the others, (lists, code words).
        hubs: A few codes that lead to those, (hubs, code words).
        spokes: The centres that are tried for a code at each hub, (hubs, tries).
    """

    usual: np.ndarray
    read: np.ndarray
    start: np.ndarray
    weights: np.ndarray
    centres: np.ndarray
    hubs: np.ndarray
    spokes: np.ndarray


class _Sums(Record):
    sums: Annotated[np.ndarray, uint8, BITS]
    unusual: Annotated[np.ndarray, np.uint16, WORDS * SPOTS + 3]


@cache
def shipped_codebook() -> Codebook:
    with np.load(CODEBOOK) as stored:
        return Codebook(*(stored[name] for name in Codebook._fields))


def encode(cylinders: np.ndarray, book: Codebook | None = None) -> np.ndarray:
    """The codes, (cylinders, code words)."""
    usual, read, start, weights, *_ = book or shipped_codebook()
    codes = np.empty((len(cylinders), CODE_WORDS), uint64)
    _encode(*frozen(cylinders, usual, read, start, weights), _Sums.blank(), codes)
    return codes


def with_codes(prints: Templates) -> Templates:
    """The same templates, with the array ``codes`` if they lack it."""
    if "codes" in prints.data:
        return prints
    data, offsets = {"codes": encode(prints.data["cylinders"])}, {"codes": prints.offsets["cylinders"]}
    return Templates({**prints.data, **data}, {**prints.offsets, **offsets}, prints.quality, prints.kind)


@inner
def distance(rows: np.ndarray, row: uintp, columns: np.ndarray, column: int | uintp) -> int32:
    """In how many bits two codes differ. The second array is transposed, for vector instructions."""
    total = uint64(0)
    for word in range(CODE_WORDS):
        total += popcount(rows[row, word] ^ columns[word, column])
    return int32(total)


@kernel
def _encode(
    cylinders: np.ndarray,
    usual: np.ndarray,
    read: np.ndarray,
    start: np.ndarray,
    weights: np.ndarray,
    work: _Sums,
    codes: np.ndarray,
) -> None:
    sums, unusual = work.sums, work.unusual
    for row in range(len(cylinders)):
        count = 0
        for word in range(WORDS):
            bits = (cylinders[row, word] ^ usual[word]) & read[word]
            while bits:
                rest = bits & (bits - uint64(1))
                unusual[uintp(count)] = word * SPOTS + int32(popcount(bits - rest - uint64(1)))
                bits, count = rest, count + 1
        for k in range(BITS):
            sums[k] = start[k]
        unusual[count] = unusual[count + 1] = unusual[count + 2] = WORDS * SPOTS
        for n in range(0, count, 4):  # four at a time, to load and store the sums less often
            a, b, c, d = unusual[n], unusual[n + 1], unusual[n + 2], unusual[n + 3]
            for k in range(BITS):
                sums[k] += weights[a, k] + weights[b, k] + weights[c, k] + weights[d, k]
        for word in range(CODE_WORDS):
            bits = uint64(0)
            for k in range(SPOTS):
                bits |= uint64(sums[word * SPOTS + k] >> _SIGN) << uint64(k)
            codes[row, word] = bits
