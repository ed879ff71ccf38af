import csv
import json
import shlex
import shutil

import pytest


def rows(path):
    return list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))


def test_verify_exit_statuses_and_json(cli, folders, tmp_path):
    own, again, other = (
        folders / f"people/{name}.png"
        for name in ("p1/fingerprint/1", "p1/fingerprint/2", "p2/fingerprint/1")
    )
    (bad := tmp_path / "bad.png").write_bytes(b"junk")
    for second, status, decision in [
        (again, 0, "match"),
        (other, 1, "no-match"),
        (bad, 2, "error"),
        (tmp_path / "none", 2, "error"),
    ]:
        run = cli("verify", own, second, "--modality", "fingerprint", "--json")
        result = json.loads(run.stdout)
        assert (run.exit_code, result["decision"]) == (status, decision)
        assert {"decision", "score", "reason", "traits"} <= set(result)
        assert (result["score"] is None) == (decision == "error")
    assert {"matcher", "score", "quality"} <= set(
        json.loads(cli("verify", own, again, "--json").stdout)["traits"]["fingerprint"]
    )


def test_a_claim(cli, gallery, folders):
    claim = ["verify", folders / "probes/p1", "--gallery", gallery.path, "--claim"]
    assert [cli(*claim, name).exit_code for name in ("p1", "p2", "nobody")] == [0, 1, 2]


def test_enroll_names_what_it_skipped(cli, folders, tmp_path):
    people = shutil.copytree(folders / "people/p1/fingerprint", tmp_path / "people/p1")
    (people / "broken.png").write_bytes(b"junk")
    run = cli("enroll", tmp_path / "g", people.parent, "--modality", "fingerprint")
    assert run.exit_code == 3
    assert "p1/broken.png: not an image" in run.stderr
    assert "Enrolled 3 samples of 1 person" in run.stdout


def test_identify_writes_the_fixed_columns(cli, gallery, folders, tmp_path):
    probes = shutil.copytree(folders / "probes", tmp_path / "probes")
    (probes / "p8/face").mkdir(parents=True)
    (probes / "p8/face/1.png").write_bytes(b"junk")
    assert cli("identify", gallery.path, probes, "--top", 2, "--out", tmp_path / "out.csv").exit_code == 3
    table = rows(tmp_path / "out.csv")
    assert list(table[0]) == [
        "probe",
        "rank",
        "subject",
        "score",
        "decision",
        "reason",
        "face",
        "fingerprint",
    ]
    assert [(r["probe"], r["rank"], r["decision"]) for r in table[-5:]] == [
        ("p6", "1", "match"),
        ("p6", "2", "no-match"),
        ("p7", "1", "no-match"),
        ("p7", "2", "no-match"),
        ("p8", "", "error"),
    ]
    assert (table[-1]["subject"], table[-1]["score"]) == ("", "")
    assert "unknown" in cli("identify", gallery.path, probes).stdout


def test_a_batch_of_only_bad_files_fails(cli, gallery, tmp_path):
    (tmp_path / "bad.png").write_bytes(b"junk")
    assert cli("identify", gallery.path, tmp_path / "bad.png", "--modality", "fingerprint").exit_code == 2


def test_a_name_like_a_formula_stays_text(cli, gallery, folders, prints, tmp_path):
    gallery.enroll({"=1+1": prints(7)[0]}, "fingerprint")
    cli(
        "identify",
        gallery.path,
        folders / "probes/p7",
        "--modality",
        "fingerprint",
        "--out",
        tmp_path / "out.csv",
    )
    assert rows(tmp_path / "out.csv")[0]["subject"] == "'=1+1"


def test_compare_writes_each_pair_once(cli, folders, tmp_path):
    assert (
        cli("compare", folders / "people", "--modality", "fingerprint", "--out", tmp_path / "o.csv").exit_code
        == 0
    )
    table = rows(tmp_path / "o.csv")
    assert len(table) == 18 * 17 // 2
    assert (table[0]["a"], table[0]["b"], table[0]["decision"]) == (
        "p1/fingerprint/1.png",
        "p1/fingerprint/2.png",
        "match",
    )


@pytest.mark.parametrize(
    "target", ["people.gallery", "other.gallery", "probes/p1/fingerprint/4.png", "link.csv"]
)
def test_out_refuses_a_gallery_or_an_input(cli, gallery, folders, tmp_path, target):
    probes = shutil.copytree(folders / "probes", tmp_path / "probes")
    gallery.backup(tmp_path / "other.gallery")
    (tmp_path / "link.csv").symlink_to(probes / "p1/fingerprint/4.png")
    before = (tmp_path / target).read_bytes()
    run = cli("identify", gallery.path, probes, "--out", tmp_path / target)
    assert (run.exit_code, "would be overwritten" in run.stderr) == (2, True)
    assert (tmp_path / target).read_bytes() == before


def test_gallery_commands(cli, gallery):
    assert "6 people" in cli("gallery", "info", gallery.path).stdout
    assert "source files" in cli("gallery", "remove", gallery.path, "p2").stdout
    assert cli("gallery", "remove", gallery.path, "p2").exit_code == 2
    listed = cli("gallery", "list", gallery.path).stdout.splitlines()
    assert [line.split()[0] for line in listed] == ["subject", "p1", "p3", "p4", "p5", "p6"]


def test_the_demo_names_its_people_and_its_commands_repeat(cli, demo):
    folder, run = demo
    assert "<svg" in (folder / "report.html").read_text() or "<img" in (folder / "report.html").read_text()
    assert run.exit_code == 0, run.output
    assert "6 named, 3 unknown" in run.stderr
    commands = [shlex.split(line)[2:] for line in run.stdout.splitlines() if line.startswith("$ multibio")]
    assert [cli(*words).exit_code for words in commands[:5]] == [0, 0, 1, 0, 0]


def test_the_demo_refuses_a_folder_that_is_not_its_own(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert cli("demo", tmp_path).exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
