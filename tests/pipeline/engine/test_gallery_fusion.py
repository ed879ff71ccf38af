import numpy as np
import pytest

from multibio.fusion.catalogue import METHODS
from multibio.pipeline import Gallery, InputError
from scripts.synthetic import vectors as synthetic_vectors

PEOPLE = 30
NOISE = 1.8  # so that neither trait is sure alone


def probes(people, seed):
    first, second = (synthetic_vectors.captures(trait, seed + n, NOISE) for n, trait in enumerate(people))
    return [{"vector": one, "second": other} for one, other in zip(first, second, strict=True)]


def population(count, seed):
    return [synthetic_vectors.identities(count, seed + trait) for trait in range(2)]


def enrolment(samples):
    sessions = zip(*(probes(population(PEOPLE, 0), 10 * n) for n in range(samples)), strict=True)
    return {f"p{number}": list(own) for number, own in enumerate(sessions)}


@pytest.fixture
def enrolled(vectors, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll(enrolment(3))
    return gallery


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_mates_and_keeps_the_rate(enrolled, method):
    enrolled.enroll({}, method=method)
    reopened = Gallery(enrolled.path)
    assert reopened.info().fusion == method
    found = reopened.identify(probes(population(PEOPLE, 0), 100), top=1)
    assert np.mean([one.candidates[0].subject == f"p{n}" for n, one in enumerate(found)]) >= 0.8
    strangers = reopened.identify(probes(population(100, 50), 200), top=PEOPLE)
    scores = np.array([candidate.score for one in strangers for candidate in one.candidates])
    assert 0.001 < np.mean(scores >= 2) <= 0.02


def test_a_claim_scores_as_its_search_does(enrolled):
    probe = probes(population(PEOPLE, 0), 100)[3]
    before = enrolled.verify(probe, "p3").score
    enrolled.enroll({}, method="min", normalize="tanh")
    claim = enrolled.verify(probe, "p3")
    assert claim.score != before
    assert claim.score == pytest.approx(enrolled.identify(probe).score)
    alone = enrolled.verify({"vector": probe["vector"]}, "p3", require="any")
    assert alone.score == claim.traits["vector"].score
    enrolled.enroll({}, method="llr")
    assert enrolled.verify(probe, "p3").score == before


def test_the_default_serves_until_people_have_samples_to_spare(vectors, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll(enrolment(1), method="logistic")
    assert gallery.info().fusion == "llr, until logistic can be trained"
    gallery.enroll(enrolment(2))
    assert gallery.info().fusion == "logistic"
    gallery.remove(*(f"p{n}" for n in range(PEOPLE - 6)))
    assert gallery.info().fusion == "llr, until logistic can be trained"
    assert gallery.check() == []


@pytest.mark.parametrize("options", [{"method": "best"}, {"normalize": "tanh"}])
def test_a_wrong_choice_creates_nothing(vectors, tmp_path, options):
    with pytest.raises(InputError, match="fusion method"):
        Gallery(tmp_path / "g").enroll(enrolment(1), **options)
    assert not (tmp_path / "g").exists()
