import numpy as np
import pytest

from multibio.matchers.artificial import told_apart
from multibio.pipeline import compare


@pytest.mark.parametrize(("modality", "name"), [("face", "sface"), ("voice", "campplus")])
def test_synthetic_strangers_do_not_match_for_being_synthetic(modality, name, synthetic, data):
    pairs = list(
        compare([one for person in range(1, 11) for one in synthetic(modality, person)[:2]], matcher=name)
    )
    mates = np.array([pair.a.partition("_")[0] == pair.b.partition("_")[0] for pair in pairs])
    matched = np.array([bool(pair) for pair in pairs])
    assert matched[mates].mean() >= 0.9
    assert matched[~mates].mean() <= 0.01


def test_other_embeddings_are_unchanged():
    embeddings = np.random.default_rng(0).standard_normal((1000, 128), np.float32)
    assert np.array_equal(told_apart(embeddings, "sface"), embeddings)
