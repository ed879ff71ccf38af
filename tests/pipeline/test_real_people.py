import numpy as np
import pytest

from multibio.pipeline import Gallery
from scripts.benchmarks.end_to_end import run
from scripts.harness.protocols import load_set


def test_the_defaults_identify_real_people(data, tmp_path):
    assert run(tmp_path, None, half_prints=False)["fused"] <= 1


def test_fusion_halves_the_errors_of_two_weak_traits(data, tmp_path):
    errors = run(tmp_path, "eigenface", half_prints=True)
    assert errors["fused"] <= min(errors["face"], errors["fingerprint"]) / 2


@pytest.mark.parametrize(("matcher", "least_named"), [("sface", 0.95), ("gabor", 0.25), ("eigenface", 0.25)])
@pytest.mark.parametrize("people", [5, 25])
def test_a_search_names_few_real_strangers(matcher, least_named, people, data, tmp_path):
    everyone = list(load_set("face", "orl").items())
    gallery = Gallery(tmp_path / "g")
    gallery.enroll({name: samples[:5] for name, samples in everyone[:people]}, matcher=matcher)
    strangers = gallery.identify([one for _, samples in everyone[-15:] for one in samples], fpir=0.01)
    mates = gallery.identify([one for _, samples in everyone[:people] for one in samples[5:]], fpir=0.01)
    assert np.mean([bool(one) for one in strangers]) <= 0.02
    assert np.mean([one.subject == one.probe.partition("/")[0] for one in mates]) >= least_named
