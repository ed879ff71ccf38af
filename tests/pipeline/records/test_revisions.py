"""A gallery outlives changes to its matchers and models."""

import hashlib

import numpy as np
import pytest

from multibio.matchers import catalogue, get_matcher
from multibio.matchers.networks.models import MODELS
from multibio.pipeline import Gallery, InputError, verify
from multibio.pipeline.engine import training


@pytest.fixture
def people(vectors):
    traits = [vectors.identities(30, seed) for seed in range(2)]
    shots = np.array([[vectors.captures(trait, seed, 1.5) for trait in traits] for seed in range(3)])
    return {f"p{n}": {"vector": list(shots[:, 0, n]), "second": list(shots[:, 1, n])} for n in range(30)}


@pytest.fixture
def revise(vectors, monkeypatch):
    """Make a release in which the matchers learn a mean to take off, and give the sizes of its trainings."""

    def apply():
        def embed(self, templates, state):
            return templates.stack("vector") - state.get("mean", 0)

        def train(matcher, entries, train=training.train):
            trainings.append(len(entries))
            return train(matcher, entries)

        trainings = []
        monkeypatch.setattr(vectors.Given, "revision", 2)
        monkeypatch.setattr(vectors.Given, "embed", embed)
        monkeypatch.setattr(
            vectors.Given, "fit", lambda self, groups: {"mean": groups.rows.stack("vector").mean(axis=0)}
        )
        monkeypatch.setattr(training, "train", train)
        return trainings

    return apply


def scores(gallery, probe):
    return [gallery.verify(probe, "p3").score, *(one.score for one in gallery.identify(probe).candidates)]


@pytest.mark.parametrize("method", ["llr", "logistic"])
def test_reading_trains_once_in_memory_and_the_next_write_stores_it(people, revise, method, store):
    probe = {modality: samples[0] + samples[1] for modality, samples in people["p3"].items()}
    Gallery(store.place("old")).enroll(people, method=method)
    content, before = store.content(Gallery(store.place("old"))), scores(Gallery(store.place("old")), probe)
    trainings = revise()
    Gallery(store.place("new")).enroll(people, method=method)
    expected = scores(Gallery(store.place("new")), probe)
    assert expected != pytest.approx(before)

    trainings.clear()
    gallery = Gallery(store.place("old"))
    assert scores(gallery, probe) == scores(gallery, probe) == pytest.approx(expected)
    assert len(trainings) == 2
    assert store.content(gallery) == content

    gallery.enroll({})
    trainings.clear()
    assert scores(gallery, probe) == scores(Gallery(gallery.path), probe) == pytest.approx(expected)
    assert not trainings


def test_a_large_gallery_trains_only_the_trait_asked_for_and_on_a_sample(vectors, revise, tmp_path):
    identities = vectors.identities(3000)
    people = {f"p{n}": {"vector": one, "second": one} for n, one in enumerate(identities)}
    Gallery(tmp_path / "g").enroll(people)
    trainings = revise()
    assert Gallery(tmp_path / "g").verify(identities[7], "p7", "vector", require="any")
    assert trainings == [100]


def test_people_are_erased_whatever_has_become_of_the_matcher(people, revise, vectors, cli, store):
    revise()
    gallery = Gallery(store.place("g"))
    gallery.enroll(people, method="logistic")
    mean = gallery.index.scorers(["vector"])[0].state["mean"].tobytes()
    assert mean in store.content(gallery)
    with pytest.MonkeyPatch.context() as later:
        later.setattr(vectors.Given, "version", 2)
        gallery.remove("p4")
        assert [one.templates for one in gallery.info().matchers] == [87, 87]
        assert "never compared" in cli("gallery", "info", gallery.path).stdout
        with pytest.raises(InputError, match="never compared"):
            gallery.enroll({"p4": people["p4"]})
        assert (len(gallery), gallery.check()) == (29, [])
    assert mean not in store.content(gallery)
    assert gallery.identify(people["p3"]).subject == "p3"
    assert all(one.trained for one in gallery.info().matchers)
    gallery.enroll({})
    assert gallery.info().fusion == "logistic"


def test_people_are_erased_without_the_plug_in(people, monkeypatch, store):
    gallery = Gallery(store.place("g"))
    gallery.enroll(people, method="logistic")
    monkeypatch.delitem(catalogue(), "second")
    get_matcher.cache_clear()
    gallery.remove("p4")
    assert {one.modality for one in gallery.info().matchers if one.problem} == {"second"}
    assert gallery.verify({"vector": people["p3"]["vector"]}, "p3", require="any")


@pytest.fixture
def model(vectors, tmp_path, monkeypatch):
    """The file of a model that the matchers claim to run."""
    monkeypatch.setenv("MULTIBIO_MODELS", str(tmp_path))
    monkeypatch.setattr(vectors.Given, "models", ("sface",))
    (path := tmp_path / MODELS["sface"].file).write_bytes(b"weights")
    return path


def test_another_model_file_is_named_and_never_used(people, model, store):
    gallery, other = Gallery(store.place("g")), Gallery(store.place("other"))
    newcomer = {"new": people.pop("p0")}
    gallery.enroll(people)
    assert gallery.info().matchers[0].checksums == {"sface": hashlib.sha256(b"weights").hexdigest()}
    model.write_bytes(b"other weights")
    for action in (
        lambda: gallery.enroll(newcomer),
        lambda: gallery.verify(people["p3"], "p3"),
        lambda: gallery.identify(people["p3"]),
        lambda: verify(people["p3"], people["p4"], gallery=gallery),
    ):
        with pytest.raises(InputError, match=f"{model.name}: is damaged, or is not the sface model"):
            action()
    other.enroll(newcomer)
    with pytest.raises(InputError, match="another model file"):
        gallery.merge(other)
    model.unlink()
    gallery.remove("p1")
    assert gallery.info().people == 28


def test_a_gallery_without_checksums_gains_them_with_its_next_templates(people, model, store):
    gallery = Gallery(store.place("g"))
    gallery.enroll({name: people[name] for name in people if name != "p1"})
    with gallery.index.database.writing() as session:
        for column in session.settings.columns.values():
            column.checksums = {}
    assert gallery.verify(people["p0"], "p0")
    gallery.enroll({"p1": people["p1"]})
    assert all(one.checksums for one in gallery.info().matchers)
