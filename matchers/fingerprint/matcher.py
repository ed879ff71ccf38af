"""The ``minutiae`` matcher."""

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.formats.minutiae_records import is_record
from multibio.matchers.contract import State
from multibio.matchers.fingerprint.codes import with_codes
from multibio.matchers.fingerprint.comparison import compare_prints
from multibio.matchers.fingerprint.extractor import Stages
from multibio.matchers.fingerprint.index import PrintIndex, as_queries
from multibio.matchers.fingerprint.pictures import pair_panel, record_panel, stage_panels
from multibio.matchers.fingerprint.prints import (
    GUESSED,
    LESSER,
    SEVERAL,
    Source,
    minutiae_of,
    pack,
)
from multibio.matchers.fingerprint.quality import assess_image, assess_record
from multibio.matchers.fingerprint.reading import read_fingers
from multibio.matchers.fingerprint.records import export_record, import_record
from multibio.matchers.fingerprint.ridge_map import infer_ridges, map_ridges
from multibio.matchers.indexed import IndexedMatcher
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates, spans, starts_of

_PAIRS_AT_ONCE = 1024  # so that what one stage hands to the next stays in the processor's cache


class MinutiaeMatcher(IndexedMatcher):
    """Pairs the minutiae of two prints, then checks the ridges between them. Scores are rough log-odds."""

    name = "minutiae"
    modality = "fingerprint"
    reveals = "the minutiae and a map of the ridges, from which the print can be drawn again"
    revision = 3
    kinds = ("image", "record")

    def extract(self, sample: Sample) -> Template:
        """Of several fingers, the largest."""
        return self.extract_units(sample)[0]

    def extract_units(self, sample: Sample) -> list[Template]:
        if is_record(sample):
            minutiae, source = import_record(sample)
            quality, advice = assess_record(minutiae)
            arrays = pack(minutiae, infer_ridges(minutiae), source)
            return [Template(arrays, quality, self.kinds.index("record"), advice)]
        largest, *others = read_fingers(sample)
        flags = [SEVERAL * bool(others)] + [SEVERAL + LESSER] * len(others)
        return [*map(_template_of, [largest, *others], flags)]

    def reference(self, people: Groups, state: State) -> Groups:
        return Groups(with_codes(people.rows), people.starts)

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        rows, columns = np.indices((len(probes), len(references))).reshape(2, -1)
        return self.compare_listed(probes, references, state, rows, columns).reshape(-1, len(references))

    def compare_listed(
        self, probes: Templates, references: Groups, state: State, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        probes, prints, sizes = with_codes(probes), with_codes(references.rows), references.sizes[columns]
        pairs = np.column_stack([np.repeat(rows, sizes), spans(references.starts[columns], sizes)])
        scores = np.empty(len(pairs))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            scores[some] = compare_prints(probes, prints, pairs[some]).scores
        return np.fmax.reduceat(scores, starts_of(sizes)[:-1])

    def index(self, references: Groups, state: State) -> PrintIndex:
        return PrintIndex.of(references)

    def query(self, probes: Templates, state: State) -> Templates:
        return as_queries(probes)

    def export(self, template: Template) -> bytes:
        return export_record(template)

    def explain(self, sample: Sample) -> list[Panel]:
        minutiae = minutiae_of(self.extract(sample))
        return (
            [record_panel(minutiae)] if is_record(sample) else stage_panels(read_fingers(sample)[0], minutiae)
        )

    def explain_pair(self, first: Sample, second: Sample) -> list[Panel]:
        own, other = self.extract(first), self.extract(second)
        partners = compare_prints(Templates.of([own]), Templates.of([other]), np.zeros((1, 2), int)).partners[
            0
        ]
        scans = [None if is_record(sample) else read_fingers(sample)[0].scan for sample in (first, second)]
        return [pair_panel(scans, [minutiae_of(own), minutiae_of(other)], partners)]


def _template_of(finger: Stages, flags: int) -> Template:
    quality, advice = assess_image(finger)
    height, width = finger.scan.shape
    source = Source(finger.mean_period, flags + GUESSED * finger.guessed, width, height, *finger.corner)
    return Template(pack(finger.minutiae, map_ridges(finger), source), quality, advice=advice)
