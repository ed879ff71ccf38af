"""Errors and speed of the hand matchers: python -m scripts.benchmarks.hand

Every pair is scored by a whitening that was fitted on neither of its people.
"""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from multibio.fusion.rates import eer, fnmr_at
from multibio.matchers import get_matcher
from scripts.fitting.hand_whitening import MATCHERS, matcher_without
from scripts.harness.hand_sets import FITTED, UNSEEN, extracted, person_of
from scripts.harness.hand_trials import FOLDS
from scripts.harness.protocols import FMR, REJECTED, cpu_seconds, extract_set, load_set, score_matrix

FAR_APART = 3  # files: neighbours in hands11k are often frames of one movement


@dataclass(frozen=True)
class Pairs:
    """All unordered pairs of a set, but for those of two hands or sides of one person.

    Attributes:
        raw: ``REJECTED`` where an image failed or the two cannot be compared.
        genuine: Whether they show one side of one hand.
        used: Whether both images gave a template.
        apart: How many files apart they lie.
        failed: The share of the images that gave none.
    """

    raw: np.ndarray
    genuine: np.ndarray
    used: np.ndarray
    apart: np.ndarray
    failed: float

    def errors(self, rows: np.ndarray | slice = slice(None)) -> tuple[float, float]:
        """The EER of some pairs, and their FNMR at a false match rate of 0.1%."""
        raw, genuine = self.raw[rows], self.genuine[rows]
        return eer(raw[genuine], raw[~genuine]), fnmr_at(raw[genuine], raw[~genuine], FMR)


def held_out_pairs(name: str, dataset: str) -> Pairs:
    """People are dealt into folds, and each two folds meet under a whitening fitted without both."""
    found = extracted(name, dataset)
    templates = np.array([template for own in found.values() for template in own])
    subjects = np.array([subject for subject, own in found.items() for _ in own])
    people = np.unique([person_of(subject) for subject in subjects], return_inverse=True)[1]
    scores = np.full((len(templates),) * 2, REJECTED)
    for folds in combinations(range(FOLDS), 2):
        rows = np.flatnonzero(np.isin(people % FOLDS, folds))
        matcher = matcher_without(name, subjects[rows])
        scores[np.ix_(rows, rows)] = score_matrix(
            matcher, list(templates[rows]), templates[rows, None].tolist(), fit=False
        )
    genuine, usable = subjects[:, None] == subjects, templates.astype(bool)
    first, second = np.nonzero(np.triu(genuine | (people[:, None] != people), 1))
    used = usable[first] & usable[second]
    return Pairs(scores[first, second], genuine[first, second], used, second - first, 1 - usable.mean())


def report_errors(name: str, dataset: str) -> None:
    pairs = held_out_pairs(name, dataset)
    print(f"{name} on {dataset}: {pairs.failed:.1%} of the images fail")
    far = (pairs.apart >= FAR_APART) | ~pairs.genuine
    for label, rows in {
        "failures as rejections": slice(None),
        "images used": pairs.used,
        f"images used, mates {FAR_APART} or more files apart": pairs.used & far,
    }.items():
        print("  {}: EER {:.1%}, FNMR {:.1%}".format(label, *pairs.errors(rows)))


def extraction_ms(modality: str, name: str, dataset: str) -> float:
    """From a file to a template."""
    firsts = {subject: own[:1] for subject, own in load_set(modality, dataset).items()}
    return 1e3 * cpu_seconds(lambda: extract_set(get_matcher(modality, name), firsts)) / len(firsts)


def pair_microseconds(name: str, dataset: str) -> float:
    found = [template for own in extracted(name, dataset).values() for template in own if template]
    probes, references = found[:20], [[template] for template in found]
    seconds = cpu_seconds(lambda: score_matrix(get_matcher("hand", name), probes, references, fit=False))
    return 1e6 * seconds / len(probes) / len(references)


def main() -> None:
    cv2.setNumThreads(1)
    for name in MATCHERS:
        for dataset in FITTED + UNSEEN:
            report_errors(name, dataset)
            print(f"  {extraction_ms('hand', name, dataset):.1f} ms an image")
            print(f"  {pair_microseconds(name, dataset):.1f} µs a pair")
    print(
        f"for scale, a print of fvc2002-db1: {extraction_ms('fingerprint', 'minutiae', 'fvc2002-db1'):.1f} ms"
    )


if __name__ == "__main__":
    main()
