"""The experiment of Sultana, Gavrilova and Yanushkevich (2014): face and ear, with one shrunk 4 to 10 times.

The people are virtual: the faces of ``orl`` with ears of ``ami``. Half of each person's samples are enrolled.
As in the paper, a shrunk probe is enlarged again for its matcher.
Usage: python -m scripts.experiments.quality [published] [default]
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.fusion import make_method
from multibio.fusion.rates import fnmr_at
from multibio.matchers import Groups, Template, Templates, get_matcher
from multibio.matchers.crops import crop
from multibio.matchers.imaging.multiresolution import feature
from multibio.pipeline import Gallery, Identification
from multibio.pipeline.fuzzy import FuzzyReference
from scripts.harness.parts import run_parts
from scripts.harness.protocols import REJECTED, load_set

SETS = {"face": "orl", "ear": "ami"}
PEOPLE = 40
PROBES = 3  # of each trait of each person
PAIRINGS = 5  # of faces with ears, as in the paper
SHRINK = (4, 10)
SHRUNK = ("ear", "face", "neither")
FMRS = (0.01, 0.001)
METHODS = ("borda", "quality-borda", "sum", "best-quality")

PROBE, PERSON = np.indices((PEOPLE * PROBES, PEOPLE)).reshape(2, -1)
GENUINE = PROBE // PROBES == PERSON
TURNED = PROBE % PROBES == 0  # each person's first ear probe is ami's view with the head turned right

Results = dict[tuple[str, str], list[np.ndarray]]
"""By what was shrunk and the method: each pairing's scores of every probe and person."""


@dataclass(frozen=True)
class Trait:
    """Each person's enrolled samples, and all the probes in the order of the people."""

    modality: str
    enrolled: Sequence[Sequence[Sample]]
    probes: Sequence[Sample]

    @classmethod
    def load(cls, modality: str) -> Self:
        people = list(load_set(modality, SETS[modality]).values())[:PEOPLE]
        probes = [sample for own in people for sample in own[-PROBES:]]
        return cls(modality, [own[: len(own) // 2] for own in people], probes)


def pairing(seed: int) -> np.ndarray:
    """For each face, whose ear goes with it."""
    return np.random.default_rng(seed).permutation(PEOPLE)


def factors(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(*SHRINK, PEOPLE * PROBES)


def shrunk(pixels: np.ndarray, factor: float) -> np.ndarray:
    return cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def found(sample: Sample) -> tuple[np.ndarray | None, float]:
    """The 8-bit crop, if the trait is found, and its side."""
    try:
        pixels, side = crop(sample)
    except SampleError:
        return None, 1.0
    return pixels.round().astype(np.uint8), side


class WaveletSystem:
    """The paper's matcher and quality for one trait. Like its data, the pictures are cropped beforehand."""

    def __init__(self, trait: Trait) -> None:
        self.modality, self.matcher = trait.modality, get_matcher(trait.modality, "dtcwt")
        enrolled = [[c for c, _ in map(found, own) if c is not None] for own in trait.enrolled]
        self.crops = [found(sample)[0] for sample in trait.probes]
        self.reference = FuzzyReference.of([c for own in enrolled for c in own], self.modality, cropped=True)
        groups = Groups.of([*map(self._template, own)] for own in enrolled)
        self.state = self.matcher.fit(groups)
        self.references = self.matcher.reference(groups, self.state)

    def compare(self, shrink: np.ndarray) -> np.ndarray:
        """(probes, people, 2): the score and the fuzzy quality, with each probe shrunk by its factor."""
        table = np.full((len(self.crops), PEOPLE, 2), np.nan)
        for row, pixels, factor in zip(table, self.crops, shrink, strict=True):
            if pixels is not None:
                small = shrunk(pixels, factor)
                probe = Templates.of([self._template(small)])
                row[:, 0] = self.matcher.compare(probe, self.references, self.state)[0]
                row[:, 1] = self.reference.assess(small, cropped=True).quality
        return table

    def _template(self, pixels: np.ndarray) -> Template:
        return Template({"feature": feature(crop(Sample(pixels, self.modality), cropped=True).pixels / 255)})


def published_results(traits: Mapping[str, Trait]) -> Results:
    """The paper's matcher, with its fuzzy quality."""
    systems = {modality: WaveletSystem(trait) for modality, trait in traits.items()}
    whole = {modality: system.compare(np.ones(PEOPLE * PROBES)) for modality, system in systems.items()}
    results: Results = defaultdict(list)
    for seed, poor in product(range(PAIRINGS), SHRUNK):
        tables = whole | ({poor: systems[poor].compare(factors(seed))} if poor in systems else {})
        ears = tables["ear"].reshape(PEOPLE, PROBES, PEOPLE, 2)[pairing(seed)][:, :, pairing(seed)]
        record(results, poor, *np.stack([tables["face"].reshape(-1, 2).T, ears.reshape(-1, 2).T], axis=2))
    return results


def default_results(traits: Mapping[str, Trait]) -> Results:
    """The default matchers in a gallery, with their own quality figures, on whole photos."""
    ears, results = pairing(0), defaultdict(list)
    enrolled = zip(traits["face"].enrolled, (traits["ear"].enrolled[ear] for ear in ears), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "virtual.gallery"))
        gallery.enroll({str(person): [*faces, *own] for person, (faces, own) in enumerate(enrolled)})
        for poor in SHRUNK:
            given = {modality: trait.probes for modality, trait in traits.items()}
            if poor in traits:
                given[poor] = [*map(blurred, given[poor], factors(0))]
            paired = [given["ear"][PROBES * ear + number] for ear in ears for number in range(PROBES)]
            searches = gallery.identify([*map(list, zip(given["face"], paired, strict=True))], top=PEOPLE)
            scores, quality, fused = tabulated(searches)
            record(results, poor, scores, quality)
            results[poor, "default"].append(fused)
            print(f"{poor} shrunk: {decisions(searches, scores, fused)}")
    return results


def blurred(sample: Sample, factor: float) -> Sample:
    """A photo that was shrunk until its trait was ``factor`` times under the paper's crop, and enlarged again."""
    photo = read_image(sample, "L").pixels
    # A crop's side stops at 1, so it is measured on a copy in which the trait is smaller than the crop.
    reduction = max(min(photo.shape) / 100, 1)
    side = reduction * found(Sample(shrunk(photo, reduction), sample.modality))[1]
    pixels = cv2.resize(shrunk(photo, factor * side), photo.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return Sample(pixels, sample.modality, sample.name)


def tabulated(searches: Sequence[Identification]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The traits' scores and qualities, both (comparisons, traits), and the fused scores."""
    (scores, quality), fused = np.full((2, len(PROBE), len(SETS)), np.nan), np.full(len(PROBE), np.nan)
    for probe, search in enumerate(searches):
        for candidate in search.candidates:
            row = probe * PEOPLE + int(candidate.subject)
            fused[row] = candidate.score
            for column, modality in enumerate(SETS):
                if trait := candidate.traits.get(modality):
                    scores[row, column], quality[row, column] = trait.score, trait.quality
    return scores, quality, fused


def decisions(searches: Sequence[Identification], scores: np.ndarray, fused: np.ndarray) -> str:
    """What the gallery does by itself, with no threshold chosen on these people."""
    passed = fused >= -np.log10(FMRS[0])
    named = np.mean([search.subject == str(probe // PROBES) for probe, search in enumerate(searches)])
    unusable = np.isnan(scores).any(axis=1).mean()
    return (
        f"{unusable:.1%} have an unusable trait; {named:.1%} are named; asked for {FMRS[0]:.0%} false matches, "
        f"got {passed[~GENUINE].mean():.2%} with {1 - passed[GENUINE].mean():.1%} false rejects"
    )


def record(results: Results, poor: str, scores: np.ndarray, quality: np.ndarray) -> None:
    """Add each trait's scores, and those of each method. Both arrays are (comparisons, traits)."""
    for modality, column in zip(SETS, scores.T, strict=True):
        results[poor, f"{modality} alone"].append(column)
    for name in METHODS:
        results[poor, name].append(fused_out_of_fold(name, scores, quality))


def fused_out_of_fold(name: str, scores: np.ndarray, quality: np.ndarray) -> np.ndarray:
    """Half of the people's probes are fused with a normalisation that is fitted on the other half's."""
    fused, first = np.empty(len(scores)), PROBE < PEOPLE * PROBES // 2
    for own in (first, ~first):
        method = make_method(name, "zscore", distances=())
        method.fit(scores[~own], GENUINE[~own], probe=PROBE[~own], quality=quality[~own])
        fused[own] = method.decision_function(scores[own], probe=PROBE[own], quality=quality[own])
    return fused


def false_rejects(runs: Sequence[np.ndarray], rows: np.ndarray) -> str:
    """In percent at each of ``FMRS``, as the mean over the pairings. A missing score is a rejection."""
    filled = np.nan_to_num(runs, nan=REJECTED)
    rates = [[fnmr_at(run[rows & GENUINE], run[rows & ~GENUINE], fmr) for fmr in FMRS] for run in filled]
    return " / ".join(f"{100 * rate:.1f}" for rate in np.mean(rates, axis=0))


def show(results: Results) -> None:
    columns = {f"{poor} shrunk": (poor, np.ones_like(GENUINE)) for poor in SHRUNK}
    columns["face, no turn"] = "face", ~TURNED
    print(f"False rejects % at {' / '.join(f'{fmr:.1%}' for fmr in FMRS)} false matches")
    print(" " * 16 + "".join(f"{title:>16}" for title in columns))
    for name in dict.fromkeys(name for _, name in results):
        cells = (false_rejects(results[poor, name], rows) for poor, rows in columns.values())
        print(f"{name:16}" + "".join(f"{cell:>16}" for cell in cells))


def report(experiment: Callable[[Mapping[str, Trait]], Results], title: str) -> None:
    print(f"\nThe {title} matchers")
    show(experiment({modality: Trait.load(modality) for modality in SETS}))


def published() -> None:
    report(published_results, "published")


def default() -> None:
    report(default_results, "default")


if __name__ == "__main__":
    run_parts(published, default)
