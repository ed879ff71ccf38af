"""The inference runtime: private, and the same at every precision."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from multibio.datasets import InputError
from multibio.matchers import ModelUnavailable, get_matcher
from multibio.matchers.face import sighting
from multibio.matchers.face.yunet_graph import streamline
from multibio.matchers.networks import runtime
from multibio.matchers.networks.models import MODELS
from multibio.matchers.networks.quantisation import paired_bytes
from multibio.matchers.networks.runtime import Network, precision
from scripts.harness.picture_trials import spread

WATCHED_RUN = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("attempted", event, flush=True)
        raise OSError("no network in this test")

sys.addaudithook(watch)
from multibio.pipeline import verify

print(verify(*sys.argv[1:], modality="face").traits["face"].matcher)
print(*(name for name in ("openvino_telemetry", "huggingface_hub", "onnxruntime") if name in sys.modules))
"""
HELD_RUN = """
import sys
import numpy as np
from multibio.matchers.face.sighting import NETWORK
from multibio.matchers.networks.runtime import Network

pixels = np.load(sys.argv[1])
Network("yunet", (1, 3, 32, 32))(pixels[..., :32, :32])  # at the precision of a network that is not quantised
np.save(sys.argv[1], NETWORK(pixels)[0][0])
"""


def test_a_run_with_the_models_in_place_opens_no_connection_and_loads_no_telemetry(data, tmp_path):
    """OpenVINO's telemetry package is replaced by one that owns up, so it need not be installed."""
    (tmp_path / "openvino_telemetry.py").write_text("print('telemetry loaded')\nraise ImportError")

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", *arguments], env=environment, text=True)

    photos = sorted((data / "face" / "orl" / "001").iterdir())[:2]
    assert run(WATCHED_RUN, *photos).split() == ["sface"]


def test_scores_agree_across_precisions(data, monkeypatch):
    def cosines():
        vectors = np.array([get_matcher("face", "sface").extract(photo)["vector"] for photo in photos])
        return vectors @ vectors.T

    photos = spread("face", "lfw", 20)
    usual = cosines()
    monkeypatch.setenv("MULTIBIO_PRECISION", "f32")
    monkeypatch.setattr(sighting, "NETWORK", Network("sface", (1, 3, 112, 112), quantisable=True))
    assert sighting.NETWORK.precision == "f32"
    assert np.abs(cosines() - usual).max() < 0.04


@pytest.mark.parametrize("limit", ["OV_CPU_MAX_ISA ONEDNN_MAX_CPU_ISA", "ONEDNN_MAX_CPU_ISA"])
def test_a_processor_held_to_avx2_gives_the_same_embeddings(data, tmp_path, limit):
    """AVX2 clips sums of 8-bit products that later processors do not, and bright noise brings that out."""
    pixels = np.random.default_rng(0).choice([0, 255], (1, 3, 112, 112))
    np.save(tmp_path / "pixels.npy", pixels)
    environment = os.environ | dict.fromkeys(limit.split(), "AVX2")
    subprocess.run([sys.executable, "-c", HELD_RUN, tmp_path / "pixels.npy"], env=environment, check=True)
    here, held = sighting.NETWORK(pixels)[0][0], np.load(tmp_path / "pixels.npy")
    assert np.linalg.norm(held - here) < 0.1 * np.linalg.norm(here)


@given(arrays(np.float32, (3, 8), elements=st.floats(-8, 8, width=32, allow_subnormal=False)))
@settings(derandomize=True, deadline=None, max_examples=50)
def test_no_two_neighbouring_weights_can_overflow_16_bits(weights):
    whole, steps = paired_bytes(weights)
    pairs = whole.reshape(len(weights), -1, 2)
    assert 255 * max(pairs.clip(min=0).sum(axis=2).max(), -pairs.clip(max=0).sum(axis=2).min()) < 2**15
    assert np.abs(whole).max() <= 127
    assert (np.abs(whole * steps - weights) <= 0.501 * steps).all()


def test_a_compiled_model_is_kept_and_made_again_if_damaged(data, monkeypatch, tmp_path):
    def outputs():
        return Network("yunet", pixels.shape, exact=True, edit=streamline)(pixels)[0]

    monkeypatch.setenv("MULTIBIO_CACHE", str(tmp_path))
    pixels = np.random.default_rng(0).integers(0, 256, (1, 32, 32, 3), np.uint8)
    first = outputs()
    (file,) = (one for one in tmp_path.rglob("*") if one.is_file())
    with monkeypatch.context() as without_the_model:
        without_the_model.delattr(runtime, "read_graph")
        np.testing.assert_array_equal(outputs(), first)
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 4] ^= 0x40
    file.write_bytes(damaged)
    np.testing.assert_array_equal(outputs(), first)
    assert file.read_bytes() != damaged


def test_the_streamlined_detector_gives_the_numbers_of_the_original(data):
    rgb = np.random.default_rng(0).integers(0, 256, (1, 64, 96, 3), np.uint8)
    ((table,),) = Network("yunet", rgb.shape, exact=True, edit=streamline)(rgb)
    heads = Network("yunet", (1, 3, 64, 96), exact=True)(rgb[..., ::-1].transpose(0, 3, 1, 2))
    is_face, is_object, boxes, landmarks = (np.hstack(heads[n : n + 3])[0] for n in range(0, 12, 3))
    centres, halves = boxes[:, :2], np.exp(boxes[:, 2:]) / 2
    expected = np.hstack([np.sqrt(is_face * is_object), centres - halves, centres + halves, landmarks])
    np.testing.assert_allclose(table, expected, atol=1e-3)


def test_an_unknown_precision_is_a_wrong_call(monkeypatch):
    monkeypatch.setenv("MULTIBIO_PRECISION", "int4")
    with pytest.raises(InputError, match="auto, f32"):
        precision()


def test_a_damaged_model_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("MULTIBIO_MODELS", str(tmp_path))
    (tmp_path / MODELS["sface"].file).write_bytes(b"half a download")
    with pytest.raises(ModelUnavailable, match=r"damaged.*multibio models get"):
        Network("sface", (1, 3, 112, 112)).load()
