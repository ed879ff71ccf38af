"""Every registered matcher, through the one contract, on synthetic people."""

import numpy as np
import pytest

from multibio.datasets import Sample
from multibio.matchers import catalogue, get_matcher
from multibio.matchers.checks import CHECKS, Fixture, check_matcher
from scripts.synthetic.vectors import Given, captures, identities

PEOPLE = 8


@pytest.fixture(
    scope="module",
    params=[(modality, name) for modality, names in catalogue().items() for name in names],
    ids="-".join,
)
def fixture(request, synthetic):
    matcher = get_matcher(*request.param)
    if matcher.models:
        request.getfixturevalue("data")
    return Fixture.of(matcher, [synthetic(matcher.modality, person) for person in range(PEOPLE)])


@pytest.mark.parametrize("check", CHECKS)
def test_the_contract_holds(fixture, check):
    check(fixture)


def test_each_has_pictures(fixture):
    assert fixture.matcher.explain(fixture.samples[0][0])


class Backwards(Given):
    def compare(self, probes, references, state):
        return -super().compare(probes, references, state)


class Centred(Given):
    def compare(self, probes, references, state):
        scores = super().compare(probes, references, state)
        return scores - scores.mean()


@pytest.mark.parametrize(
    ("matcher", "fault"),
    [(Backwards, "mates must score higher"), (Centred, "a pair alone differs"), (Given, "gave a template")],
)
def test_the_checks_catch_a_faulty_matcher(matcher, fault):
    shots = np.stack([captures(identities(PEOPLE), seed) for seed in range(3)], axis=1)
    with pytest.raises(AssertionError, match=fault):
        check_matcher(matcher(), [[Sample(shot, "vector") for shot in own] for own in shots])
