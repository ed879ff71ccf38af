import unicodedata

import pytest

from multibio.pipeline import Gallery, InputError


def test_one_person_with_one_sample_works_and_more_come_later(prints, tmp_path):
    (file := tmp_path / "first.png").write_bytes(prints(1)[0])
    Gallery(tmp_path / "g").enroll({"one": file}, "fingerprint")
    file.unlink()
    gallery = Gallery(tmp_path / "g")
    assert gallery.identify(prints(1)[1]).subject == "one"
    assert gallery.identify(prints(2)[1]).subject is None
    gallery.enroll({"two": prints(2)[0]}, "fingerprint")
    assert [gallery.identify(prints(n)[1]).subject for n in (1, 2)] == ["one", "two"]


@pytest.mark.parametrize("matcher", ["eigenface", "fisherface", "gabor"])
def test_a_trained_matcher_starts_from_one_sample_and_grows(matcher, faces, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"p0": faces(0)[0]}, "face", matcher=matcher)
    assert gallery.identify(faces(0)[1]).candidates[0].subject == "p0"
    gallery.enroll({f"p{n}": faces(n)[:3] for n in range(1, 11)}, "face")
    assert gallery.info().matchers[0].trained
    gallery.enroll({"late": faces(11)[:3]}, "face")
    assert gallery.identify(faces(11)[0]).candidates[0].subject == "late"


def test_enrolling_again_changes_nothing(gallery, folders):
    before = gallery.path.read_bytes()
    report = gallery.enroll(folders / "people")
    assert (report.added, report.unchanged, report.skipped) == ({}, 36, [])
    assert gallery.path.read_bytes() == before


def test_a_dry_run_writes_nothing(folders, tmp_path):
    report = Gallery(tmp_path / "g").enroll(folders / "people", matcher="gabor", dry_run=True)
    assert sum(report.added.values()) == 36
    assert not list(tmp_path.iterdir())


def test_only_bad_files_create_no_gallery(tmp_path):
    report = Gallery(tmp_path / "g").enroll({"one": b"junk"}, "fingerprint")
    assert (report.added, len(report.skipped)) == ({}, 1)
    assert not list(tmp_path.iterdir())


def test_someone_elses_file_is_skipped_unless_forced(gallery, prints):
    report = gallery.enroll({"copy": prints(1)[0]}, "fingerprint")
    assert "enrolled as p1" in report.skipped[0].cause
    assert "copy" not in gallery
    assert gallery.enroll({"copy": prints(1)[0]}, "fingerprint", force=True).added == {"copy": 1}


def test_another_person_under_a_name_is_skipped_unless_forced(gallery, prints):
    report = gallery.enroll({"p1": [prints(1)[3], prints(7)[0]]}, "fingerprint")
    assert report.added == {"p1": 1}
    assert [(one.name, "clearly not" in one.cause) for one in report.skipped] == [("p1 2", True)]
    assert gallery.enroll({"p1": prints(7)[0]}, "fingerprint", force=True).added == {"p1": 1}


def test_another_named_finger_is_welcome(prints, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"one": {"fingerprint/left-index": prints(1)[0]}})
    assert gallery.enroll({"one": {"fingerprint/right-index": prints(2)[0]}}).added == {"one": 1}


def test_replace_swaps_a_trait_only_once_the_new_samples_are_read(gallery, prints):
    gallery.enroll({"p1": b"junk"}, "fingerprint", replace=True)
    assert gallery.people()["p1"] == {"face": 3, "fingerprint": 3}
    gallery.enroll({"p1": prints(7)[0]}, "fingerprint", replace=True)
    assert gallery.people()["p1"] == {"face": 3, "fingerprint": 1}
    assert [gallery.identify(prints(n)[3], "fingerprint").subject for n in (1, 7)] == [None, "p1"]


def test_a_gallery_keeps_its_matchers(gallery, faces):
    with pytest.raises(InputError, match="enrolled with gabor"):
        gallery.enroll({"new": faces(7)}, "face", matcher="eigenface")


def test_composed_and_decomposed_names_are_one(prints, tmp_path):
    gallery = Gallery(tmp_path / "g")
    for form, sample in zip(("NFC", "NFD"), prints(1), strict=False):
        gallery.enroll({unicodedata.normalize(form, "Zoë"): sample}, "fingerprint")
    assert gallery.people() == {"Zoë": {"fingerprint": 2}}


def test_an_unknown_name_removes_nobody(gallery, prints):
    with pytest.raises(InputError, match="nobody is enrolled as 'typo'"):
        gallery.remove("p1", "typo")
    assert len(gallery) == 6
    gallery.remove("p1")
    assert (len(gallery), "p1" in gallery) == (5, False)
    assert gallery.identify(prints(1)[3], "fingerprint").subject is None


def test_a_gallery_can_be_emptied_and_filled_again(gallery, prints):
    gallery.remove(*gallery.people())
    assert gallery.identify(prints(1)[3], "fingerprint").decision == "error"
    gallery.enroll({"p1": prints(1)[0]}, "fingerprint")
    assert gallery.identify(prints(1)[3], "fingerprint").subject == "p1"
