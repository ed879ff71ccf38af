"""The inference runtime: private, and the same at every precision."""

import os
import subprocess
import sys

import numpy as np
import pytest

from multibio.datasets import InputError
from multibio.matchers import ModelUnavailable, get_matcher
from multibio.matchers.face import sighting
from multibio.matchers.networks.models import MODELS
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
    monkeypatch.setattr(sighting, "NETWORK", Network("sface", (1, 3, 112, 112)))
    assert precision() == "f32"
    assert np.abs(cosines() - usual).max() < 0.05


def test_an_unknown_precision_is_a_wrong_call(monkeypatch):
    monkeypatch.setenv("MULTIBIO_PRECISION", "int4")
    with pytest.raises(InputError, match="auto, f32"):
        precision()


def test_a_damaged_model_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("MULTIBIO_MODELS", str(tmp_path))
    (tmp_path / MODELS["sface"].file).write_bytes(b"half a download")
    with pytest.raises(ModelUnavailable, match=r"damaged.*multibio models get"):
        Network("sface", (1, 3, 112, 112)).load()
