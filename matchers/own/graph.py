"""What an ONNX file shows of itself, and the one change that is made to it before it runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from multibio.datasets import InputError
from multibio.matchers.networks.graphs import skip_last_relu
from multibio.matchers.networks.runtime import read_graph
from multibio.matchers.own.description import Description

_DIMENSIONS = (16, 8192)  # of an embedding, the least and the most
_TRIAL_FRAMES = 200
_PASSING = {"Convert", "Transpose", "Reshape", "Unsqueeze"}  # operations that leave the values as they are
_POWERS = {"Add": 0, "Subtract": 0, "Multiply": 1, "Divide": -1}  # of its constant, that each scales by


@dataclass(frozen=True)
class Signature:
    """A network's one input, its outputs' names, and its maker's notes.

    Attributes:
        shape: Of the input, with None for a length that varies.
        integers: The input is of whole numbers.
        gain: What the network multiplies its input by before its first layer; None if it does no arithmetic.
    """

    input: str
    shape: tuple[int | None, ...]
    integers: bool
    gain: float | None
    outputs: tuple[str, ...]
    metadata: Mapping[str, str]

    def __str__(self) -> str:
        return "×".join("?" if length is None else str(length) for length in self.shape)


def opened(file: Path) -> Any:
    """A file as an ``openvino.Model``."""
    try:
        return read_graph(file)
    except RuntimeError as error:
        raise InputError(f"is not an ONNX model that OpenVINO can read ({cause_of(error)})") from error


def signature_of(graph: Any) -> Signature:
    if len(graph.inputs) != 1 or graph.input(0).partial_shape.rank.is_dynamic:
        names = ", ".join(one.any_name for one in graph.inputs) or "none"
        raise InputError(f"must have one input with a fixed number of axes; it has {names}")
    source, notes = graph.input(0), graph.get_rt_info()
    return Signature(
        source.any_name,
        tuple(axis.get_length() if axis.is_static else None for axis in source.partial_shape),
        not source.element_type.is_real(),
        _gain(source),
        tuple(one.any_name for one in graph.outputs),
        {key: str(note.value) for key, note in notes["framework"].items()} if "framework" in notes else {},
    )


def keep_embedding(description: Description, graph: Any) -> None:
    """Leave the graph with the one output that is described."""
    for result in graph.get_results():
        if description.output not in result.output(0).names:
            graph.remove_result(result)
    if description.skip_last_relu:
        skip_last_relu(graph)


def require_embedding(description: Description, graph: Any) -> None:
    """Refuse a graph unless it gives one vector for the input that is described. The graph is changed."""
    shape = description.shape(_TRIAL_FRAMES)
    keep_embedding(description, graph)
    try:
        graph.reshape(list(shape))
    except RuntimeError as error:
        raise InputError(
            f"cannot take an input of {'×'.join(map(str, shape))} ({cause_of(error)})"
        ) from error
    given = graph.output(0).partial_shape
    lengths = [length for length in given.to_shape() if length > 1] if given.is_static else []
    if len(lengths) != 1 or not _DIMENSIONS[0] <= lengths[0] <= _DIMENSIONS[1]:
        raise InputError(
            f"its output {description.output} has the shape {given}, and an embedding is one vector of "
            f"{_DIMENSIONS[0]} to {_DIMENSIONS[1]} numbers"
        )


def cause_of(error: RuntimeError) -> str:
    """The last line of OpenVINO's error; those above it are places in its source."""
    return str(error).strip().rpartition("\n")[2]


def _gain(value: Any) -> float | None:
    gain = None
    while readers := [r.get_node() for r in value.get_target_inputs() if r.get_index() == 0]:
        node = next((one for one in readers if one.get_type_name() != "ShapeOf"), readers[0])
        if (kind := node.get_type_name()) in _POWERS and (constant := _constant(node.input_value(1))):
            gain = (gain or 1) * constant ** _POWERS[kind]
        elif kind not in _PASSING:
            break
        value = node.output(0)
    return gain


def _constant(value: Any) -> float | None:
    """The mean size of a constant's numbers; None for a value that is computed."""
    while value.get_node().get_type_name() in _PASSING:
        value = value.get_node().input_value(0)
    node = value.get_node()
    return float(abs(node.get_data()).mean()) if node.get_type_name() == "Constant" else None
