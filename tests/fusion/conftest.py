from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="session")
def crossed():
    """``crossed(seed)`` compares probes of some people with them all, by three matchers of unlike scales."""

    def table(seed, people=30, probes=3, shared=0.0):
        random = np.random.default_rng(seed)
        probe, reference = np.indices((people * probes, people)).reshape(2, -1)
        genuine = probe // probes == reference
        noise = random.standard_normal((len(probe), 3))
        noise = np.sqrt(1 - shared) * noise + np.sqrt(shared) * random.standard_normal((len(probe), 1))
        scores = (noise + genuine[:, None] * [2.8, 2.4, 2.0]) * [0.1, 5, 30] + [0.5, 60, 200]
        ids = {"probe": probe, "reference": reference, "quality": np.ones(scores.shape)}
        return SimpleNamespace(scores=scores, genuine=genuine, ids=ids, person=probe // probes, **ids)

    return table
