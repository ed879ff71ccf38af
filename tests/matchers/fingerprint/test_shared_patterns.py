"""Strangers whose pictures share a form, a sensor or a small size must not match for that."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from multibio.datasets.images import read_image
from multibio.pipeline import verify
from scripts.benchmarks.fingerprint_conditions import labelled, search, tiny_prints
from scripts.conditions.fingerprint import as_file
from scripts.conditions.print_patterns import FAMILIES, UNSEEN_FAMILIES, shared
from scripts.harness.decisions import Decisions, decide

RATE = 0.001  # the default


def decided(family, sets, impressions=2):
    each = [
        decide(labelled(name, shared(family, seed), impressions), "fingerprint", verified=2)
        for seed, name in enumerate(sets, 200)
    ]
    return sum(each, Decisions())


@pytest.mark.parametrize("family", ["text", "scratches"])
def test_strangers_on_one_form_or_sensor_keep_the_rate(data, family):
    found = decided(family, ["fvc2002-db2", "fvc2004-db3"])
    assert found.false_match_rate <= 3 * RATE
    assert found.true_match_rate >= 0.8


@pytest.mark.parametrize("family", ["barcode", *UNSEEN_FAMILIES])
def test_patterns_that_pass_for_ridges_or_were_never_seen(data, family):
    found = decided(family, ["fvc2000-db4"])
    assert found.false_match_rate <= 10 * RATE
    assert found.true_matches


@pytest.mark.parametrize(
    ("name", "seed"), [("fvc2000-db4", 100), ("fvc2000-db3", 302), ("fvc2000-db2", 332), ("fvc2004-db1", 307)]
)
def test_an_emblem_neither_passes_for_a_finger_nor_hides_one(data, name, seed):
    """The survey takes each of these emblems for ridges."""
    found = decide(labelled(name, shared("emblem", seed), 2), "fingerprint", verified=2)
    assert found.false_match_rate <= 3 * RATE
    assert found.true_match_rate >= 0.8
    assert not found.refused


def test_strong_latent_marks_keep_the_rate(data):
    """Under each of these marks, some strangers' ridges hardly cross."""
    patterns = [("fvc2000-db4", 101), ("fvc2004-db1", 307), ("fvc2004-db1", 327)]
    each = [decide(labelled(name, shared("residue", seed), 3), "fingerprint") for name, seed in patterns]
    assert sum(each, Decisions()).false_match_rate <= 10 * RATE


@pytest.mark.parametrize("family", ["emblem", "residue"])
def test_a_marked_print_matches_a_copy_that_was_cropped_and_saved_as_jpeg(data, family):
    for one in labelled("fvc2000-db4", shared(family, 100), 1):
        picture = Image.open(BytesIO(one.source))
        picture.crop((0, 0, picture.width - 7, picture.height - 13)).save(
            copy := BytesIO(), "JPEG", quality=60
        )
        assert verify(one.source, copy.getvalue(), "fingerprint")


def test_tiny_prints_keep_the_rate(data):
    found = decide(tiny_prints("left-index"), "fingerprint", verified=3)
    assert found.false_match_rate <= 2 * RATE
    assert not found.refused


def test_a_search_beside_text_names_no_stranger(data):
    prints = labelled("fvc2002-db2", shared("text", 202), 2)
    strangers_named, _, named, enrolled = search(prints[:10:2], prints[1:10:2] + prints[10:])
    assert strangers_named == 0
    assert named >= 0.8 * enrolled


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", ["text", "rules", "border", "barcode"])
def test_a_blank_form_is_no_print(family, seed):
    form = FAMILIES[family]((300, 300), np.random.default_rng(seed)).marked(np.full((300, 300), 245))
    result = verify(form.astype(np.uint8), form.astype(np.uint8), "fingerprint")
    assert result.decision == "error"


@pytest.mark.parametrize("family", ["text", "scratches", "residue"])
def test_a_marked_print_matches_its_own_finger_alone(synthetic, family):
    change = shared(family, 0)
    (one, again), (other,) = (
        [as_file(change(sample)) for sample in synthetic("fingerprint", person, count)]
        for person, count in ((0, 2), (1, 1))
    )
    assert verify(one, again, "fingerprint")
    assert verify(one, other, "fingerprint").decision == "no-match"


def test_a_strong_latent_mark_counts_for_nothing(synthetic):
    """It is so dark and so near that it joins each print's template. The fingers themselves still cross."""
    mark, *fingers = (pixels_of(synthetic("fingerprint", person, 1)[0]) for person in range(2, 7))
    pictures = [np.hstack([finger[:, :200], mark[:, 130:]]) for finger in fingers]
    for other in pictures[1:]:
        assert verify(pictures[0], other, "fingerprint").decision == "no-match"
    assert verify(pictures[0], pictures[0] // 2 + 100, "fingerprint")


def pixels_of(sample):
    return read_image(sample, "L").pixels
