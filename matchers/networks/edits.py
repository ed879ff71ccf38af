"""Changes to a network's graph that more than one matcher makes."""

from typing import Any


def skip_last_relu(graph: Any) -> None:
    """Take the first output from before a final rectifier, if there is one. It zeroes half of an embedding."""
    result = graph.get_results()[0]
    if (last := result.input_value(0).get_node()).get_type_name() == "Relu":
        result.input(0).replace_source_output(last.input_value(0))
