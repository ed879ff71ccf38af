"""Reading the weights of an ``openvino.Model``, for the edits that rearrange them."""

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
