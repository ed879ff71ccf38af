import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.datasets.tables.soft import read_classes, read_probes, read_subjects

EXPECTED = {
    "007": [{"height": 172.5, "eye_colour": "brown"}, {"height": 170.0}],
    "bob": [{"eye_colour": "none"}],
}


@pytest.mark.parametrize(
    "given",
    [
        b"subject,height,eye_colour\n007,172.5,brown\nbob,,none\n007,170,reject\n",
        "\ufeffStaff\nName;Height;Eye Colour\r\n007;172,5; BROWN\r\n\r\nbob;NA;None\r\n007;170;\r\n".encode(),
        b"subject,path,height,eye-colour\n007,a.jpg,172.5,Brown.\n007,b.jpg,170,?\nbob,c.jpg,-,none\n",
        {
            "007": [
                {"Height": np.float32(172.5), "eye colour": "Ｂｒｏｗｎ"},
                {"height": 170, "eye_colour": None},
            ],
            "bob": {"height": float("nan"), "eye_colour": "none"},
        },
    ],
)
def test_every_way_of_writing_gives_the_same_values(given):
    assert read_subjects(given) == EXPECTED


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (b"subject,height\na,170\nb,tall\n", "line 3: 'tall' in column height is not a number"),
        (b"subject,height\na,170 cm\nb,180 cm\n", "line 2: '170 cm' in column height has a unit"),
        (b"subject,height\na,inf\n", "too large"),
        (b"subject,height\n,170\n", "line 2: column subject is empty"),
        (b"who,height\na,170\n", "no column 'subject'"),
        (b"subject\na\n", "1 to 64 traits"),
        ({"a": {"height": 170}, "b": {"height": "tall"}}, "given in numbers"),
        ({"a": {"height": "170"}}, "give a number"),
        ({"a": {"height": [170]}}, "finite number or a word"),
        ({"height": 170}, "a mapping"),
        (170, "not a"),
    ],
)
def test_doubtful_values_are_refused_with_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        read_subjects(given)


@pytest.mark.parametrize("name", ["a/x.jpg", "a\\x.jpg", "./a/x.jpg", "probes/a/x.jpg", "x.jpg", "x"])
def test_a_row_finds_its_probe(name):
    table = f"probe,age\n{name},30\nb/y.jpg,40\n".encode()
    assert read_probes(table, ["a/x.jpg", "b/y.jpg"]) == {"a/x.jpg": {"age": 30}, "b/y.jpg": {"age": 40}}


@pytest.mark.parametrize("probe", ["a", "probes/a"])
def test_a_row_for_a_file_finds_the_probe_that_is_its_folder(probe):
    table = b"probe,age\na/face/1.jpg,30\nb/face/1.jpg,40\n"
    assert read_probes(table, [probe, "b.jpg"]) == {probe: {"age": 30}}


@pytest.mark.parametrize("given", [b"age\n30\n", b"subject,age\na,30\n", {"age": 30}, [{"age": 30}]])
def test_a_lone_probe_needs_no_name(given):
    assert read_probes(given, ["x.jpg"]) == {"x.jpg": {"age": 30}}


def test_probes_without_values_are_counted(caplog):
    assert read_probes({"a": {"age": 30}}, ["a", "b", "c"]) == {"a": {"age": 30}}
    assert "2, such as b" in caplog.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (b"probe,age\n1.jpg,30\n", "could be those of a/1.jpg or of b/1.jpg"),
        (b"probe,age\na/1.jpg,30\na/1.jpg,31\n", "two values"),
        (b"probe,age\nc/1.jpg,30\n", "none of the probes"),
        (b"age\n30\n", "no column 'probe'"),
        ({"age": 30}, "by probe"),
        ([{"age": 30}], "1 sets of soft traits for 2 probes"),
    ],
)
def test_values_never_go_to_a_guessed_probe(given, message):
    with pytest.raises(InputError, match=message):
        read_probes(given, ["a/1.jpg", "b/1.jpg"])


def test_labels_are_one_word_for_each_person_who_has_any():
    assert read_classes(b"subject,Beard\na,full\na,Full\nb,\nc,none\n", "beard") == {"a": "full", "c": "none"}
    for table in (b"subject,beard\na,full\na,none\n", b"subject,beard\na,1\n", b"subject,hair\na,red\n"):
        with pytest.raises(InputError, match="beard"):
            read_classes(table, "beard")
