import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.matchers import Groups, Templates, load_matcher
from multibio.matchers.own.caution import lowered
from multibio.matchers.vectors import unit_rows
from scripts.fixtures.other_networks import pooling_network

CAUTIONS = st.floats(0, 3)


@given(cosine=st.floats(0, 0.99), first=CAUTIONS, second=CAUTIONS)
def test_a_cosine_is_lowered_in_order_and_only_if_both_sides_call_for_it(cosine, first, second):
    low, higher, same = lowered(np.array([cosine, cosine + 0.01, 1]), first, second)
    assert 0 <= low < higher <= cosine + 0.01 + 1e-9
    assert same == 1
    assert lowered(np.array(cosine), first, 0) == pytest.approx(cosine)


def test_a_large_search_scores_as_a_comparison_does(tmp_path):
    matcher = load_matcher(pooling_network(tmp_path / "net.onnx", [1, 3, 112, 112]))
    chance = np.random.default_rng(0)
    vectors, cautions = unit_rows(chance.normal(size=(9000, 32))), chance.random((9000, 1), np.float32)
    references = matcher.reference(
        Groups.singles(Templates.from_stacks(vector=vectors, caution=cautions)), {}
    )
    noisy = unit_rows(vectors[:5] + chance.normal(0, 0.05, (5, 32)))
    probes = Templates.from_stacks(vector=noisy, caution=cautions[5:10])
    found, scores = matcher.search(probes, references, {}, 3)
    assert found[range(5), scores.argmax(axis=1)].tolist() == [0, 1, 2, 3, 4]
    assert scores == pytest.approx(
        np.take_along_axis(matcher.compare(probes, references, {}), found, 1), abs=1e-5
    )
    assert (scores.max(axis=1) < np.vecdot(noisy, vectors[:5])).all()
