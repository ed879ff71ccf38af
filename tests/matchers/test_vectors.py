import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.matchers import Groups, Templates
from multibio.matchers.cohort import pair_factor
from multibio.matchers.maths.scan import shortlist
from multibio.matchers.vectors import unit_rows
from scripts.synthetic.vectors import Given


@given(
    st.integers(1, 70),
    st.integers(5, 200),
    st.integers(1, 40),
    st.sampled_from([1.0, 1.5]),
    st.integers(0, 99),
)
def test_the_scan_keeps_the_highest_products(probes, references, pairs, relief, seed):
    random = np.random.default_rng(seed)
    asked = unit_rows(random.standard_normal((probes, 2 * pairs)))
    codes = random.integers(-127, 128, (references, 2 * pairs), dtype=np.int8)
    steps = random.uniform(0.5, 1, references).astype(np.float32)
    own, theirs = (random.uniform(0.3, 1, count).astype(np.float32) for count in (probes, references))
    products = asked @ (codes * steps[:, None]).T * pair_factor(own[:, None], theirs, relief)
    kept = np.take_along_axis(products, shortlist(asked, codes, steps, (own, theirs, relief), 5), axis=1)
    assert kept == pytest.approx(np.sort(products)[:, -5:], abs=0.1)


@pytest.mark.parametrize(("probes", "dimensions"), [(1, 128), (70, 128), (20, 33)])
def test_a_large_search_finds_the_exact_best(probes, dimensions):
    random = np.random.default_rng(0)
    enrolled, asked = (unit_rows(random.standard_normal((n, dimensions))) for n in (9001, probes))
    references = Given().reference(Groups.singles(Templates.from_stacks(vector=enrolled)), {})
    found, raw = Given().search(Templates.from_stacks(vector=asked), references, {}, 16)
    exact = asked @ enrolled.T
    assert raw == pytest.approx(np.take_along_axis(exact, found, axis=1), abs=1e-6)
    assert np.sort(raw)[:, -5:] == pytest.approx(np.sort(exact)[:, -5:], abs=1e-6)
