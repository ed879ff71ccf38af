"""Soft traits through a gallery's own verbs, on synthetic vectors with synthetic soft traits."""

import shutil

import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.fusion.soft.model import FORMS
from multibio.pipeline import Gallery
from scripts.synthetic import vectors as synthetic_vectors
from scripts.synthetic.vectors import captures, identities

PEOPLE = 50
NAMES = [f"p{number}" for number in range(PEOPLE)]
FACES = identities(PEOPLE)


def traits(count, seed):
    rng = np.random.default_rng(seed)
    return [
        {"height": rng.normal(165, 15), "eyes": rng.choice(["brown", "blue", "green"])} for _ in range(count)
    ]


def measured(values, seed):
    errors = np.random.default_rng(seed).normal(2, 5, len(values))
    return [one | {"height": one["height"] + error} for one, error in zip(values, errors, strict=True)]


TRUTH = traits(PEOPLE, 0)


def enroll(gallery, numbers=range(PEOPLE), **others):
    again = measured(TRUTH, 1)
    soft = {NAMES[n]: [TRUTH[n] | others.get(NAMES[n], {}), again[n]] for n in numbers}
    samples = [captures(FACES, seed) for seed in (1, 2)]
    gallery.enroll({NAMES[n]: [some[n] for some in samples] for n in numbers}, "vector", soft=soft)
    return gallery


@pytest.fixture(scope="module")
def _original(tmp_path_factory):
    synthetic_vectors.install()
    return enroll(Gallery(tmp_path_factory.mktemp("soft") / "g"), p3={"tattoo": "kingfisher"}).path


@pytest.fixture
def people(_original, vectors, tmp_path):
    return Gallery(shutil.copy(_original, tmp_path / "people.gallery"))


def gain(gallery, number, **options):
    return gallery.verify(captures(FACES, 3)[number], NAMES[number], soft=TRUTH[number], **options).soft


def test_the_gain_is_reported_and_is_all_that_changes(people):
    probe = captures(FACES, 3)[0]
    plain, claimed = people.verify(probe, "p0"), people.verify(probe, "p0", soft=TRUTH[0])
    assert plain.soft is None
    assert 0 < gain(people, 0, soft_form="weighted") < claimed.soft <= 1
    assert claimed.score == pytest.approx(plain.score + claimed.soft)
    assert claimed.traits == plain.traits
    assert people.identify(probe, soft=TRUTH[0]).score == pytest.approx(claimed.score)


@pytest.mark.parametrize("form", FORMS)
def test_soft_traits_alone_never_make_a_match(people, form):
    """Strangers who know the claimed person's every value, even at a lax rate."""
    strangers, tried = identities(PEOPLE, seed=7), 0
    for stranger, name, values in zip(strangers, NAMES, TRUTH, strict=True):
        if people.verify(stranger, name).score < 1:
            tried += 1
            assert not people.verify(stranger, name, fmr=0.1, soft=values, soft_form=form)
    assert tried > PEOPLE / 2
    assert people.verify(np.zeros(128), "p0", soft=TRUTH[0], soft_form=form).decision == "error"
    assert people.identify(np.zeros(128), soft=TRUTH[0], soft_form=form).decision == "error"


@pytest.mark.parametrize("form", FORMS)
def test_the_requested_rates_still_hold(people, form):
    strangers = [*identities(400, seed=8)]
    found = people.identify(strangers, top=PEOPLE, fpir=0.05, soft=traits(400, 9), soft_form=form)
    scores = np.array([candidate.score for one in found for candidate in one.candidates])
    assert len(scores) == 400 * PEOPLE
    for fmr in (0.01, 0.001):
        assert np.mean(scores >= -np.log10(fmr)) <= 1.5 * fmr
    assert np.mean([*map(bool, found)]) <= 1.5 * 0.05


@pytest.mark.parametrize("form", FORMS)
def test_more_weak_probes_find_their_person(people, form):
    probes = [probe for seed in range(4, 8) for probe in captures(FACES, seed, noise=4)]
    soft = measured(TRUTH * 4, 2)

    def first(**options):
        found = people.identify(probes, top=1, **options)
        return np.mean(
            [one.candidates[0].subject == name for one, name in zip(found, NAMES * 4, strict=True)]
        )

    assert first(soft=soft, soft_form=form) > first() + 0.05


def test_wrong_values_do_not_overturn_a_strong_match(people):
    result = people.verify(captures(FACES, 3)[0], "p0", soft={"height": 90, "eyes": "red"})
    assert result
    assert -2 <= result.soft < -1


def test_remove_erases_the_values_and_the_name_does_not_bring_them_back(people):
    assert b"kingfisher" in people.path.read_bytes()
    people.remove("p3")
    assert not any(b"kingfisher" in file.read_bytes() for file in people.path.parent.iterdir())
    people.enroll({"p3": FACES[3]}, "vector")
    assert gain(people, 3) == 0


def test_new_values_replace_the_old_without_a_new_sample(people):
    report = people.enroll(
        {"p3": captures(FACES, 1)[3]}, "vector", soft={"p3": {"tattoo": "anchor"}, "p99": TRUTH[0]}
    )
    assert [skipped.name for skipped in report.skipped] == ["p99"]
    assert b"kingfisher" not in people.path.read_bytes()
    assert gain(people, 3) > 0


def test_an_encrypted_gallery_hides_the_values_and_their_names(people, tmp_path):
    enroll(Gallery(tmp_path / "sealed", key="a passphrase"), p3={"tattoo": "kingfisher"})
    assert not any(
        word in (tmp_path / "sealed").read_bytes() for word in (b"kingfisher", b"tattoo", b"height")
    )
    assert gain(Gallery(tmp_path / "sealed", key="a passphrase"), 3) == pytest.approx(gain(people, 3))


def test_merged_halves_give_what_one_gallery_gives(people, tmp_path):
    merged = enroll(Gallery(tmp_path / "first"), range(25))
    merged.merge(enroll(Gallery(tmp_path / "second"), range(25, PEOPLE)))
    assert [gain(merged, n) for n in (0, 40)] == pytest.approx([gain(people, n) for n in (0, 40)])


def test_a_bad_table_or_a_dry_run_writes_nothing(people):
    before = people.path.read_bytes()
    with pytest.raises(InputError, match="height is given in numbers"):
        people.enroll({"new": identities(1, seed=5)[0]}, "vector", soft=b"subject,height\nnew,tall\n")
    people.enroll({"new": identities(1, seed=5)[0]}, "vector", soft={"p0": {"height": 199}}, dry_run=True)
    assert people.path.read_bytes() == before


def test_an_unknown_form_is_refused(people):
    with pytest.raises(InputError, match="likelihood, weighted"):
        gain(people, 0, soft_form="bayes")
