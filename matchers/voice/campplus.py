"""The default voice matcher: the CAM++ speaker network (Wang, Zheng, Chen, Cheng and Chen, 2023)."""

from typing import Any

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import State
from multibio.matchers.networks.graphs import skip_last_relu
from multibio.matchers.networks.runtime import Network
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Template, Templates
from multibio.matchers.vectors import VectorMatcher, unit_rows
from multibio.matchers.voice.matcher import VoiceMatcher
from multibio.matchers.voice.pictures import speech_panels
from multibio.matchers.voice.quality import assess
from multibio.matchers.voice.repairs import repaired
from multibio.matchers.voice.speakers import MOMENT, Hearing, Limits, Speaker
from multibio.matchers.voice.spectra import BANDS
from multibio.matchers.voice.speech import Speech, find_speech
from multibio.matchers.voice.windows import centred, logarithm, window_frames

_STRIDE = 2  # input frames for each of the network's own


class CamPlusPlus(VoiceMatcher, VectorMatcher):
    """The score is a cosine, corrected by the cohort for what the two recordings share with strangers."""

    name = "campplus"
    reveals = "a summary of a voice, from which a likeness could be synthesised, but not the words"
    revision = 2
    models = ("campplus",)
    limits = Limits(least_seconds=1.2, half_seconds=0.9, same=0.45, same_across_channels=0.7, doubt=0.15)

    def __init__(self) -> None:
        self.network = Network("campplus", (1, -1, BANDS), edit=_edit)

    def load(self) -> None:
        self.network.load()

    def hear(self, speech: Speech) -> Hearing:
        frames = window_frames(speech)
        outputs = np.array([self.network(window[None])[0] for window in windows(speech, frames)])
        summary = unit_rows(outputs[:, 0].mean(axis=0, keepdims=True))[0]
        return Hearing(summary, np.concatenate(outputs[:, 1:]), frames.ravel()[MOMENT // 2 :: MOMENT])

    def compared(self, summaries: np.ndarray) -> np.ndarray:
        vectors, cohort = unit_rows(summaries), self.cohort({})
        return cohort.damped(vectors, np.ones(len(vectors)))[0] if cohort else vectors

    def template(self, speaker: Speaker) -> Template:
        quality, advice = assess(speaker.speech)
        again = sum(weight * self.hear(copy).summary for copy, weight in repaired(speaker.speech))
        embedding = unit_rows((speaker.summary + again)[None])[0]
        return Template({"embedding": embedding.astype(np.float16)}, quality, advice=advice)

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return templates.stack("embedding")

    def explain(self, sample: Sample) -> list[Panel]:
        speech = find_speech(sample)
        return speech_panels(
            speech, "The network's input", windows(speech, window_frames(speech)).reshape(-1, BANDS)
        )


def windows(speech: Speech, frames: np.ndarray) -> np.ndarray:
    """The log filterbank of ``window_frames``, less its mean: (windows, length, bands)."""
    return centred(logarithm(speech.bands[frames]))


def _edit(graph: Any) -> None:
    _simplify(graph)
    _add_moments(graph)
    graph.validate_nodes_and_infer_types()


def _simplify(graph: Any) -> None:
    """Two changes to the network as OpenVINO read it."""
    # Each layer's context is the mean of the window plus the mean of a 2 s segment. In a window of a few
    # seconds the first can stand for both: the errors are the same, and a quarter of the time is saved.
    for node in graph.get_ops():
        if node.get_type_name() == "Add":
            whole, part = (value.get_node().get_type_name() for value in node.input_values())
            if whole == "ReduceMean" and part != "Constant":
                node.input(1).replace_source_output(node.input_value(0))
    skip_last_relu(graph)  # some exports add one that the trained network does not have


def _add_moments(graph: Any) -> None:
    """Make the network give, under a window's embedding, one for each of its moments, at almost no cost.

    Its last layer reads the mean and the spread of its frames. It now also reads those around each moment.
    """
    from openvino import opset13 as ops

    statistics = graph.get_results()[0].input_value(0)
    while statistics.get_node().get_type_name() != "Concat":
        statistics = statistics.get_node().input_value(0)
    readers = statistics.get_target_inputs()
    frames = statistics.get_node().input_value(0).get_node().input_value(0)  # (1, channels, time)
    step = MOMENT // _STRIDE

    def around(values: Any) -> Any:
        return ops.avg_pool(values, [step], [step], [step], [3 * step], exclude_pad=True)

    mean = around(frames)
    spread = ops.sqrt(ops.relu(around(ops.multiply(frames, frames)) - mean * mean))
    moments = ops.transpose(ops.squeeze(ops.concat([mean, spread], 1), np.array(0)), np.array([1, 0]))
    both = ops.concat([statistics, moments], 0)
    for reader in readers:
        reader.replace_source_output(both.output(0))
