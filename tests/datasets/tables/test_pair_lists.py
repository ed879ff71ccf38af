"""Lists of pairs and of samples, as they are published and as spreadsheets save them."""

import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.datasets.layouts.finding import Finder
from multibio.datasets.layouts.owners import owners_among, owners_by_labels
from multibio.datasets.tables.pairs import read_pairs
from multibio.datasets.tables.rosters import read_roster

ANN_1, ANN_2, BOB = "Ann_Lee/Ann_Lee_0001.jpg", "Ann_Lee/Ann_Lee_0012.jpg", "Bob/Bob_0003.jpg"
LFW_ROWS = "Ann_Lee\t1\t12\nAnn_Lee\t1\tBob\t3\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="list.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def rows(pairs):
    labels = [None] * len(pairs) if pairs.genuine is None else pairs.genuine.tolist()
    return [*zip(*pairs.sides.each().tolist(), labels, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        "1\n" + LFW_ROWS,
        "1\t1\n" + LFW_ROWS,
        "\ufeff1\r\n" + LFW_ROWS.replace("\t", "  ").replace("\n", "\r\n") + "\r\n",
        "1,,,\nAnn_Lee,1,12,\nAnn_Lee,1,Bob,3",
        "name,imagenum1,imagenum2,\nAnn_Lee,1,12,\nAnn_Lee,1,Bob,3\n",
        LFW_ROWS,
    ],
)
def test_lfw(saved, text):
    pairs = read_pairs(saved(text))
    assert rows(pairs) == [(ANN_1, ANN_2, True), (ANN_1, BOB, False)]
    assert (pairs.modality, pairs.folds) == ("face", None)


def test_the_folds_of_lfw_are_runs_of_its_rows(saved):
    assert read_pairs(saved("3\t1\n" + 3 * LFW_ROWS)).folds.tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(
    "text",
    [
        "1 007 x/2.wav\n0 007 y/1.wav\n",
        "007 x/2.wav target\n007 y/1.wav nontarget\n",
        "007\tx/2.wav\ttgt\n007\ty/1.wav\timp",
        "007 x/2.wav 1\n007 y/1.wav 0\n",
        "007 x/2.wav target hard\n007 y/1.wav nontarget easy\n",
        "a,b,genuine\n007,x/2.wav,1\n007,y/1.wav,0\n",
        "b,note,a,genuine\nx/2.wav,,007,1\ny/1.wav,odd,007,0\n",
        '\ufeffOur trials;;\r\n\r\nFile 1;File 2;Same\r\n"007";x/2.wav;TRUE\r\n;;\r\n007;y/1.wav;FALSE\r\n',
        ",img1,img2,label\n0,007,x/2.wav,1.0\n1,007,y/1.wav,0.0\n",
        "a,b,masked,Same Person\n007,x/2.wav,0,1.000e+00\n007,y/1.wav,1,0E+00\n",
        "known,questioned,truth\n007,x/2.wav,yes\n007,y/1.wav,no\n",
        "modelid\tsegmentid\tside\ttargettype\n007\tx/2.wav\ta\ttarget\n007\ty/1.wav\ta\tnontarget\n",
    ],
)
def test_trials(saved, text):
    assert rows(read_pairs(saved(text))) == [("007", "x/2.wav", True), ("007", "y/1.wav", False)]


@pytest.mark.parametrize(
    "text", ["x.wav y.wav\n", "a,b\nx.wav,y.wav\n", "x.wav,y.wav", "a,b,same_gender\nx.wav,y.wav,1"]
)
def test_labels_are_optional(saved, text):
    assert rows(read_pairs(saved(text))) == [("x.wav", "y.wav", None)]


def test_numbers_as_ids_are_not_taken_for_lfw(saved):
    assert rows(read_pairs(saved("ann 31 1\nbob 32 0\n"))) == [("ann", "31", True), ("bob", "32", False)]
    assert rows(read_pairs(saved("1 11 12\n0 11 23\n"))) == [("11", "12", True), ("11", "23", False)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "has no pairs"),
        ("10\t300\n" + LFW_ROWS, "has 2 pairs, and its first line promises 6,000"),
        ("1\nAnn 1 2\nAnn 1 Bob\n", "line 3: LFW's pairs are"),
        ("1 x y\n0 x z\n0 y z\n2 x w\n", "line 4: '2' in column 1 is neither"),
        ("a,b\nx,y\nx,\n", "line 3: column b is empty"),
        ("x y 0.31\nx z 0.7\n", "is not a list of pairs"),
        ("x\ny\n", "is not a list of pairs"),
    ],
)
def test_a_bad_list_names_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"list.txt.*{cause}"):
        read_pairs(saved(text))


@pytest.mark.parametrize(
    "name",
    [
        "aac/id1/v-x_9/00001.m4a",
        "id1/v-x_9/00001.wav",
        "id1\\v-x_9\\00001",
        "id1-v-x_9-00001",
        "/data/vox/aac/id1/v-x_9/00001.wav",
        "renamed",
    ],
)
def test_a_file_is_found_however_it_is_listed(saved, tmp_path, name):
    meant = saved("", "vox/aac/id1/v-x_9/00001.m4a")
    saved("", "vox/jpg/id1/v-x_9/00001.jpg"), saved("", "vox/aac/id2/v-x_9/00001.m4a")
    saved(f"renamed {meant}\nid1-v-x_9-00001 ffmpeg -i {meant} -f wav - |\n", "wav.scp")
    assert Finder(tmp_path / "vox", "voice", tmp_path).find(name) == meant


def test_a_name_that_fits_two_files_is_an_error(saved, tmp_path):
    saved("", "ann/1.wav"), saved("", "bob/1.wav")
    assert Finder(tmp_path).find("cy/1.wav") is None
    with pytest.raises(InputError, match=r"could be ann/1\.wav or bob/1\.wav"):
        Finder(tmp_path).find("1.wav")


@pytest.mark.parametrize(
    "text",
    [
        "subject,path\nann,u1\nann,u2\nbob,u3\n",
        "File;Person\r\nu1;ann\r\nu2;ann\r\nu3;bob",
        "u1 ann\nu2 ann\nu3 bob\n",
        "ann u1\nann u2\nbob u3\n",
        "ann u1 u2\nbob u3\n",
    ],
)
def test_rosters(saved, text):
    found = read_roster(saved(text), {"u1", "u2", "u3"}.__contains__)
    assert found == [("u1", "ann"), ("u2", "ann"), ("u3", "bob")]


def test_a_roster_of_bare_paths_may_have_spaces(saved):
    assert read_roster(saved("Ann Lee/1.jpg\n"), {"Ann Lee/1.jpg"}.__contains__) == [("Ann Lee/1.jpg", "")]


@pytest.mark.parametrize(
    "names",
    [["w/ann/v/1", "w/ann/u/1", "w/bob/v/1"], ["ann-v-1", "ann-u-1", "bob-v-1"], ["ann_1", "ann_2", "bob_1"]],
)
def test_people_are_read_from_names_only_if_the_labels_agree(names):
    sides = np.array([[0, 0], [1, 2]])
    assert owners_by_labels(names, sides, np.array([True, False])) == ["ann", "ann", "bob"]
    assert owners_by_labels(["p", "q", "r"], sides, np.array([True, False])) is None


@pytest.mark.parametrize("form", ["{}", "{}.jpg", "{}_2.jpg", "{}/v/1.wav", "day2/{}/1.jpg", "{}-v-001"])
def test_probes_are_read_in_the_way_that_finds_enrolled_people(form):
    probes = [form.format(name) for name in ("ann", "zed")]
    assert owners_among(probes, {"ann", "bob"}) == ["ann", "zed"]
    assert owners_among(probes, {"bob"}) is None
