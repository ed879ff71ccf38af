import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets.modalities import clean_modality, clean_name, clean_unit, modality_named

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
