import pytest

from multibio.pipeline import Gallery, InputError


def test_merge_joins_people_and_reports_duplicates(gallery, prints, store):
    other = Gallery(store.place("other"))
    other.enroll({"p1": prints(1)[2:], "alias": prints(2)[3], "p7": prints(7)[:2]}, "fingerprint")
    before = store.content(other)
    report = gallery.merge(other.path)
    assert (report.added, report.unchanged) == ({"p1": 1, "alias": 1, "p7": 2}, 1)
    assert [(one.subject, one.other) for one in report.duplicates] == [("alias", "p2")]
    assert gallery.identify(prints(7)[3], "fingerprint").subject == "p7"
    assert (gallery.check(), store.content(other)) == ([], before)
    assert gallery.merge(other).added == {}


def test_one_name_on_two_people_merges_nothing(gallery, prints, tmp_path):
    fine, clashing = Gallery(tmp_path / "fine"), Gallery(tmp_path / "clashing")
    fine.enroll({"p8": prints(8)[0]}, "fingerprint")
    clashing.enroll({"p1": prints(7)[:2]}, "fingerprint")
    with pytest.raises(InputError, match="p1 is two different people"):
        gallery.merge(fine, clashing)
    assert "p8" not in gallery


def test_different_matchers_are_refused(gallery, faces, tmp_path):
    Gallery(tmp_path / "other").enroll({"p7": faces(7)}, "face", matcher="eigenface")
    with pytest.raises(InputError, match="eigenface, not with gabor"):
        gallery.merge(tmp_path / "other")
    with pytest.raises(InputError, match="into itself"):
        gallery.merge(gallery.path)


def test_merging_into_a_new_gallery_encrypts(cli, gallery, prints, tmp_path):
    (key := tmp_path / "key").write_bytes(bytes(range(32)))
    assert cli("gallery", "merge", tmp_path / "safe", gallery.path, "--key-file", key).exit_code == 0
    safe = Gallery(tmp_path / "safe", key.read_bytes())
    assert safe.people() == gallery.people()
    assert safe.identify(prints(3)[3], "fingerprint").subject == "p3"


def test_a_name_that_nothing_confirms_is_pointed_out(prints, faces, store):
    ours, theirs = Gallery(store.place("ours")), Gallery(store.place("theirs"))
    ours.enroll({"john": prints(1)[0], "ann": prints(2)[0]}, "fingerprint")
    theirs.enroll({"john": {"face": faces(3)[0]}, "ann": {"fingerprint": prints(2)[1]}}, matcher="gabor")
    theirs.set("ann", suspended=True)
    assert ours.merge(theirs).unconfirmed == ["john"]
    assert not ours.verify(prints(2)[2], "ann", "fingerprint")
