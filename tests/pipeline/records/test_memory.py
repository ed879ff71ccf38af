"""What is kept in memory never outlives the contents that it came from."""

import shutil

import pytest

from multibio.pipeline import Gallery, GalleryError


@pytest.fixture
def people(vectors):
    return vectors.identities(40)


@pytest.fixture
def served(people, tmp_path):
    """A gallery that has been searched since ``backup`` was made of it and alice was enrolled."""
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({f"p{n}": people[n] for n in range(2, 20)}, "vector")
    gallery.backup(tmp_path / "backup")
    gallery.enroll({"alice": people[0]}, "vector")
    assert gallery.identify(people[0]).subject == "alice"
    return gallery


def found(gallery, probes):
    return [[(c.subject, c.score) for c in one.candidates] for one in gallery.identify(list(probes))]


@pytest.mark.parametrize("restore", [shutil.move, shutil.copyfile])
@pytest.mark.parametrize("writes", [0, 1, 12])
def test_a_restored_backup_is_searched_as_it_is(served, people, tmp_path, restore, writes):
    restore(tmp_path / "backup", served.path)
    for number in range(writes):
        Gallery(served.path).enroll({f"bob {number}": people[20 + number]}, "vector")
    assert served.identify(people[0]).subject is None
    assert found(served, people) == found(Gallery(served.path), people)


def test_two_copies_that_an_earlier_release_wrote_are_told_apart(served, people, tmp_path):
    other = Gallery(tmp_path / "backup")
    other.enroll({"bob": people[1]}, "vector")
    for gallery in (served, other):
        with gallery.index.database.writing() as session:
            session.settings.stamp = ""
    assert served.identify(people[0]).subject == "alice"
    other.path.replace(served.path)
    assert [one.subject for one in served.identify(list(people[:2]))] == [None, "bob"]


def test_a_restore_during_a_search_names_nobody(served, people, tmp_path, monkeypatch):
    Gallery(tmp_path / "backup").enroll({"bob": people[1]}, "vector")
    view = served.index.view
    monkeypatch.setattr(
        served.index, "view", lambda *asked: (view(*asked), (tmp_path / "backup").replace(served.path))[0]
    )
    with pytest.raises(GalleryError, match="replaced during the search"):
        served.identify(people[0])


def test_an_ordinary_write_reloads_only_its_own_shard(vectors, store):
    people = vectors.identities(601)
    gallery = Gallery(store.place("g"))
    gallery.enroll({f"p{n}": people[n] for n in range(600)}, "vector")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("multibio.pipeline.search.index._SHARD_BYTES", 1)
        before = gallery.index.view(["vector"]).shards
        Gallery(gallery.path).enroll({"new": people[600]}, "vector")
        after = gallery.index.view(["vector"]).shards
    assert [a["vector.given"] is b["vector.given"] for a, b in zip(before, after, strict=True)] == [
        True,
        True,
        False,
    ]
