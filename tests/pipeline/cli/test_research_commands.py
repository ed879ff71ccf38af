"""``evaluate``, ``fuse`` and ``virtual``, as a user types them."""

import csv
import json
import shutil

import numpy as np
import pytest

from multibio.fusion import METHODS
from multibio.fusion.rates import eer

TRAIN = "probe,reference,genuine,face,gap\na,a,1,10,1\na,b,0,0,5\nb,a,0,2,4\nb,b,1,8,2\n"


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def scores(saved):
    """Fifteen people, by a similarity and by a distance, each with its quality."""
    random, lines = np.random.default_rng(0), ["probe,reference,genuine,face,gap,face_quality,gap_quality"]
    for probe, reference in np.ndindex(30, 15):
        same = int(probe // 2 == reference)
        face, gap = random.normal([3 * same, 50 - 30 * same], [1, 10])
        lines.append(f"q{probe},r{reference},{same},{face:.3f},{gap:.1f},1,0.5")
    return saved("scores.csv", "\n".join(lines))


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def test_fuse_adds_the_methods_own_output_to_unlabelled_rows(cli, saved):
    test = saved("test.csv", 'gap,note,probe,face\n3,007,=1+1,5\n,"a, b",@x,-2.50\n,,y,\n')
    run = cli("fuse", saved("train.csv", TRAIN), test, "--method", "sum", "--normalize", "minmax")
    assert run.exit_code == 0
    assert run.stdout.splitlines() == [
        "gap,note,probe,face,score",
        "3,007,'=1+1,5,1.0",
        ',"a, b",\'@x,-2.50,-0.5',
        ",,y,,",
    ]
    assert "gap is read as a distance" in run.stderr
    assert "1 row had no score" in run.stderr


@pytest.mark.parametrize("method", METHODS)
def test_every_method_fuses_a_file(cli, scores, method):
    table = rows(cli("fuse", scores, scores, "--method", method).stdout)
    assert len(table) == 450
    assert eer(*([float(row["score"]) for row in table if row["genuine"] == c] for c in "10")) < 0.2


def test_fuse_does_not_learn_from_attacks(cli, saved):
    train = saved("train.csv", "genuine,probe_attack_type,face\n1,,10\n0,,0\n1,mask,1000\n")
    assert rows(cli("fuse", train, train, "--method", "sum").stdout)[0]["score"] == "1.0"


def test_fuse_takes_settings(cli, saved):
    train = saved("train.csv", TRAIN)
    options = [
        "--method",
        "weighted-sum",
        "--normalize",
        "none",
        "--distance",
        "none",
        "--param",
        "weights=3,1",
    ]
    assert [row["score"] for row in rows(cli("fuse", train, train, *options).stdout)][:2] == ["7.75", "1.25"]


@pytest.mark.parametrize(
    ("test", "options", "cause"),
    [
        ("face\n1\n", [], "has no column 'gap'"),
        ("face,gap\n1,2\n", ["--method", "borda"], "borda needs a column 'probe'"),
        (TRAIN, ["--method", "best-quality"], "face_quality"),
        (TRAIN, ["--method", "best"], "choose from llr"),
        (TRAIN, ["--param", "depth=2"], "llr has no setting 'depth'"),
        (TRAIN, ["--param", "k=x"], "a name and numbers"),
        (TRAIN, ["--method", "tree", "--param", "depth=-1"], "depth"),
        (TRAIN, ["--method", "knn", "--param", "neighbours=1,2"], "neighbours"),
        (TRAIN, ["--method", "person-threshold", "--param", "fmr=5"], "fmr"),
        (TRAIN, ["--distance", "ear"], "no scores called 'ear'"),
    ],
)
def test_fuse_names_what_is_wrong_and_writes_nothing(cli, saved, tmp_path, test, options, cause):
    run = cli("fuse", saved("train.csv", TRAIN), saved("test.csv", test), *options, "--out", tmp_path / "out")
    assert (run.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert cause in run.stderr
    assert "Traceback" not in run.stderr


def test_no_output_takes_the_place_of_a_gallery_or_an_input(cli, scores, gallery, folders, tmp_path):
    (link := tmp_path / "link.csv").symlink_to(scores)
    people = shutil.copytree(folders / "people", tmp_path / "people")
    sample = people / "p1/fingerprint/1.png"
    before = [path.read_bytes() for path in (scores, gallery.path, sample)]
    commands = [["fuse", scores, scores, "--out"], *(["evaluate", scores, o] for o in ("--report", "--out"))]
    for command in commands:
        for target, cause in [(gallery.path, "is a gallery"), (scores, "is an input"), (link, "is an input")]:
            run = cli(*command, target)
            assert (run.exit_code, cause in run.stderr) == (2, True)
    assert cli("evaluate", people, "--report", sample).exit_code == 2
    assert [path.read_bytes() for path in (scores, gallery.path, sample)] == before


def test_no_output_is_written_under_the_name_of_another_format(cli, scores, gallery, folders, tmp_path):
    finger = folders / "people/p1/fingerprint/1.png"
    for *command, name, advice in [
        ["evaluate", scores, "--report", "x.pdf", ".html"],
        ["evaluate", scores, "--out", "x.csv.gz", ".csv"],
        ["fuse", scores, scores, "--out", "x.XLSX", ".csv"],
        ["compare", finger.parent, "--out", "x.json", ".csv"],
        ["identify", gallery.path, finger, "--out", "x.tsv", ".csv"],
        ["inspect", finger, "--out", "x.jpg", ".png"],
        ["export", finger, "--out", "x.ansi", ".iso"],
        ["gallery", "backup", gallery.path, "x.zip", ".gallery"],
    ]:
        run = cli(*command, tmp_path / name)
        assert (run.exit_code, f"end its name in {advice}" in run.stderr) == (2, True)
        assert not (tmp_path / name).exists()
    assert cli("fuse", scores, scores, "--method", "sum", "--out", tmp_path / "x.txt").exit_code == 0


def test_a_picture_takes_the_place_of_an_earlier_one_but_not_of_a_sample(cli, folders, tmp_path):
    finger = folders / "people/p1/fingerprint/1.png"
    other = shutil.copy(finger, tmp_path / "other.png")
    assert "looks like a sample" in cli("inspect", finger, "--out", other).stderr
    assert [cli("inspect", finger, "--out", tmp_path / "stages.png").exit_code for _ in range(2)] == [0, 0]


def test_folds_and_pair_numbers_are_not_fused(cli, saved):
    random, lines = np.random.default_rng(0), ["fold,pair,genuine,face"]
    for pair in range(600):
        lines.append(f"{pair % 10},{pair},{int(pair < 300)},{random.normal(2 * (pair < 300)):.3f}")
    path = saved("pairs.csv", "\n".join(lines))
    found = json.loads(cli("evaluate", path, "--json").stdout)
    assert [system["name"] for system in found["systems"]] == ["face"]
    assert "Left out the column fold" in found["notes"][0]
    said = cli("fuse", path, path).stderr
    assert ("Fused face by llr" in said, "Left out the column pair" in said) == (True, True)


def test_evaluate_prints_json_alone_and_turns_distances(cli, scores):
    found = json.loads(cli("evaluate", scores, "--json", "--fmr", 0.01).stdout)
    assert found["people"] == 15
    assert [(s["name"], s["distance"]) for s in found["systems"]] == [
        ("face", False),
        ("gap", True),
        ("llr", False),
    ]
    assert all(s["verification"]["eer"]["value"] < 0.15 for s in found["systems"])


def test_scores_are_written_as_similarities_and_names_stay_text(cli, saved, tmp_path):
    source = saved("in.csv", TRAIN.replace("a,", "=a(),"))
    assert cli("evaluate", source, "--out", tmp_path / "out.csv").exit_code == 0
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[:3] == [
        "probe,reference,genuine,face,gap",
        "'=a(),'=a(),1,10.0,-1.0",
        "'=a(),b,0,0.0,-5.0",
    ]


def test_evaluate_takes_the_two_files_of_pyeer(cli, saved):
    run = cli("evaluate", saved("a.txt", "3\n4\n5\n0.5\n"), saved("b.txt", "0\n1\n2\n3.5\n"))
    assert (run.exit_code, "25.00%" in run.stdout) == (0, True)
    assert "do not say who is who" in run.stdout


def test_a_method_that_is_named_must_work_and_others_are_left_out(cli, saved):
    run = cli("evaluate", saved("two.csv", TRAIN), "--method", "sum")
    assert (run.exit_code, "cannot evaluate sum: there are too few people" in run.stderr) == (2, True)
    run = cli("evaluate", saved("two.csv", TRAIN))
    assert (run.exit_code, "Left out llr: there are too few people" in run.stdout) == (0, True)


def test_an_option_of_the_other_kind_of_source_is_refused(cli, scores, folders):
    for source, option in [(scores, ["--enroll", 2]), (folders / "people", ["--distance", "face"])]:
        run = cli("evaluate", source, *option)
        assert (run.exit_code, option[0].strip("-") in run.stderr) == (2, True)


def test_two_sets_become_users_and_then_a_report(cli, folders, tmp_path):
    for trait, people in [("face", range(1, 7)), ("fingerprint", range(1, 6))]:
        for person in people:
            shutil.copytree(folders / f"people/p{person}/{trait}", tmp_path / f"{trait}/p{person}")
    users, report = tmp_path / "users", tmp_path / "report.html"
    run = cli("virtual", users, f"face={tmp_path / 'face'}", f"fingerprint={tmp_path / 'fingerprint'}")
    assert (run.exit_code, "Wrote 5 users" in run.stdout, "dropped 1 person" in run.stdout) == (0, True, True)
    outputs = ["--report", report, "--out", tmp_path / "scores.csv", "--json"]
    run = cli("evaluate", users, "--matcher", "eigenface", "--matcher", "minutiae", *outputs)
    assert run.exit_code == 0
    first, again = json.loads(run.stdout), json.loads(cli("evaluate", outputs[3], "--json").stdout)
    assert [s["name"] for s in again["systems"]] == ["face.eigenface", "fingerprint.minutiae", "llr"]
    assert (again["people"], again["systems"][1]["identification"]["mated"]) == (first["people"], 10)
    for words in ("face (eigenface)", "fused by llr", "eer-weighted", "user-001"):
        assert words in report.read_text("utf-8")


@pytest.mark.parametrize(
    "sets", [["face=a", "nose=b"], ["face=a", "faces=b"], ["face=a", "b"], ["face=a", "ear=b"]]
)
def test_virtual_refuses_wrong_sets(cli, tmp_path, sets):
    assert (cli("virtual", tmp_path / "out", *sets).exit_code, (tmp_path / "out").exists()) == (2, False)
