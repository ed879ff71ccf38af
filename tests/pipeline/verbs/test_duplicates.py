from multibio.pipeline import Gallery


def findings(duplicates):
    return {(one.subject, one.other, one.sample) for one in duplicates}


def test_a_clean_gallery_has_none(gallery):
    assert gallery.duplicates() == []


def test_one_trait_is_enough_and_enrolment_says_so(gallery, prints, faces):
    report = gallery.enroll({"alias": {"fingerprint": prints(2)[3], "face": faces(7)[:2]}})
    assert findings(report.duplicates) == findings(gallery.duplicates()) == {("alias", "p2", "")}


def test_a_misfiled_sample_is_named(gallery, prints):
    report = gallery.enroll({"p7": [*prints(7)[:2], prints(3)[3]]}, "fingerprint", force=True)
    assert findings(report.duplicates) == findings(gallery.duplicates()) == {("p7", "p3", "p7 3")}


def test_someone_elses_finger_is_skipped_and_opens_no_other_name(gallery, prints):
    files = {"p7": [*prints(7)[:2], prints(3)[3]]}
    for added in ({"p7": 2}, {}):
        report = gallery.enroll(files, "fingerprint")
        assert (report.added, report.objections, report.duplicates) == (added, {"p7 3": "misfiled"}, [])
        assert "it matches p3" in report.skipped[0].cause
        assert not gallery.verify({"fingerprint": prints(3)[2]}, "p7")
    assert gallery.identify({"fingerprint": prints(3)[3]}).subject == "p3"
    assert gallery.enroll(files, "fingerprint", force=True).added == {"p7": 1}


def test_a_misfiled_finger_is_skipped_when_its_owner_comes_with_it(tmp_path, prints):
    report = Gallery(tmp_path / "g").enroll(
        {"a": [*prints(1)[:2], prints(2)[2]], "b": prints(2)[:2]}, "fingerprint"
    )
    assert (report.added, report.objections) == ({"a": 2, "b": 2}, {"a 3": "misfiled"})


def test_a_second_name_keeps_its_fingers(tmp_path, prints):
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({"first": [prints(1)[0], prints(2)[0]]}, "fingerprint")
    report = gallery.enroll({"second": [prints(1)[1], prints(2)[1]]}, "fingerprint")
    assert (report.added, report.skipped) == ({"second": 2}, [])
    assert {(one.subject, one.other) for one in report.duplicates} >= {("second", "first")}


def test_a_large_gallery_raises_about_one_false_pair_despite_wrong_labels(vectors, tmp_path):
    people = vectors.identities(2000)
    people[1990:] = people[:10]
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({f"p{n}": vector for n, vector in enumerate(vectors.captures(people, 0))}, "vector")
    planted = {(f"p{1990 + n}", f"p{n}", "") for n in range(10)}
    found = findings(gallery.duplicates())
    assert planted <= found
    assert len(found - planted) <= 2
