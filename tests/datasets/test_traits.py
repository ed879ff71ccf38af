import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets.layouts.folders import read_people
from multibio.datasets.names import clean_name
from multibio.datasets.traits import (
    SIDES,
    Trait,
    clean_modality,
    clean_unit,
    declare,
    modality_named,
    trait_of,
)

MODALITIES = ("face", "fingerprint", "hand", "ear", "voice", "signature")


@pytest.mark.parametrize(
    ("word", "modality"),
    [
        *zip(MODALITIES, MODALITIES, strict=True),
        ("Faces", "face"),
        ("finger", "fingerprint"),
        ("Finger Prints", "fingerprint"),
        ("SPEECH", "voice"),
        ("alice", None),
        ("Earl", None),
        ("", None),
    ],
)
def test_traits_go_by_the_names_that_people_write(word, modality):
    assert modality_named(word) == modality


def test_a_plug_ins_trait_is_kept():
    assert (clean_modality("Faces"), clean_modality("iris")) == ("face", "iris")


def test_a_name_has_one_form():
    assert clean_name(unicodedata.normalize("NFD", " Zoë\xa0한 ")) == "Zoë 한"


@pytest.mark.parametrize("text", ["Left Index", "left_index", "LeftIndex", "index-left", "L index finger"])
def test_a_unit_has_one_form(text):
    assert clean_unit(text) == "left-index"


def test_an_unknown_unit_stays_distinct():
    assert [clean_unit(text) for text in ("Finger 1", "finger_2", "", "Left Ear")] == [
        "finger-1",
        "finger-2",
        "",
        "left",
    ]


@given(st.text("LeftIndx rigRH_-1é"))
def test_cleaning_twice_changes_nothing(text):
    assert clean_unit(clean_unit(text)) == clean_unit(text)
    assert clean_name(clean_name(text)) == clean_name(text)


@pytest.mark.parametrize(
    ("modality", "unit", "real", "one"),
    [
        ("face", "1", "", True),
        ("face", "left", "", True),
        ("ear", "left", "left", True),
        ("ear", "", "", False),
        ("ear", "left-index", "", False),
        ("fingerprint", "left-index", "left-index", True),
        ("fingerprint", "left", "left", False),
        ("fingerprint", "left-right", "", False),
        ("fingerprint", "finger-1", "", False),
        ("undeclared", "upper", "upper", True),
    ],
)
def test_only_a_traits_own_units_are_real(modality, unit, real, one):
    assert (trait_of(modality).real_unit(unit), trait_of(modality).is_one_unit(unit)) == (real, one)


def test_a_declared_trait_is_read_from_folders_like_a_built_in_one(tmp_path):
    declare(Trait("retina", synonyms=["fundus"], suffixes=["oct"], units=SIDES))
    for name in ("ann/retina/left.png", "ann/face/1.jpg", "bo/Fundus_1.png", "bo/2.oct"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    people = read_people(tmp_path).people
    assert {name: [(s.modality, s.unit) for s in samples] for name, samples in people.items()} == {
        "ann": [("face", ""), ("retina", "left")],
        "bo": [("retina", ""), ("retina", "")],
    }
