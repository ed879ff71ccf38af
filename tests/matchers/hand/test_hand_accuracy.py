"""The published figures, with every pair scored by a whitening that saw neither of its people."""

import numpy as np
import pytest

from multibio.matchers.hand.whitening import shipped
from scripts.benchmarks.hand import held_out_pairs
from scripts.fitting.hand_whitening import fit

pytestmark = pytest.mark.usefixtures("data")


@pytest.mark.parametrize(("name", "most"), [("geometry14", 0.07), ("hand-shape", 0.02)])
def test_silhouettes(name, most):
    pairs = held_out_pairs(name, "silhouettes")
    assert pairs.failed <= 0.02
    assert pairs.errors()[0] <= most


def test_photos_where_most_fingers_touch():
    pairs = held_out_pairs("hand-shape", "hands11k")
    assert pairs.failed <= 0.03
    assert pairs.errors(pairs.used)[0] <= 0.05


def test_spread_hands_of_any_skin_on_paper():
    pairs = held_out_pairs("hand-shape", "dorsal")
    assert pairs.failed < 0.03
    assert pairs.errors()[0] <= 0.03


@pytest.mark.parametrize("name", ["geometry14", "hand-shape"])
def test_the_shipped_whitening_fits_todays_measurements(name):
    fresh, stored = fit(name), shipped(name)
    assert fresh.mean == pytest.approx(stored.mean, abs=0.005)
    assert np.linalg.svdvals(np.linalg.solve(stored.matrix, fresh.matrix)) == pytest.approx(1, abs=0.2)
