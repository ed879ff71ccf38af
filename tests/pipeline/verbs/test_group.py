import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from multibio.datasets.images import read_image
from multibio.pipeline import Gallery, InputError, Sample, group
from multibio.pipeline.pages import group_report
from scripts.harness.heaps import Pairs
from scripts.synthetic.clips import PHONE, filmed


@pytest.fixture
def heap(tmp_path, prints):
    """Three prints of three people, one of a fourth with a copy, and a file that is no print."""
    (folder := tmp_path / "heap" / "ünsorted").mkdir(parents=True)
    for person in (1, 2, 3):
        for number, content in enumerate(prints(person)[:3]):
            (folder / f"{number}-{person}.png").write_bytes(content)
    (folder / "0-4.png").write_bytes(prints(4)[0])
    (folder / "again-4.png").write_bytes(prints(4)[0])
    (folder / "junk.png").write_bytes(b"junk")
    return folder.parent


def whose(members):
    return [{Path(member.file).stem[-1] for member in own} for own in members.values()]


def test_a_heap_is_sorted_by_person(heap):
    found = group(heap, "fingerprint")
    assert whose(found.groups) == [{"1"}, {"2"}, {"3"}, {"4"}]
    assert [one.name for one in found.skipped] == ["ünsorted/junk.png"]
    original, copy = list(found.groups.values())[-1]
    assert original.reason.startswith("alone") and copy.reason == "a copy of ünsorted/0-4.png"
    assert list(Gallery(heap / "g").enroll(found.people).added.values()) == [3, 3, 3, 1]


@pytest.mark.parametrize("place", ["heap", "heap/ünsorted", "elsewhere", "-"])
def test_the_csv_enrols_from_wherever_it_was_written(cli, heap, tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    Path("elsewhere").mkdir()
    table = Path("elsewhere" if place == "-" else place, "groups.csv")
    for _ in range(2):  # the first run's table is no sample of the second
        run = cli("group", "heap", "--modality", "fingerprint", "--out", "-" if place == "-" else table)
    if place == "-":
        table.write_text(run.stdout, "utf-8")
    header, *rows = csv.reader(table.read_text("utf-8").splitlines())
    assert (run.exit_code, header, len(rows)) == (3, ["file", "group", "reason"], 12)
    assert rows[-1][1] == "" and "not an image" in rows[-1][2]
    assert Path(rows[0][0]).is_absolute() == (place != "heap")
    monkeypatch.chdir("elsewhere")
    report = (gallery := Gallery("g")).enroll(tmp_path / table, "fingerprint")
    assert list(report.added.values()) == [3, 3, 3, 1] and gallery.attributes() == []
    assert "has no group" in report.skipped[0].cause


def test_corrections_outlive_another_run(cli, heap):
    table, page = heap / "groups.csv", heap / "groups.html"
    words = "group", heap, "--modality", "fingerprint"
    for _ in range(2):
        cli(*words, "--out", table, "--report", page)
    assert list(heap.glob("*.csv")) == [table]
    first = table.read_bytes()
    for number, name in enumerate([b"ann", b"bob"], 1):
        table.write_bytes(corrected := first.replace(b"person-001", name))
        run = cli(*words, "--out", table)
        assert (heap / f"groups-old-{number}.csv").read_bytes() == corrected
        assert table.read_bytes() == first and f"groups-old-{number}.csv" in run.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid some of these names")
@pytest.mark.parametrize("excel", [False, True])
def test_any_file_s_name_survives_the_csv(cli, prints, tmp_path, excel):
    names = [" first.png", "back\\slash.png", "caf\udce9.png", "Zoë “李”.png", "=1+1.png", 'a,b;"c"\n.png']
    for name, content in zip(names, prints(1)[:3] + prints(2)[:3], strict=True):
        (tmp_path / name).write_bytes(content)
    cli("group", tmp_path, "--modality", "fingerprint", "--out", table := tmp_path / "groups.csv")
    if excel:  # as Windows decodes: the five bytes with no character become controls
        text = "".join(bytes([n]).decode("cp1252", "ignore") or chr(n) for n in table.read_bytes())
        table.write_bytes(text.encode("utf-8-sig"))
    report = Gallery(tmp_path / "g").enroll(table, "fingerprint")
    assert list(report.added.values()) == [3, 3] and not report.skipped


def test_copies_make_no_group(cli, heap, tmp_path):
    run = cli("group", heap, "--modality", "fingerprint", "--report", page := tmp_path / "page.html")
    assert "3 groups of two or more, 1 alone" in run.stderr
    assert "again-4.png" in page.read_text("utf-8").partition("<h2>Alone")[2]


def test_two_heaps_share_no_name(prints):
    first, second = (group(prints(person), "fingerprint").groups for person in (1, 2))
    assert len(first) == len(second) == 1 and first.keys() != second.keys()


def test_each_trait_is_sorted_by_itself(folders, gallery):
    found = group(folders / "people", gallery=gallery)
    assert found.matchers == ["gabor", "minutiae"] and len(found.groups) == 12
    assert all(len({Path(one.file).parent for one in own}) == 1 for own in found.groups.values())


def test_the_smallest_heaps(prints):
    assert [one.reason for one in group(prints(1)[:1], "fingerprint")] == [
        "alone: no other sample is like it"
    ]
    assert [one.group for one in group([b"junk", b"junk"], "fingerprint")] == [None, None]
    assert len(group([prints(1)[0], prints(2)[0]], "fingerprint").groups) == 2
    with pytest.raises(InputError, match="needs training"):
        group(prints(1), "face", matcher="eigenface")


def test_real_faces(data, tmp_path):
    """Thirty people of lfw, with copies of some files, which must change nothing."""
    for person in sorted((data / "face/lfw").iterdir())[:30]:
        shutil.copytree(person, tmp_path / person.name)
        shutil.copy(min(person.iterdir()), tmp_path / person.name / "copy.jpg")
    found = [one for one in group(tmp_path, "face") if not one.copy_of]
    people = np.array([one.file.partition("/")[0] for one in found])
    pairs = Pairs.of(people, np.unique([one.group for one in found], return_inverse=True)[1])
    assert pairs.wrong == 0 and pairs.missed <= 0.02 * pairs.mates


def test_a_clip_has_one_row_and_one_picture(faces, tmp_path):
    for person in (1, 2):
        photo = read_image(Sample(faces(person)[0], "face"), "RGB").pixels
        (tmp_path / f"clip-{person}.mp4").write_bytes(PHONE.record(filmed(photo, 8), np.zeros(8000)))
        (tmp_path / f"face-{person}.jpg").write_bytes(faces(person)[1])
    found = group(tmp_path, matcher="gabor")
    assert len(found) == 4 and whose(found.groups) == [{"1"}, {"2"}]
    assert group_report(found).to_html().count("<img") == 4
    (table := tmp_path / "groups.csv").write_text("file,group,reason\nclip-1.mp4,ann,\n")
    report = Gallery(tmp_path / "g").enroll(table, matcher="gabor")
    assert report.added == {"ann": 1} and not report.skipped  # its voice was not grouped, so is not tried
