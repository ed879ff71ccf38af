"""Faces that share a condition, for docs/scores.md: python -m scripts.benchmarks.face_conditions [PART]...

Pairs are decided as ``verify`` decides them with no gallery, at the default rate, and are of people whom no cohort
was fitted on. A refused sample rejects its mates, and its strangers are not counted.
"""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from multibio.fusion.decision import DEFAULT_FMR, verify_threshold
from multibio.fusion.rates import eer
from multibio.matchers import Groups, Templates, get_matcher
from multibio.matchers.cohort import Cohort, pair_factor
from multibio.matchers.vectors import VectorMatcher
from multibio.pipeline import Gallery
from multibio.pipeline.engine.entries import pair_quality
from multibio.pipeline.engine.scorer import shipped_calibration
from scripts.conditions.face import FAMILIES
from scripts.fitting.cohort import Group
from scripts.fitting.face_cohort import cohort_of
from scripts.harness.face_groups import avatars, held_out, people_of, shaken, simulated, synthetic
from scripts.harness.parts import run_parts
from scripts.harness.protocols import REJECTED, Extracted, cpu_seconds, extract_set
from scripts.synthetic.vectors import Given

MATCHERS = ("sface", "gabor")
SHAKES = ((15, 0), (21, 0), (18, 90), (21, 45))  # px and degrees
STYLES = range(100, 112)  # of avatars
LAX_FMR = 0.01
CONDITIONS = 3  # of each family
FOLDS = 3  # of families, which are left out of the fit together; shake and motion are in the same one


@dataclass(frozen=True)
class Scores:
    """Every pair within each of some groups.

    Attributes:
        raw: ``REJECTED`` where either sample was refused.
        score: The calibrated one.
        refused: The share of the samples.
    """

    raw: np.ndarray
    score: np.ndarray
    mates: np.ndarray
    refused: float

    @classmethod
    def of(
        cls, matcher: VectorMatcher, groups: Iterable[Extracted], cohort: Cohort | None = None
    ) -> "Scores":
        """By the shipped calibration, and by the shipped cohort unless another is given."""
        cohort, parts, refused = cohort or matcher.cohort({}), [], []
        assert cohort is not None
        for extracted in groups:
            samples = [(person, template) for person, own in extracted.items() for template in own]
            usable = np.array([template is not None for _, template in samples])
            raw, quality = np.full((len(samples),) * 2, REJECTED), np.zeros(len(samples))
            if usable.any():
                group = Group.of(matcher, "", [(person, one) for person, one in samples if one])
                vectors, factors = cohort(group.embeddings, group.quality)
                factors = pair_factor(factors[:, None], factors, cohort.relief)
                raw[np.ix_(usable, usable)] = vectors @ vectors.T * factors
                quality[usable] = group.quality
            first, second = np.triu_indices(len(samples), 1)
            person = np.array([person for person, _ in samples])
            mates = person[first] == person[second]
            parts.append((raw[first, second], pair_quality(quality[first], quality[second]), mates))
            refused += list(~usable)
        raw, quality, mates = map(np.concatenate, zip(*parts, strict=True))
        ones = np.ones(len(raw), int)
        score = shipped_calibration(matcher).evidence(raw, quality, 0 * ones, ones).score
        return cls(raw, score, mates, float(np.mean(refused)))

    @property
    def eers(self) -> str:
        raw, calibrated = (eer(one[self.mates], one[~self.mates]) for one in (self.raw, self.score))
        return f"{raw:.2%} raw, {calibrated:.2%} calibrated"

    def __str__(self) -> str:
        strangers, least = self.score[~self.mates & (self.raw > REJECTED)], verify_threshold(DEFAULT_FMR)
        mates = f", mates {np.mean(self.score[self.mates] >= least):.1%}" if self.mates.any() else ""
        share, lax = (
            np.sum(strangers >= level) / max(len(strangers), 1)
            for level in (least, verify_threshold(LAX_FMR))
        )
        passed = f"{share:.2%} of {len(strangers)} ({lax:.1%} where {LAX_FMR:.0%} is asked)"
        return f"strangers {passed}{mates}, refused {self.refused:.1%}"


def face_matcher(name: str) -> VectorMatcher:
    matcher = get_matcher("face", name)
    assert isinstance(matcher, VectorMatcher)
    return matcher


def known() -> None:
    """Conditions of the kinds that the shipped cohorts have seen."""
    rows = {name: [held_out(name)] for name in ("lfw", "orl", "yaleb", "cfp", "mfr2", "fgnet", "bollywood")}
    rows |= {f"shake of {px} px at {angle}°": [shaken(held_out("lfw"), 4, px, angle)] for px, angle in SHAKES}
    rows |= {"avatars": [avatars(style) for style in STYLES], "synthetic": [synthetic(range(30), 2)]}
    for matcher in map(face_matcher, MATCHERS):
        for name, groups in rows.items():
            print(f"{matcher.name}, {name}: {Scores.of(matcher, [extract_set(matcher, g) for g in groups])}")


def unseen(name: str = "sface") -> None:
    """Each family by the shipped cohort and by one that has not seen it; then whole sets left out."""
    matcher, families = face_matcher(name), list(FAMILIES)
    blind = [cohort_of(matcher, without=[*families[fold::FOLDS], "mixed"]) for fold in range(FOLDS)]
    for family, drawn in groupby(
        simulated(FAMILIES, CONDITIONS, held_out("lfw"), each=2), lambda one: one[0]
    ):
        groups = [extract_set(matcher, people) for _, people in drawn]
        left_out = Scores.of(matcher, groups, blind[families.index(family) % FOLDS])
        print(f"{name}, {family}: {Scores.of(matcher, groups)}; left out: {left_out}")
    for left in ("fgnet", "bollywood", "yaleb", "mfr2"):
        scores = Scores.of(
            matcher, [extract_set(matcher, people_of(left))], cohort_of(matcher, without=[left])
        )
        print(f"{name}, all of {left}, left out: {scores}")


def unseen_by_gabor() -> None:
    unseen("gabor")


def minority() -> None:
    """A gallery of 65 people, 5 of them shaken, is searched for 85 shaken strangers."""
    unseen_people = held_out("lfw")
    others = [(person, own) for person, own in people_of("lfw").items() if person not in unseen_people]
    few, strangers = dict(list(unseen_people.items())[:5]), dict(list(unseen_people.items())[5:])
    for px, angle in SHAKES[1:3]:
        people = dict(others[:60]) | shaken(few, 2, px, angle)
        probes = [one for own in shaken(strangers, 2, px, angle).values() for one in own][:85]
        with tempfile.TemporaryDirectory() as folder:
            gallery = Gallery(Path(folder) / "gallery")
            gallery.enroll({p.partition("/")[2]: {"face": own[:2]} for p, own in people.items()}, force=True)
            named = sum(map(bool, gallery.identify(probes)))
        print(f"sface, shake of {px} px at {angle}°: {named} of {len(probes)} strangers named")


def cost(rows: int = 100_000) -> None:
    """What the cohort adds to a search, and to loading a gallery, which is done once."""
    matcher = face_matcher("sface")
    faces = Templates.of(
        filter(None, (t for own in extract_set(matcher, held_out("lfw")).values() for t in own))
    )
    enrolled, probe = Groups.singles(faces.take(np.arange(rows) % len(faces))), faces.take([0])
    correcting = cpu_seconds(lambda: matcher.vectors(probe, {}), 50)
    loading, plain = (cpu_seconds(partial(one.reference, enrolled, {})) for one in (matcher, Given()))
    print(f"a probe: {correcting * 1e3:.2f} ms; {rows} references: {loading:.2f} s, without it {plain:.2f} s")


if __name__ == "__main__":
    run_parts(known, unseen, unseen_by_gabor, minority, cost)
