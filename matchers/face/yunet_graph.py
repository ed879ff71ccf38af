"""Rearranges YuNet's graph so that it gives the same numbers in fewer steps, and in the form that we use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from multibio.matchers.networks.graphs import constant, fold_constants

LEVELS = 3  # output grids, each with a head for faces, objects, boxes and landmarks
COLUMNS = (
    2,
    2,
    2,
    10,
)  # of the four heads side by side: two logits, a centre, a log size, and five landmarks


def streamline(graph: Any) -> None:
    """Have the network take RGB pixels, (1, height, width, 3), and give one table, (1, cells, 15).

    A row is a cell's confidence, and then two corners and five landmarks, in strides from the cell.
    """
    from openvino import opset13 as ops

    fold_constants(graph)
    results = graph.get_results()
    table = ops.concat([_merged_heads(results[level::LEVELS]) for level in range(LEVELS)], 1)
    logits, centres, log_sizes, landmarks = ops.variadic_split(table, 2, list(COLUMNS)).outputs()
    confidences = ops.sqrt(ops.reduce_prod(ops.sigmoid(logits), 2, keep_dims=True))
    halves = ops.multiply(ops.exp(log_sizes), np.float32(0.5))
    corners = [ops.subtract(centres, halves), ops.add(centres, halves)]
    graph.add_results([ops.result(ops.concat([confidences, *corners, landmarks], 2))])
    for result in results:
        graph.remove_result(result)
    _take_pixels(graph)


def _merged_heads(results: Sequence[Any]) -> Any:
    """One grid's heads as one, (1, cells, 16). Each is a 1×1 convolution and a 3×3 one, both with a bias."""
    from openvino import opset13 as ops

    steps = []
    for result in results:
        node = result
        while node.get_type_name() != "Add":
            node = node.input_value(0).get_node()
        steps.append([node, *(node := node.input_value(0).get_node() for _ in range(3))])
    last_biases, filters, first_biases, mixes = zip(*steps, strict=True)

    def stacked(nodes: Sequence[Any], *shape: int) -> np.ndarray:
        return np.concatenate([constant(node, 1).ravel() for node in nodes]).reshape(shape)

    ones, columns = [1, 1], sum(COLUMNS)
    mixed = ops.convolution(
        mixes[0].input_value(0), stacked(mixes, columns, -1, 1, 1), ones, [0, 0], [0, 0], ones
    )
    mixed = ops.add(mixed, stacked(first_biases, 1, columns, 1, 1))
    filtered = ops.group_convolution(mixed, stacked(filters, columns, 1, 1, 3, 3), ones, ones, ones, ones)
    filtered = ops.add(filtered, stacked(last_biases, 1, columns, 1, 1))
    return ops.reshape(ops.transpose(filtered, [0, 2, 3, 1]), [1, -1, columns], special_zero=False)


def _take_pixels(graph: Any) -> None:
    from openvino import Layout, Type, preprocess
    from openvino import opset13 as ops

    first = next(node for node in graph.get_ordered_ops() if node.get_type_name() == "Convolution")
    for_rgb = ops.constant(constant(first, 1)[:, ::-1].copy())  # it was trained on BGR
    first.input(1).replace_source_output(for_rgb.output(0))
    steps = preprocess.PrePostProcessor(graph)
    steps.input().tensor().set_element_type(Type.u8).set_layout(Layout("NHWC"))
    steps.input().model().set_layout(Layout("NCHW"))
    steps.build()
