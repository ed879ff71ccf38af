"""CAM++ as its makers run it. It needs ``onnxruntime`` and ``kaldi-native-fbank``."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.networks.models import model_path
from scripts.conditions.audio_formats import decoded
from scripts.harness.peers import onnx_session
from scripts.harness.protocols import load_set
from scripts.peers.vectors import cosines, normalised


def stock_campplus(recordings: Sequence[Sample]) -> dict[str, np.ndarray]:
    vectors, cohort = _embed(recordings), _cohort()
    return {
        "cosine": cosines(vectors),
        "less the cohort's mean": cosines(vectors - cohort.mean(axis=0)),
        "AS-norm": normalised(vectors, cohort),
    }


@cache
def _cohort() -> np.ndarray:
    return _embed([one for own in load_set("voice", "librispeech-background").values() for one in own])


def _embed(recordings: Sequence[Sample]) -> np.ndarray:
    from scripts.fixtures.voice_reference import kaldi_filterbank

    session = onnx_session(model_path("campplus"))
    inputs = ((bands - bands.mean(axis=0))[None] for bands in map(kaldi_filterbank, map(decoded, recordings)))
    return np.concatenate([session.run(None, {session.get_inputs()[0].name: one})[0] for one in inputs])
