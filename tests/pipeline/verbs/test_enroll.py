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


LEFT, RIGHT = "fingerprint/left-index", "fingerprint/right-index"


def causes(report):
    return {one.name: one.cause.partition(";")[0] for one in report.skipped}


def test_another_person_under_a_name_is_skipped_unless_forced(prints, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"ann": {LEFT: prints(1)[:2]}})
    report = gallery.enroll({"ann": {LEFT: [prints(1)[3], prints(7)[0]]}})
    assert (report.added, report.created, report.unconfirmed) == ({"ann": 1}, [], [])
    assert causes(report) == {f"ann {LEFT} 2": "clearly not the person enrolled as ann"}
    assert gallery.enroll({"ann": {LEFT: prints(7)[0]}}, force=True).added == {"ann": 1}


def test_what_comes_with_a_strangers_sample_is_skipped_too(prints, faces, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"ann": {LEFT: prints(1)[:2]}})
    report = gallery.enroll({"ann": {LEFT: prints(7)[0], "face": faces(7)[0]}}, matcher="gabor")
    assert (report.added, len(report.skipped)) == ({}, 2)
    assert gallery.matchers() == {"fingerprint": ["minutiae"]}


def test_two_people_under_a_new_name_are_both_held_up(prints, faces, tmp_path):
    gallery = Gallery(tmp_path / "g")
    both = {LEFT: [*prints(1)[:2], *prints(2)[:2]], "face": faces(1)[0]}
    report = gallery.enroll({"both": both, "cy": {LEFT: prints(3)[:2]}}, matcher="gabor")
    assert (list(gallery.people()), len(report.skipped)) == (["cy"], 5)
    conflict = f"different people: (both {LEFT} 1, both {LEFT} 2) against (both {LEFT} 3, both {LEFT} 4)"
    assert all(conflict in one.cause for one in report.skipped)
    gallery.enroll({"both": both}, matcher="gabor", force=True)
    mixed = [(one.finding, one.subject, one.sample) for one in gallery.duplicates()]
    assert mixed == [("mixed", "both", f"both {LEFT} {n}") for n in (3, 4)]


def test_a_clear_odd_one_out_is_skipped_alone(prints, tmp_path):
    gallery, samples = Gallery(tmp_path / "g"), {"ann": {LEFT: [prints(2)[0], *prints(1)[:2]]}}
    assert causes(gallery.enroll(samples)) == {
        f"ann {LEFT} 1": "clearly not the person in ann's other samples"
    }
    assert (gallery.enroll(samples).added, gallery.people()) == ({}, {"ann": {"fingerprint": 2}})


@pytest.mark.parametrize("unit", ["fingerprint", RIGHT])
def test_an_unnamed_finger_may_be_another_one(unit, gallery, prints, faces):
    report = gallery.enroll({"p1": {unit: prints(7)[0], "face": faces(1)[3]}})
    assert (report.added, report.skipped) == ({"p1": 2}, [])


def test_it_says_who_is_new_and_who_may_be_a_namesake(prints, faces, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"McCoy": prints(1)[0], "bo": prints(2)[0]}, "fingerprint")
    people = {
        "McCoy": {"face": faces(3)[0]},
        "bo": {"fingerprint": prints(2)[1]},
        "mccoy": {"face": faces(4)[0]},
    }
    for dry_run in (True, False):
        report = gallery.enroll(people, matcher="gabor", dry_run=dry_run)
        assert (len(report.added), report.created) == (3, ["mccoy"])
        assert report.namesakes == ["McCoy and mccoy differ only by case, and count as different people"]
    assert report.unconfirmed == ["McCoy"]


def test_another_named_finger_is_welcome(prints, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"one": {"fingerprint/left-index": prints(1)[0]}})
    assert gallery.enroll({"one": {"fingerprint/right-index": prints(2)[0]}}).added == {"one": 1}


@pytest.fixture
def two_fingers(prints, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"ann": {LEFT: prints(1)[:2], RIGHT: prints(2)[:2]}})
    return gallery


@pytest.mark.parametrize("right", [[], [b"junk"]], ids=["not given", "unreadable"])
def test_replace_erases_only_the_units_that_were_read(two_fingers, prints, right):
    new, before = {"ann": {LEFT: prints(1)[2], RIGHT: right}}, two_fingers.path.read_bytes()
    gone = {"ann": [f"ann {LEFT} 1", f"ann {LEFT} 2"]}
    assert two_fingers.enroll(new, replace=True, dry_run=True).removed == gone
    assert two_fingers.path.read_bytes() == before
    assert two_fingers.enroll(new, replace=True).removed == gone
    assert two_fingers.enroll(new, replace=True).removed == {}
    assert two_fingers.people() == {"ann": {"fingerprint": 3}}
    assert two_fingers.verify({LEFT: prints(1)[3], RIGHT: prints(2)[3]}, "ann")


def test_replace_can_correct_a_files_unit(two_fingers, prints):
    two_fingers.enroll({"ann": {"fingerprint/left-thumb": prints(1)[:2]}}, replace=True)
    assert two_fingers.people() == {"ann": {"fingerprint": 4}}
    assert two_fingers.verify({"fingerprint/left-thumb": prints(1)[3]}, "ann")


def test_a_stranger_replaces_nobody_unless_forced(gallery, prints):
    for dry_run in (True, False):
        report = gallery.enroll({"p1": prints(7)[0]}, "fingerprint", replace=True, dry_run=dry_run)
        assert (report.added, report.removed) == ({}, {})
        assert causes(report) == {"p1": "matches none of the samples of p1 that it would erase"}
    gallery.enroll({"p1": prints(7)[0]}, "fingerprint", replace=True, force=True)
    assert gallery.people()["p1"] == {"face": 3, "fingerprint": 1}
    assert [gallery.identify(prints(n)[3], "fingerprint").subject for n in (1, 7)] == [None, "p1"]


def test_unnamed_fingers_are_replaced_only_when_every_new_file_is_read(prints, tmp_path):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"ann": [prints(1)[0], prints(2)[0]]}, "fingerprint")
    assert gallery.enroll({"ann": [prints(1)[1], b"junk"]}, "fingerprint", replace=True).removed == {}
    assert gallery.verify(prints(2)[3], "ann")
    gallery.enroll({"ann": [prints(1)[1], prints(2)[1]]}, "fingerprint", replace=True)
    assert gallery.people() == {"ann": {"fingerprint": 2}}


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


def test_each_person_can_have_a_report_of_their_own(vectors, tmp_path, monkeypatch):
    monkeypatch.setattr("multibio.pipeline.verbs.duplicates._ARRIVAL_BUDGET", 0)
    truths, gallery = vectors.identities(40), Gallery(tmp_path / "staff")
    gallery.enroll({f"p{n}": truths[n] for n in range(20)}, "vector")
    people = {f"p{n}": [truths[n]] for n in range(19, 40)}
    people |= {
        "twin": vectors.captures(truths, 1, 0.1)[3],
        "P5": [vectors.identities(1, 9)[0], 0 * truths[0]],
    }
    reports = gallery.enroll(people, "vector", by_person=True).people
    assert {
        name: [one.other for one in own.duplicates] for name, own in reports.items() if own.duplicates
    } == {"twin": ["p3"]}
    assert [name for name, own in reports.items() if own.skipped or own.namesakes] == ["P5"]
    assert (reports["p19"].added, reports["p19"].unchanged) == ({}, 1)
    assert (reports["p20"].added, reports["p20"].created) == ({"p20": 1}, ["p20"])


def test_a_check_can_decide_on_an_enrolment_and_no_sample_is_read_twice(vectors, tmp_path, monkeypatch):
    truths, gallery, read = vectors.identities(21), Gallery(tmp_path / "staff"), []
    gallery.enroll({f"p{n}": truths[n] for n in range(20)}, "vector")
    extract = vectors.Given.extract
    monkeypatch.setattr(vectors.Given, "extract", lambda *words: read.append(1) or extract(*words))
    for name, sample in {"twin": vectors.captures(truths, 1, 0.1)[3], "new": truths[20]}.items():
        report = gallery.enroll({name: sample}, "vector", only_if=lambda check: not check.duplicates)
        assert (report.added, report.created) == ({name: 1}, [name])
        assert (name in gallery.people()) == (not report.duplicates) == (name == "new")
    assert len(read) == 2
