"""A gallery outlives changes to its matchers' scores."""

import numpy as np
import pytest

from multibio.pipeline import Gallery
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
def test_reading_trains_once_in_memory_and_the_next_write_stores_it(people, revise, tmp_path, method):
    probe = {modality: samples[0] + samples[1] for modality, samples in people["p3"].items()}
    Gallery(tmp_path / "old").enroll(people, method=method)
    content, before = (tmp_path / "old").read_bytes(), scores(Gallery(tmp_path / "old"), probe)
    trainings = revise()
    Gallery(tmp_path / "new").enroll(people, method=method)
    expected = scores(Gallery(tmp_path / "new"), probe)
    assert expected != pytest.approx(before)

    trainings.clear()
    gallery = Gallery(tmp_path / "old")
    assert scores(gallery, probe) == scores(gallery, probe) == pytest.approx(expected)
    assert len(trainings) == 2
    assert gallery.path.read_bytes() == content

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
    assert len(trainings) == 1
    assert trainings[0] < 2000
