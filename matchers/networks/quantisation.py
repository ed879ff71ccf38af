"""Makes a MobileNet multiply in 8 bits, which an x86 processor does at twice the speed of float32 or more.

Only the 1×1 convolutions change, as they are nine tenths of the work, and the last layer's weights are kept in
8 bits, as reading them is the rest. No data is needed: the batch normalisation before each convolution tells how
far its inputs range.
"""

from typing import Any

import numpy as np

from multibio.matchers.networks.graphs import constant, fold_constants

# Standard deviations that an input may lie from its mean before it is clipped. The tails are long: with 7, the
# embeddings of webcam pictures stray three times as far from those of float32, and with 14 a little further too.
REACH = 12

_INPUT_STEPS = 255  # of an unsigned byte
_LARGEST_WEIGHT = 127  # of a signed byte


def quantise(graph: Any) -> None:
    """Change an ``openvino.Model`` in which every 1×1 convolution follows a batch normalisation and a PReLU."""
    fold_constants(graph)
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "Convolution" and constant(node, 1).shape[2:] == (1, 1):
            _quantise_convolution(node)
        elif node.get_type_name() == "MatMul":
            weights = constant(node, 1)
            steps = np.abs(weights).max(axis=1, keepdims=True) / _LARGEST_WEIGHT
            node.input(1).replace_source_output(_in_bytes(np.rint(weights / steps), steps))


def paired_bytes(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights of (outputs, inputs) as whole numbers, and the size of each output's step, (outputs, 1).

    AVX2 adds the products of two neighbouring inputs in 16 bits, and clips the sum. It cannot reach that limit if
    the two weights together fit a byte, which costs them less than a bit.
    """
    pairs = weights[:, 0::2] + weights[:, 1::2]
    largest = np.abs(np.hstack([weights, pairs])).max(axis=1, keepdims=True)
    steps = np.maximum(largest / _LARGEST_WEIGHT, np.finfo(np.float32).tiny)
    return np.rint(weights / steps), steps


def _quantise_convolution(convolution: Any) -> None:
    """Each input becomes a byte on a scale of its own. The weights undo that scale, and a bias its offset."""
    from openvino import opset13 as ops

    def by_channel(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32).reshape(1, -1, 1, 1)

    source, readers = convolution.input_value(0), convolution.output(0).get_target_inputs()
    low, high = _range(source.get_node())
    input_steps = (high - low) / _INPUT_STEPS
    whole, steps = paired_bytes(constant(convolution, 1)[:, :, 0, 0] * input_steps)
    ends = (low, high, np.array(0), np.array(_INPUT_STEPS))
    in_bytes = ops.fake_quantize(source, *map(by_channel, ends), _INPUT_STEPS + 1)
    convolution.input(0).replace_source_output(in_bytes.output(0))
    convolution.input(1).replace_source_output(_in_bytes(whole[..., None, None], steps[..., None, None]))
    shifted = ops.add(convolution, by_channel(whole * steps @ (low / input_steps)))
    for reader in readers:
        reader.replace_source_output(shifted.output(0))


def _range(prelu: Any) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that each channel of a PReLU gives."""
    normalisation = prelu.input_value(0).get_node()
    deviation, mean = np.abs(constant(normalisation, 1)), constant(normalisation, 2)
    inputs = np.array([mean - REACH * deviation, np.zeros_like(mean), mean + REACH * deviation])
    outputs = np.where(inputs > 0, inputs, inputs * constant(prelu, 1).ravel())
    return outputs.min(axis=0), outputs.max(axis=0)


def _in_bytes(whole: np.ndarray, steps: np.ndarray) -> Any:
    """Weights in the form that OpenVINO keeps in 8 bits."""
    from openvino import opset13 as ops

    widened = ops.convert(ops.constant(whole.astype(np.int8)), np.float32)
    return ops.multiply(widened, steps.astype(np.float32)).output(0)
