"""The ``minutiae`` matcher."""

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.formats.minutiae_records import is_record
from multibio.matchers.contract import Matcher, State
from multibio.matchers.fingerprint.comparison import compare_prints
from multibio.matchers.fingerprint.extractor import Stages
from multibio.matchers.fingerprint.pictures import pair_panel, record_panel, stage_panels
from multibio.matchers.fingerprint.prints import (
    GUESSED,
    LESSER,
    SEVERAL,
    Source,
    minutiae_of,
    pack,
    view,
    view_all,
)
from multibio.matchers.fingerprint.quality import assess_image, assess_record
from multibio.matchers.fingerprint.reading import read_fingers
from multibio.matchers.fingerprint.records import export_record, import_record
from multibio.matchers.fingerprint.ridge_map import infer_ridges, map_ridges
from multibio.matchers.fingerprint.search import sieve
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates


class MinutiaeMatcher(Matcher):
    """Pairs the minutiae of two prints, then checks the ridges between them. Scores are rough log-odds."""

    name = "minutiae"
    modality = "fingerprint"
    reveals = "the minutiae and a map of the ridges, from which the print can be drawn again"
    revision = 2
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

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        prints, every = view_all(references.rows), np.arange(len(references.rows))
        return references.best(np.array([compare_prints(view(p), prints, every).scores for p in probes]))

    def search(
        self, probes: Templates, references: Groups, state: State, keep: int
    ) -> tuple[np.ndarray, np.ndarray]:
        prints = view_all(references.rows)
        found = [list(sieve(view(probe), prints, references.starts, keep))[-1] for probe in probes]
        return np.array([best for best, _ in found]), np.array([scores for _, scores in found])

    def export(self, template: Template) -> bytes:
        return export_record(template)

    def explain(self, sample: Sample) -> list[Panel]:
        minutiae = minutiae_of(self.extract(sample))
        return (
            [record_panel(minutiae)] if is_record(sample) else stage_panels(read_fingers(sample)[0], minutiae)
        )

    def explain_pair(self, first: Sample, second: Sample) -> list[Panel]:
        own, other = self.extract(first), self.extract(second)
        partners = compare_prints(view(own), view_all(Templates.of([other])), np.arange(1)).partners[0]
        scans = [None if is_record(sample) else read_fingers(sample)[0].scan for sample in (first, second)]
        return [pair_panel(scans, [minutiae_of(own), minutiae_of(other)], partners)]


def _template_of(finger: Stages, flags: int) -> Template:
    quality, advice = assess_image(finger)
    height, width = finger.scan.shape
    source = Source(finger.mean_period, flags + GUESSED * finger.guessed, width, height, *finger.corner)
    return Template(pack(finger.minutiae, map_ridges(finger), source), quality, advice=advice)
