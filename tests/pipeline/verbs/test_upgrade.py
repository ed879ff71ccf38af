"""A trait moves to another matcher, or version, from its source files."""

import shutil

import pytest

from multibio.matchers import Template, register
from multibio.pipeline import Gallery, InputError, Sample
from multibio.pipeline.verbs import upgrade
from scripts.synthetic.vectors import Given, captures, identities

PEOPLE = identities(8)


class Mirrored(Given):
    """Its templates do not fit those of ``Given``."""

    name = "mirrored"

    def extract(self, sample):
        return Template({"vector": super().extract(sample)["vector"][::-1].copy()})


@pytest.fixture
def gallery(vectors, tmp_path, store):
    """Eight people with two samples, whose files have since been moved to ``moved/`` and renamed."""
    register(Mirrored)
    (tmp_path / "moved/deep").mkdir(parents=True)
    shots = [captures(PEOPLE, seed) for seed in range(2)]
    for seed, own in enumerate(shots):
        for n, shot in enumerate(own):
            (tmp_path / f"moved/deep/{n}-{seed}.bin").write_bytes(shot.tobytes())
    gallery = Gallery(store.place("g"))
    gallery.enroll(
        {f"p{n}": [own[n].tobytes() for own in shots] for n in range(8)}, "vector", matcher="given"
    )
    return gallery


def named(gallery):
    return [(one.subject, one.traits["vector"].matcher) for one in gallery.identify(list(PEOPLE))]


def everyone_by(matcher):
    return [(f"p{n}", matcher) for n in range(8)]


def test_it_switches_and_keeps_everything_else(gallery, cli, tmp_path, store):
    served, before = Gallery(gallery.path), gallery.show("p3")
    assert named(served) == everyone_by("given")
    assert cli("gallery", "upgrade", gallery.path, tmp_path / "moved", "--matcher", "mirrored").exit_code == 0
    assert (named(served), gallery.show("p3"), gallery.check()) == (everyone_by("mirrored"), before, [])
    assert (tmp_path / "moved/deep/3-0.bin").read_bytes() not in store.content(gallery)
    assert "nothing to upgrade" in cli("gallery", "upgrade", gallery.path, tmp_path / "moved").stdout


@pytest.mark.parametrize("missing", ["drop", "suspend"])
def test_missing_files_are_named_and_stop_the_switch_until_told(gallery, cli, tmp_path, missing):
    for name in ("1-0", "2-0", "2-1"):
        (tmp_path / f"moved/deep/{name}.bin").unlink()
    run = cli("gallery", "upgrade", gallery.path, tmp_path / "moved", "--matcher", "mirrored")
    assert (run.exit_code, "Missing p2's" in run.stderr, named(gallery)) == (2, True, everyone_by("given"))
    assert "unfinished" in gallery.info().advice[0]
    report = gallery.upgrade(tmp_path / "moved", missing=missing)
    assert (report.switched, report.extracted, list(report.missing)) == (True, 0, ["p1", "p2"])
    assert [gallery.people()[name] for name in ("p1", "p2")] == [{"vector": 1}, {}]
    assert list(gallery.people("suspended=true")) == report.suspended == ["p2"] * (missing == "suspend")


def test_the_wrong_folder_never_empties_a_gallery(gallery, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no source file was found"):
        gallery.upgrade(tmp_path / "empty", matcher="mirrored", missing="drop")
    assert named(gallery) == everyone_by("given")
    assert gallery.upgrade(tmp_path / "empty", matcher="given")
    assert not gallery.info().advice


def test_it_resumes_and_follows_the_changes_made_meanwhile(gallery, tmp_path, monkeypatch, store):
    def stopping(task, done, total):
        if (task, done) == ("Upgrading", 10):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(upgrade, "_SECONDS_A_COMMIT", -1)
        patch.setattr(upgrade, "progress", stopping)
        gallery.upgrade(tmp_path / "moved", matcher="mirrored")
    assert named(gallery) == everyone_by("given")
    gallery.remove("p0")
    assert Mirrored().extract(Sample(captures(PEOPLE, 0)[0], "vector"))["vector"].tobytes() not in (
        store.content(gallery)
    )
    gallery.join("p7", "p1", force=True)
    gallery.enroll({"late": (late := identities(1, 9)[0])}, "vector")
    assert list(gallery.upgrade(tmp_path / "moved").missing) == ["late"]
    assert gallery.upgrade(late).extracted == 1
    assert (gallery.identify(late).subject, gallery.people()["p7"], gallery.check()) == (
        "late",
        {"vector": 4},
        [],
    )


def test_a_batch_that_spans_the_switch_is_searched_whole(gallery, tmp_path):
    found = Gallery(gallery.path).identify_each(list(PEOPLE))
    gallery.upgrade(tmp_path / "moved", matcher="mirrored")
    assert [(one.subject, one.traits["vector"].matcher) for one in found] == everyone_by("mirrored")


def test_a_new_version_of_the_same_matcher(gallery, tmp_path, monkeypatch):
    monkeypatch.setattr(Given, "version", 2)
    with pytest.raises(InputError, match="gallery upgrade"):
        named(gallery)
    assert gallery.upgrade(tmp_path / "moved").matchers == {"vector": ["given"]}
    assert (named(gallery), gallery.info().matchers[0].version) == (everyone_by("given"), 2)


def test_a_stand_in_is_pointed_out_and_upgraded(data, tmp_path):
    for folder in sorted((data / "face/lfw").iterdir())[:3]:
        shutil.copytree(folder, tmp_path / "people" / folder.name)
    gallery = Gallery(tmp_path / "g")
    gallery.enroll(tmp_path / "people", "face", matcher="gabor")
    assert (
        "sface is at hand"
        in gallery.info().advice[0]
        == gallery.enroll(tmp_path / "people", "face").advice[0]
    )
    assert gallery.upgrade(tmp_path / "people")
    assert (gallery.matchers(), gallery.info().advice) == ({"face": ["sface"]}, [])
