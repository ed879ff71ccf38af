"""The experiment of Sultana, Gavrilova and Yanushkevich (2014): face and ear, with one shrunk 4 to 10 times.

The people are virtual: the faces of ``orl`` with ears of ``ami``. Half of each person's samples are enrolled.
Usage: python scripts/experiment_quality.py [published] [default]
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image
from multibio.fusion import make_method
from multibio.fusion.rates import fnmr_at
from multibio.matchers import Groups, Template, Templates, get_matcher
from multibio.matchers.crops import crop
from multibio.matchers.multiresolution import feature
from multibio.pipeline import Gallery
from multibio.pipeline.fuzzy import FuzzyReference
from protocols import REJECTED, load_set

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

Results = dict[tuple[str, str], list[np.ndarray]]
"""By what was shrunk and the method: each pairing's scores of every probe and person."""


@dataclass(frozen=True)
class Trait:
    """Each person's enrolled samples, and all the probes in the order of the people."""

    modality: str
    enrolled: Sequence[Sequence[Sample]]
    probes: Sequence[Sample]

    @classmethod
    def load(cls, modality: str) -> "Trait":
        people = list(load_set(modality, SETS[modality]).values())[:PEOPLE]
        probes = [sample for own in people for sample in own[-PROBES:]]
        return cls(modality, [own[: len(own) // 2] for own in people], probes)


def pairings(count: int = PAIRINGS) -> Iterator[np.ndarray]:
    """For each face, whose ear goes with it."""
    return (np.random.default_rng(seed).permutation(PEOPLE) for seed in range(count))


def shrunk(pixels: np.ndarray, factor: float) -> np.ndarray:
    return cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def factors(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(*SHRINK, PEOPLE * PROBES)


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


def published(traits: Mapping[str, Trait]) -> Results:
    systems = {modality: WaveletSystem(trait) for modality, trait in traits.items()}
    whole = {modality: system.compare(np.ones(PEOPLE * PROBES)) for modality, system in systems.items()}
    results: Results = defaultdict(list)
    for (seed, ears), poor in product(enumerate(pairings()), SHRUNK):
        tables = whole | ({poor: systems[poor].compare(factors(seed))} if poor in systems else {})
        paired = tables["ear"].reshape(PEOPLE, PROBES, PEOPLE, 2)[ears][:, :, ears]
        scores, quality = np.stack([tables["face"].reshape(-1, 2), paired.reshape(-1, 2)], axis=2).swapaxes(
            0, 1
        )
        record(results, poor, scores, quality)
    return results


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


def default(traits: Mapping[str, Trait]) -> Results:
    """The default matchers and fusion, on whole photos that are shrunk until their crops are as small."""
    [ears] = pairings(1)
    results: Results = defaultdict(list)
    photos = {m: [read_image(sample, "L").pixels for sample in trait.probes] for m, trait in traits.items()}
    references = {m: FuzzyReference.of([own[0] for own in t.enrolled], m) for m, t in traits.items()}
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "virtual.gallery"))
        enrolled = zip(traits["face"].enrolled, (traits["ear"].enrolled[ear] for ear in ears), strict=True)
        gallery.enroll({str(person): [*faces, *own] for person, (faces, own) in enumerate(enrolled)})
        for poor in SHRUNK:
            given = dict(photos)
            if poor in traits:
                sizes = [full_size(sample) for sample in traits[poor].probes]
                given[poor] = [*map(shrunk, photos[poor], factors(0) * sizes)]
            paired = [given["ear"][PROBES * ear + number] for ear in ears for number in range(PROBES)]
            probes = [{"face": face, "ear": ear} for face, ear in zip(given["face"], paired, strict=True)]
            scores, fused = searched(gallery, probes, poor)
            quality = [[references[m].assess(probe[m]).quality for m in SETS] for probe in probes]
            record(results, poor, scores, np.repeat(quality, PEOPLE, axis=0))
            results[poor, "default"].append(fused)
    return results


def full_size(sample: Sample) -> float:
    """By how much a photo must shrink for its trait to fill the wavelet matcher's crop, if it is larger."""
    photo = read_image(sample, "L").pixels
    reduction = max(min(photo.shape) / 100, 1)
    return reduction * found(Sample(shrunk(photo, reduction), sample.modality))[1]


def searched(
    gallery: Gallery, probes: Sequence[Mapping[str, np.ndarray]], poor: str
) -> tuple[np.ndarray, np.ndarray]:
    """The traits' scores (comparisons, traits) and the fused ones. Prints what the gallery itself decides."""
    scores, fused = np.full((len(PROBE), len(SETS)), np.nan), np.full(len(PROBE), np.nan)
    results = gallery.identify(probes, top=PEOPLE)
    for probe, result in enumerate(results):
        for one in result.candidates:
            row = probe * PEOPLE + int(one.subject)
            scores[row] = [one.traits[m].score if m in one.traits else None for m in SETS]
            fused[row] = one.score
    passed = fused >= -np.log10(FMRS[0])
    named = np.mean([result.subject == str(probe // PROBES) for probe, result in enumerate(results)])
    refused = ", ".join(
        f"{m} {share:.0%}" for m, share in zip(SETS, np.isnan(scores).mean(axis=0), strict=True)
    )
    print(
        f"{poor} shrunk: unusable {refused}; asked for {FMRS[0]:.0%} false matches, got "
        f"{passed[~GENUINE].mean():.2%} with {1 - passed[GENUINE].mean():.1%} false rejects; named {named:.1%}"
    )
    return scores, fused


def false_rejects(runs: Sequence[np.ndarray], fmr: float) -> float:
    """The mean over the pairings. A missing score is a rejection."""
    filled = np.nan_to_num(runs, nan=REJECTED)
    return float(np.mean([fnmr_at(scores[GENUINE], scores[~GENUINE], fmr) for scores in filled]))


def show(results: Results) -> None:
    print(f"False rejects % at {' / '.join(f'{fmr:.1%}' for fmr in FMRS)} false matches")
    print(f"{'shrunk:':16}" + "".join(f"{poor:>16}" for poor in SHRUNK))
    for name in dict.fromkeys(name for _, name in results):
        cells = (" / ".join(f"{100 * false_rejects(results[p, name], f):.1f}" for f in FMRS) for p in SHRUNK)
        print(f"{name:16}" + "".join(f"{cell:>16}" for cell in cells))


def main() -> None:
    traits = {modality: Trait.load(modality) for modality in SETS}
    for part in (published, default):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\nThe {part.__name__} matchers")
            show(part(traits))


if __name__ == "__main__":
    main()
