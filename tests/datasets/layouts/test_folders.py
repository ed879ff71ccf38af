import os
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError
from multibio.datasets.layouts.folders import LAYOUTS, read_files, read_people, read_probe, read_probes


def touch(root, names):
    for name in names.split() if isinstance(names, str) else names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def summary(groups):
    """Such as ``alice:face,voice bob:fingerprint/left-index``."""
    return " ".join(f"{name}:{traits(samples)}" for name, samples in groups.items())


def traits(samples):
    return ",".join(f"{sample.modality}/{sample.unit}".rstrip("/") for sample in samples)


@pytest.mark.parametrize(
    ("names", "modality", "expected"),
    [
        ("alice/1.jpg alice/2.JPG bob/1.dat", "face", "alice:face,face bob:face"),
        ("README s1/1.pgm s1/2.pgm s10/1.pgm s2/1.pgm", "face", "s1:face,face s2:face s10:face"),
        ("alice/Faces/1.jpg alice/speech/1.wav bob/finger/1.png", None, "alice:face,voice bob:fingerprint"),
        ("Faces/alice/1.jpg speech/alice/1.wav Faces/bob/1.jpg", None, "alice:face,voice bob:face"),
        (
            "face_images/alice.jpg finger/alice_1.tif finger/bob_1.tif",
            None,
            "alice:face,fingerprint bob:fingerprint",
        ),
        ("alice/face_1.jpg alice/face2.jpg alice/alice_ear.jpg", None, "alice:ear,face,face"),
        ("alice/1.wav bob/1.flac", None, "alice:voice bob:voice"),
        ("alice.jpg bob.jpg agent_47.jpg", "face", "agent_47:face alice:face bob:face"),
        ("p01.jpg p02.jpg", "face", "p01:face p02:face"),
        ("alice_face.jpg alice_voice.wav bob_face.jpg", None, "alice:face,voice bob:face"),
        ("101_1.tif 101_2.tif 102_1.tif", "finger", "101:fingerprint,fingerprint 102:fingerprint"),
        ("101_5.tif 101_6.tif", "fingerprint", "101:fingerprint,fingerprint"),
        ("person-01_1.jpg person-01_2.jpg person-02_1.jpg", "face", "person-01:face,face person-02:face"),
        ("alice/session1/1.jpg alice/2024-05-01/1.jpg", "face", "alice:face,face"),
        ("20190112/1.jpg 20190112/2.jpg", "face", "20190112:face,face"),
        ("a/smile_1.jpg a/smile_2.jpg a/IMG_1.jpg a/IMG_2.jpg", "face", "a:face,face,face,face"),
        # One trait of several
        ("alice/face/1.jpg alice/ear/1.jpg bob/ear/1.jpg", "face", "alice:face"),
        ("face/alice/1.jpg ear/member_001.jpg ear/member_002.jpg", "face", "alice:face"),
        ("alice/face_1.jpg alice/ear_1.jpg alice/1.wav", "face", "alice:face"),
        # A plug-in's trait
        ("alice/1.png", "iris", "alice:iris"),
        ("alice/iris/left_1.png alice/face/1.jpg", "iris", "alice:iris/left"),
        ("iris/alice/1.png face/alice/1.jpg", "iris", "alice:iris"),
        # People whose names are also labels
        (
            "Hand/1.jpg Little/Little_1.jpg a/1.jpg b/1.jpg c/1.jpg",
            "face",
            "a:face b:face c:face Hand:face Little:face",
        ),
        ("Ann_Little/Ann_Little_1.png", "fingerprint", "Ann_Little:fingerprint"),
        ("Ann_Hand/Ann_Hand_1.png", "face", "Ann_Hand:face"),
        ("Ann_Little.png", "fingerprint", "Ann_Little:fingerprint"),
        ("Hand.jpg alice.jpg bob.jpg", "face", "alice:face bob:face Hand:face"),
        ("Hand/face/1.jpg alice/face/1.jpg", None, "alice:face Hand:face"),
        # Units
        ("alice/fingerprint/left-index_1.png", None, "alice:fingerprint/left-index"),
        ("alice/fingerprint/Right_Thumb/1.png", None, "alice:fingerprint/right-thumb"),
        ("alice/left_hand/index_finger.png", None, "alice:fingerprint/left-index"),
        ("alice/R_thumb2.png alice/IMG_1.png", "fingerprint", "alice:fingerprint,fingerprint/right-thumb"),
        ("7_LeftIndex.bmp 7_RightRing.bmp", None, "7:fingerprint/left-index,fingerprint/right-ring"),
        ("alice/ear/left_1.jpg alice/face/left_1.jpg", None, "alice:ear/left,face"),
    ],
)
def test_a_clear_layout_needs_no_option(tmp_path, names, modality, expected):
    collection = read_people(touch(tmp_path, names), modality)
    assert (summary(collection.people), collection.skipped) == (expected, [])
    assert collection.layout in LAYOUTS


@pytest.mark.parametrize(
    ("names", "readings"),
    [
        ("member_001.jpg member_002.jpg", {"flat": "member_001 member_002", "numbered": "member"}),
        ("staff_1.jpg staff_2.jpg guest_1.jpg", {"flat": "guest_1 staff_1 staff_2"}),
        ("eng_001.jpg eng_002.jpg hr_001.jpg", {"numbered": "eng hr"}),
        ("2023_01.jpg 2023_02.jpg 2024_01.jpg", {"flat": "2023_01 2023_02 2024_01"}),
        ("IMG_1.jpg IMG_2.jpg", {"flat": "IMG_1 IMG_2"}),
        ("alice.jpg alice_2.jpg bob.jpg", {"numbered": "alice bob"}),
        ("alice1.jpg alice2.jpg bob1.jpg", {"numbered": "alice bob"}),
        ("train/a/1.jpg test/a/1.jpg test/b/1.jpg", {"session": "a b", "group": "test/a test/b train/a"}),
        ("orl/s1/1.pgm orl/s2/1.pgm", {"session": "s1 s2", "person": "orl"}),
        ("face/lfw/a/1.jpg face/lfw/b/1.jpg", {"session": "a b"}),
        ("x/face/a/1.jpg x/face/b/1.jpg", {"session": "a b"}),
        ("x/101_1.tif x/101_2.tif x/102_1.tif x/102_2.tif", {"numbered": "x/101 x/102"}),
        ("DB1_B/101_1.tif DB1_B/102_1.tif DB2_B/101_1.tif", {"numbered": "DB1_B/101 DB1_B/102 DB2_B/101"}),
        ("photos/alice.jpg photos/bob.jpg", {"flat": "photos/alice photos/bob"}),
        ("face/alice.jpg face/bob.jpg old/alice.jpg", {"trait": "alice bob", "person": "face old"}),
        ("alice.jpg bob.jpg old/carol.jpg", {"flat": "alice bob old/carol", "person": "old"}),
        ("face/1.jpg face/2.jpg", {"one": "root", "flat": "1 2"}),
    ],
)
def test_an_ambiguous_layout_names_choices_that_work(tmp_path, names, readings):
    root = touch(tmp_path / "root", names)
    with pytest.raises(InputError) as error:
        read_people(root, "face")
    for layout, people in readings.items():
        assert f"--layout {layout}:" in str(error.value)
        assert " ".join(read_people(root, "face", layout).people) == people


def test_samples_have_relative_names_in_natural_order(tmp_path):
    collection = read_people(str(touch(tmp_path, "alice/face/10.jpg alice/face/2.jpg alice/face/1.jpg")))
    samples = collection.people["alice"]
    assert [sample.name for sample in samples] == [f"alice/face/{n}.jpg" for n in (1, 2, 10)]
    assert all(sample.source == tmp_path / sample.name for sample in samples)
    assert collection.description == "alice/face/1.jpg: a folder for each person, then for each trait"


def test_names_in_any_script_and_unicode_form_are_one_person(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Zoë Å")
    touch(tmp_path, ["face/Zoë Å/1.jpg", f"voice/{decomposed}/1.wav", "face/李 明/照片 ٢.jpg"])
    assert summary(read_people(tmp_path).people) == "Zoë Å:face,voice 李 明:face"


def test_litter_notes_empty_folders_and_loops_pass_in_silence(tmp_path):
    touch(tmp_path, "alice/1.jpg .DS_Store alice/._1.jpg alice/Thumbs.db desktop.ini __MACOSX/alice/1.jpg")
    touch(tmp_path, "README.txt alice/notes.txt .git/objects/1")
    (tmp_path / "empty").mkdir()
    (tmp_path / "alice/loop").symlink_to(tmp_path)
    (tmp_path / "up").symlink_to("..")
    collection = read_people(tmp_path, "face")
    assert (summary(collection.people), collection.skipped) == ("alice:face", [])


def test_links_to_elsewhere_are_followed(tmp_path):
    touch(tmp_path, "store/7/1.jpg people/bob/1.jpg")
    (tmp_path / "people/alice").symlink_to(tmp_path / "store/7")
    assert summary(read_people(tmp_path / "people", "face").people) == "alice:face bob:face"


def test_whatever_else_is_not_used_is_named_with_its_cause(tmp_path):
    touch(tmp_path, "a/face/1.jpg b/face/1.jpg a/iris/1.png b/iris/1.png a/2.jpg a/face/.3.jpg loose.jpg")
    (tmp_path / "a/face/broken.jpg").symlink_to("nowhere")
    (tmp_path / "a/face/self.jpg").symlink_to("self.jpg")
    (tmp_path / "0-latest").symlink_to("b")
    os.mkfifo(tmp_path / "a/face/pipe.jpg")
    collection = read_people(tmp_path)
    causes = dict(collection.skipped)
    assert summary(collection.people) == "a:face b:face"
    assert len(causes) == 9
    assert "--modality" in causes["a/2.jpg"]
    assert "missing" in causes["a/face/broken.jpg"]


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ("alice/1.jpg", {}, "--modality"),
        ("README", {"modality": "face"}, "no samples"),
        ("alice/ear/1.jpg", {"modality": "face"}, "no face samples"),
        ("alice/1.jpg", {"layout": "tree"}, "choose from person"),
        ("alice.jpg", {"modality": "face", "layout": "person"}, "not in a person's folder"),
    ],
)
def test_a_folder_that_gives_nothing_says_why(tmp_path, names, options, message):
    with pytest.raises(InputError, match=message):
        read_people(touch(tmp_path, names), **options)


@pytest.mark.parametrize("read", [read_people, read_files, read_probe, read_probes])
def test_a_missing_path_is_named(tmp_path, read):
    with pytest.raises(InputError, match="absent: no such file"):
        read(tmp_path / "absent")


PARTS = st.sampled_from(
    ["a", "b", "face", "Hand", "left", "101_1", "101_2", "train", "1", " ", "day1", "x_ear"]
)


@given(
    st.lists(st.lists(PARTS, min_size=1, max_size=4), min_size=1, max_size=6),
    st.sampled_from([None, *LAYOUTS]),
)
def test_no_file_is_lost_or_used_twice(paths, layout):
    names = {"/".join(parts) + ".jpg" for parts in paths}
    with tempfile.TemporaryDirectory() as root:
        try:
            collection = read_people(touch(Path(root), names), layout=layout)
        except InputError:
            return
    used = [sample.name for samples in collection.people.values() for sample in samples]
    assert sorted(used + [name for name, _ in collection.skipped]) == sorted(names)
    assert all(collection.people)


def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path):
    touch(tmp_path, ["x/1.png", unicodedata.normalize("NFD", "x/é.jpg")])
    manifest = tmp_path / "people.csv"
    manifest.write_bytes(
        "\ufeffStaff, May;;;\r\n;;;\r\nPath;Subject;MODALITY;Unit\r\nx\\1.png;007;Finger;Left Index\r\n"
        "x/é.jpg;007;Faces;\r\n;;;\r\nx/gone.jpg;7;face\r\nx/1.png;;face\r\nx/1.png;8;iris\r\n".encode()
    )
    collection = read_people(manifest)
    assert summary(collection.people) == "007:fingerprint/left-index,face 8:iris"
    assert collection.skipped == [
        ("x/gone.jpg", "no such file (line 7 of people.csv)"),
        ("x/1.png", "line 8 of people.csv has no subject"),
    ]
    assert summary(read_people(manifest, "face").people) == "007:face"


def test_a_manifest_without_a_column_says_which(tmp_path):
    manifest = touch(tmp_path, "1.jpg") / "people.csv"
    manifest.write_text("subject,path\nalice,1.jpg\n")
    assert summary(read_people(manifest, "face").people) == "alice:face"
    with pytest.raises(InputError, match="--modality"):
        read_people(manifest)
    manifest.write_text("subject,modality\nalice,face\n")
    with pytest.raises(InputError, match="no column 'path'"):
        read_people(manifest)


@pytest.mark.parametrize(
    ("names", "target", "modality", "expected"),
    [
        ("member_001.jpg member_002.jpg x/y/z.jpg", "", "face", "face,face,face"),
        ("a/face/1.jpg a/ear/1.jpg b/ear_1.jpg", "", "face", "face"),
        ("ear/a/1.jpg face/a/1.jpg", "", "face", "face"),
        ("Hand/1.jpg a/1.jpg b/1.jpg", "", "face", "face,face,face"),
        ("a/1.wav a/face.jpg a/left-thumb.png", "", None, "voice,face,fingerprint/left-thumb"),
        ("Faces/a/1.jpg", "Faces", None, "face"),
        ("a/face/1.jpg", "a/face/1.jpg", None, "face"),
        ("1.wsq", "1.wsq", None, "fingerprint"),
        ("left-index/1.png", "left-index/1.png", "fingerprint", "fingerprint/left-index"),
        ("Little/1.png", "Little/1.png", "fingerprint", "fingerprint"),
        ("ear.wav", "ear.wav", "face", "face"),
    ],
)
def test_files_have_their_trait_and_unit(tmp_path, names, target, modality, expected):
    assert traits(read_files(touch(tmp_path, names) / target, modality)) == expected


def test_a_file_of_unknown_trait_asks_for_it_or_is_named(tmp_path):
    touch(tmp_path, "1.jpg 2.wav")
    with pytest.raises(InputError, match="--modality"):
        read_files(tmp_path / "1.jpg")
    skipped = {}
    assert traits(read_files(tmp_path, on_skip=skipped.__setitem__)) == "voice"
    assert list(skipped) == ["1.jpg"]


def test_a_probe_has_all_its_traits_and_one_person(tmp_path):
    touch(tmp_path, "a/face/1.jpg a/face_1.jpg a/face.jpg a/fingerprint/left-index_1.png b/face.jpg")
    assert traits(read_probe(tmp_path / "a")) == "face,face,face,fingerprint/left-index"
    with pytest.raises(InputError, match="several people"):
        read_probe(tmp_path)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("p10/face.jpg p2/face/1.jpg p2/voice_1.wav", "p2:face,voice p10:face"),
        ("face/a/1.jpg face/b/1.jpg voice/a/1.wav", "a:face,voice b:face"),
        ("face/1.jpg face/2.jpg voice/me.wav", "root:face,face,voice"),
        ("face_1.jpg face_2.jpg voice.wav", "root:face,face,voice"),
        ("face/a.jpg face/b.jpg voice/a.wav", "a:face,voice b:face"),
        ("a_face.jpg b_voice.wav", "a:face b:voice"),
        ("1.wav 2.wav", "1.wav:voice 2.wav:voice"),
        ("monday/a/face.jpg monday/b/face.jpg", "monday/a:face monday/b:face"),
    ],
)
def test_probes_are_grouped_without_merging_strangers(tmp_path, names, expected):
    assert summary(read_probes(touch(tmp_path / "root", names))) == expected


@pytest.mark.parametrize("modality", ["face", "fingerprint", "hand", "ear", "voice", "signature"])
def test_every_public_set_reads_without_options(data, modality):
    for folder in filter(Path.is_dir, (data / modality).iterdir()):
        collection = read_people(folder, modality)
        assert set(collection.people) == {path.name for path in folder.iterdir() if path.is_dir()}
        assert not collection.skipped


def test_an_empty_path_is_not_the_current_folder():
    with pytest.raises(InputError, match="an empty path"):
        read_people("", "face")


def manifest_with(tmp_path, column, rows):
    """``rows`` is such as ``ann:1 bo:2``: each row's name, and its value in the column."""
    cells = [row.split(":") for row in rows.split()]
    touch(tmp_path, [f"{number}.jpg" for number in range(len(cells))])
    lines = [f"{value},{name},face,{number}.jpg" for number, (name, value) in enumerate(cells)]
    (tmp_path / "people.csv").write_text("\n".join([f"{column},name,modality,path", *lines]))
    return tmp_path / "people.csv"


@pytest.mark.parametrize(
    ("column", "rows"),
    [
        ("employee_id", "john:1 john:2"),
        ("EmployeeID", "john:1 john:1 john:2 ann:3"),
        ("Staff No.", "john:1 john:2 ann:3 ann:4"),
        ("passport", "john:X1 john:X2"),
        ("date of birth", "john:1990-01-01 john:1985-02-02"),
        ("e-mail", "john:j@a john:j@b ann:a@a"),
        ("Personalnummer", "john:1 john:2 ann:3 ann:3 bo:4 bo:4"),
    ],
)
def test_namesakes_in_a_manifest_are_a_question(column, rows, tmp_path):
    manifest = manifest_with(tmp_path, column, rows)
    with pytest.raises(InputError, match=f"is john one person or several\\? The rows differ in {column}"):
        read_people(manifest)
    assert len(read_people(manifest, layout="person").people["john"]) == rows.count("john")


@pytest.mark.parametrize(
    ("column", "rows"),
    [
        ("employee_id", "john:1 john:1 john: ann:2"),
        ("sample_id", "john:1 john:2"),
        ("no", "john:1 john:2 ann:3 ann:4 bo:5 bo:6"),
        ("site", "john:north john:south ann:north ann:north bo:south bo:south"),
        ("date", "john:2020 john:2021"),
    ],
)
def test_columns_that_describe_samples_raise_no_question(column, rows, tmp_path):
    assert len(read_people(manifest_with(tmp_path, column, rows)).people["john"]) == rows.count("john")
