"""The default voice matcher: the CAM++ speaker network (Wang, Zheng, Chen, Cheng and Chen, 2023)."""

from typing import Any

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.artificial import told_apart
from multibio.matchers.contract import State
from multibio.matchers.maths.subspace import Whitening
from multibio.matchers.networks.runtime import Network
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Template, Templates
from multibio.matchers.vectors import VectorMatcher, unit_rows
from multibio.matchers.voice.background import shipped
from multibio.matchers.voice.pictures import speech_panels
from multibio.matchers.voice.quality import assess
from multibio.matchers.voice.spectra import BANDS
from multibio.matchers.voice.speech import Speech, find_speech, within

_PAUSE = 18  # frames kept beside speech: the network was trained with pauses, and does worse without
_FLOOR = np.finfo(np.float32).eps  # Kaldi's

# The runtime prepares each new length of input, which takes as long as running it, so few lengths are used.
_LENGTHS = range(200, 501, 20)


class CamPlusPlus(VectorMatcher):
    """The score is a cosine, with the directions damped in which noise and telephone lines move a voice."""

    name = "campplus"
    modality = "voice"
    reveals = "a summary of a voice, from which a likeness could be synthesised, but not the words"
    models = ("campplus",)

    def __init__(self) -> None:
        self.network = Network("campplus", (1, -1, BANDS), edit=_simplify)

    def load(self) -> None:
        self.network.load()

    def extract(self, sample: Sample) -> Template:
        speech = find_speech(sample)
        quality, advice = assess(speech)
        embeddings = np.concatenate([self.network(window[None])[0] for window in windows(speech)])
        embedding = unit_rows(embeddings.mean(axis=0, keepdims=True))[0]
        return Template({"embedding": embedding.astype(np.float16)}, quality, advice=advice)

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        whitened = Whitening(**shipped(self.name))(templates.stack("embedding").astype(np.float32))
        return told_apart(whitened, self.name)

    def explain(self, sample: Sample) -> list[Panel]:
        speech = find_speech(sample)
        return speech_panels(speech, "The network's input", windows(speech).reshape(-1, BANDS))


def windows(speech: Speech) -> np.ndarray:
    """The log filterbank, less its mean, in equal windows: (windows, one of ``_LENGTHS``, bands).

    To fit, the quietest frames are dropped, or short speech is repeated.
    """
    bands = speech.bands[within(speech.gate, _PAUSE) & speech.background]
    count = -(-len(bands) // _LENGTHS[-1])
    length = max(len(bands) // count // _LENGTHS.step * _LENGTHS.step, _LENGTHS[0])
    kept = np.sort(np.argsort(np.convolve(bands.sum(axis=1), np.hanning(21), "same"))[-count * length :])
    logs = np.log(np.resize(bands[kept], (count, length, BANDS)) + _FLOOR)
    return logs - logs.mean(axis=(0, 1))


def _simplify(graph: Any) -> None:
    """Two changes to the network as OpenVINO read it."""
    # Each layer's context is the mean of the window plus the mean of a 2 s segment. In a window of a few
    # seconds the first can stand for both: the errors are the same, and a quarter of the time is saved.
    for node in graph.get_ops():
        if node.get_type_name() == "Add":
            whole, part = (value.get_node().get_type_name() for value in node.input_values())
            if whole == "ReduceMean" and part != "Constant":
                node.input(1).replace_source_output(node.input_value(0))
    # Some exports end in a rectifier that the trained network does not have. It zeroes half the embedding.
    result = graph.get_results()[0]
    if (last := result.input_value(0).get_node()).get_type_name() == "Relu":
        result.input(0).replace_source_output(last.input_value(0))
    graph.validate_nodes_and_infer_types()
