"""The public sets on which calibrations are fitted and judged, as they are and made poorer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.fusion.calibration.matcher import Trials
from multibio.matchers import Matcher
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.extraction import extract_samples
from multibio.pipeline.engine.trials import plain_trials
from scripts.conditions import fingerprint as degrade_fingerprint
from scripts.conditions import voice_damage as degrade_voice
from scripts.harness.hand_sets import person_of
from scripts.harness.hand_trials import held_out_trials
from scripts.harness.protocols import load_set

SETS = {
    "face": ["lfw", "orl", "yaleb"],
    "fingerprint": [
        f"fvc{year}-db{n}" for year, own in {2000: "234", 2002: "12", 2004: "13"}.items() for n in own
    ],
    "hand": ["hands11k", "silhouettes"],
    "ear": ["ami", "awe"],
    "voice": ["speechocean", "librispeech"],
    "signature": ["svc2004-task1", "svc2004-task2"],
}


def shrunk(sample: Sample, chance: np.random.Generator) -> Sample:
    """As from far away: 25 to 120 pixels on its shorter side. Half are enlarged again, which leaves a blur."""
    pixels = read_image(sample, "RGB").pixels
    side = min(pixels.shape[:2])
    factor = np.exp(chance.uniform(np.log(0.1 if side > 300 else 0.25), np.log(0.25 if side > 300 else 0.5)))
    small = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return replace(sample, source=small if chance.random() < 0.5 else cv2.resize(small, pixels.shape[1::-1]))


DEGRADE: dict[str, Sequence[Callable[[Sample, np.random.Generator], Sample]]] = {
    "face": [shrunk],
    "ear": [shrunk],
    "fingerprint": degrade_fingerprint.DEGRADATIONS,
    "voice": degrade_voice.DEGRADATIONS,
}
"""Each fault gets its own copy of a set, since two strangers who share one are the likeliest to match."""


def identity_of(name: str, subject: str) -> str:
    """Who a set's subject is."""
    return person_of(subject) if name == "hands11k" else subject


@cache
def entries(matcher: Matcher, name: str, fault: int = 0) -> Entries:
    """A set's usable templates, owned by their people's positions.

    A ``fault`` is a place in ``DEGRADE``, from 1. The first spoils two samples in three, and the others all.
    """
    people, chance = load_set(matcher.modality, name), np.random.default_rng(0)
    identities = [identity_of(name, subject) for subject in people]
    owners = [
        (identities.index(identity), subject if name == "hands11k" else "")
        for identity, (subject, samples) in zip(identities, people.items(), strict=True)
        for _ in samples
    ]
    samples = (
        DEGRADE[matcher.modality][fault - 1](sample, chance)
        if fault > 1 or (fault and chance.random() < 2 / 3)
        else sample
        for own in people.values()
        for sample in own
    )
    done = zip(owners, extract_samples(samples, [matcher]), strict=True)
    return Entries.of(
        [(*owner, n, t) for n, (owner, one) in enumerate(done) for t, *_ in one.templates.values()]
    )


@cache
def trials(matcher: Matcher, name: str, fault: int = 0) -> Trials:
    if matcher.modality == "hand":
        return held_out_trials(matcher.name, name, entries(matcher, name, fault))
    return plain_trials(matcher, entries(matcher, name, fault), most=1000)
