"""Find the few prints that may be a probe's finger, in a fifth of the memory of their templates.

The ``postings`` give every print its votes. Those with the most are then compared as any prints are, but from
their sketches: rounded minutiae, their codes, and one byte of every other node of the ridge map.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from multibio.matchers.fingerprint.codes import shipped_codebook, with_codes
from multibio.matchers.fingerprint.comparison import compare_from
from multibio.matchers.fingerprint.overlap import STRIDE
from multibio.matchers.fingerprint.pairing import best_partners
from multibio.matchers.fingerprint.postings import POSTING, UNIT, Postings, count_votes, home_lists, visits_of
from multibio.matchers.fingerprint.prints import COLUMNS, FLAGS, SKETCH, STEP, frozen, view
from multibio.matchers.fingerprint.ridge_map import ANGLE, CLARITY, PHASE
from multibio.matchers.indexed import SearchIndex
from multibio.matchers.maths.compiled import kernel
from multibio.matchers.templates import Groups, Templates, spans, starts_of

PASSED = 0.012  # of an index's prints: those with the most votes
LEAST_PASSED = 24  # prints

_SCALES = {
    "x": 1,
    "y": 1,
    "cos": UNIT,
    "sin": UNIT,
    "quality": 255,
    "forks": 1,
}  # by the columns of "minutiae"
_PAIRS_AT_ONCE = 2048

# A sketch's node is two bits of clarity, above the highest three of the angle and of the phase.
_CLARITIES = np.array([0, 90, 160, 215], np.uint8)  # what each level stands for
_LEVELS = np.searchsorted([0, 125, 190], np.arange(256)).astype(np.uint8)  # and where each ends
_DROPPED = 5  # bits of an angle or a phase
_NODES = np.zeros((len(_CLARITIES), 8, 8, 4), np.uint8)
_NODES[..., CLARITY] = _CLARITIES[:, None, None]
_NODES[..., ANGLE] = ((np.arange(8) + 0.5) * 2**_DROPPED)[:, None]
_NODES[..., PHASE] = (np.arange(8) + 0.5) * 2**_DROPPED


def as_queries(probes: Templates) -> Templates:
    """Probes with their ``codes``, and with the ``visits`` that they pay to the lists."""
    probes = with_codes(probes)
    return Templates.of(
        replace(one, arrays={**one.arrays, "visits": visits_of(one["codes"])}) for one in probes
    )


@dataclass(frozen=True, eq=False)
class PrintIndex(SearchIndex):
    """An index of references, each of which is one or more prints.

    Attributes:
        posted: Where each minutia is in the ``postings``, print after print.
        nodes: The sketches' ridge maps.
        frames: The templates' own, changed to fit those maps.
        minutia_starts, node_starts: Where each print starts in ``posted`` and in ``nodes``.
        reference: Of each print.
    """

    postings: Postings
    posted: np.ndarray
    nodes: np.ndarray
    frames: np.ndarray
    minutia_starts: np.ndarray
    node_starts: np.ndarray
    reference: np.ndarray

    @classmethod
    def of(cls, references: Groups) -> Self:
        prints = with_codes(references.rows)
        codes, starts = prints.data["codes"], prints.offsets["codes"]
        lists = home_lists(codes)
        order = np.argsort(lists, kind="stable")
        minutiae, posted = np.empty(len(codes), POSTING), np.empty(len(codes), np.uint32)
        minutiae["owner"] = np.repeat(np.arange(len(prints)), np.diff(starts))
        for (name, scale), column in zip(_SCALES.items(), prints.data["minutiae"].T, strict=True):
            minutiae[name] = np.rint(column * scale)
        posted[order] = np.arange(len(order))
        sizes = np.bincount(lists, minlength=len(shipped_codebook().centres))
        postings = Postings(starts_of(sizes), codes.take(order, axis=0), minutiae.take(order))
        nodes, frames, node_starts = _thinned(prints)
        return cls(postings, posted, nodes, frames, starts.copy(), node_starts, references.labels)

    def nominate(self, queries: Templates, keep: int, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        allowed = np.flatnonzero(among[self.reference])
        passed = [self._most_voted(query.arrays, allowed, keep) for query in queries]
        asking = np.repeat(np.arange(len(queries)), [len(own) for own in passed])
        prints = np.concatenate(passed)
        scores, references = self._compare(queries, asking, prints), self.reference[prints]
        order = np.lexsort((-scores, asking))
        # A reference scores as its best print, which is its first in that order.
        order = order[np.sort(np.unique((asking * len(among) + references)[order], return_index=True)[1])]
        best = order[np.searchsorted(asking[order], np.arange(len(queries)))[:, None] + np.arange(keep)]
        return references[best], scores[best]

    def _most_voted(self, query: Mapping[str, np.ndarray], allowed: np.ndarray, keep: int) -> np.ndarray:
        """The ``allowed`` prints that pass for one query. They are of at least ``keep`` references."""
        votes = count_votes(
            query["minutiae"], query["codes"], query["visits"], self.postings, len(self.frames)
        )
        count = max(round(PASSED * len(allowed)), LEAST_PASSED, keep)
        while count < len(allowed):
            passed = allowed[np.argpartition(-votes[allowed], count)[:count]]
            if len(set(self.reference[passed].tolist())) >= keep:
                return passed
            count += keep
        return allowed

    def _compare(self, queries: Templates, asking: np.ndarray, prints: np.ndarray) -> np.ndarray:
        scores = np.empty(len(prints))
        for start in range(0, len(prints), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            distinct, places = np.unique(prints[some], return_inverse=True)
            sketches, pairs = self._sketches(distinct), np.column_stack([asking[some], places])
            keys = best_partners(queries, sketches, pairs)
            scores[some] = compare_from(keys, view(queries), view(sketches), pairs).scores
        return scores

    def _sketches(self, prints: np.ndarray) -> Templates:
        """Some prints as templates that have codes in place of cylinders."""
        counts, sizes = (
            starts[prints + 1] - starts[prints] for starts in (self.minutia_starts, self.node_starts)
        )
        posted = self.posted[spans(self.minutia_starts[prints], counts)]
        rounded, minutiae = (
            self.postings.minutiae.take(posted),
            np.empty((len(posted), len(_SCALES)), np.float32),
        )
        for column, (name, scale) in enumerate(_SCALES.items()):
            minutiae[:, column] = rounded[name] / np.float32(scale)
        nodes = _NODES.reshape(-1, 4).take(self.nodes.take(spans(self.node_starts[prints], sizes)), axis=0)
        data = {
            "minutiae": minutiae,
            "codes": self.postings.codes.take(posted, axis=0),
            "nodes": nodes,
            "frame": self.frames[prints],
        }
        starts = starts_of(counts)
        offsets = {
            "minutiae": starts,
            "codes": starts,
            "nodes": starts_of(sizes),
            "frame": np.arange(len(prints) + 1),
        }
        return Templates(data, offsets, np.ones(len(prints), np.float32), np.zeros(len(prints), np.uint8))


def _thinned(prints: Templates) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A byte for each node that a comparison visits, the frames of those maps, and where each map starts."""
    frames, starts = prints.data["frame"].copy(), prints.offsets["nodes"]
    columns = frames[:, COLUMNS].astype(np.int64)
    shapes = np.column_stack([np.diff(starts) // columns, columns])
    thin = -(-shapes // STRIDE)
    nodes = np.empty(thin.prod(axis=1).sum(), np.uint8)
    _thin(*frozen(prints.data["nodes"], starts, shapes), nodes)
    frames[:, STEP] *= STRIDE
    frames[:, COLUMNS] = thin[:, 1]
    frames[:, FLAGS] += SKETCH
    return nodes, frames, starts_of(thin.prod(axis=1))


@kernel
def _thin(nodes: np.ndarray, starts: np.ndarray, shapes: np.ndarray, out: np.ndarray) -> None:
    count = 0
    for one in range(len(shapes)):
        for row in range(0, shapes[one, 0], STRIDE):
            for column in range(0, shapes[one, 1], STRIDE):
                node = np.uintp(starts[one] + row * shapes[one, 1] + column)
                angle, phase = nodes[node, ANGLE] >> _DROPPED, nodes[node, PHASE] >> _DROPPED
                out[count] = (_LEVELS[nodes[node, CLARITY]] * 8 + angle) * 8 + phase
                count += 1
