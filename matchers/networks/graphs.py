"""What the edits of an ``openvino.Model`` share."""

from typing import Any

import numpy as np


def fold_constants(graph: Any) -> None:
    """Work out all that does not depend on the input, such as weights that the file holds in 8 bits."""
    from openvino import passes

    manager = passes.Manager()
    manager.register_pass(passes.ConstantFolding())
    manager.run_passes(graph)


def constant(node: Any, port: int) -> np.ndarray:
    """The array at one of a node's inputs, once the constants are folded."""
    return node.input_value(port).get_node().get_data()


def skip_last_relu(graph: Any) -> None:
    """Take the first output from before a final rectifier, if there is one. It zeroes half of an embedding."""
    result = graph.get_results()[0]
    if (last := result.input_value(0).get_node()).get_type_name() == "Relu":
        result.input(0).replace_source_output(last.input_value(0))
