"""A user's own face or speaker network: an ONNX file, and a description of what it takes."""

import os

SUFFIXES = (".onnx", ".toml")


def is_model_file(name: object) -> bool:
    """Whether what a caller gave as a matcher names a file. No other name is ever opened."""
    return isinstance(name, os.PathLike) or (
        isinstance(name, str) and name.strip().lower().endswith(SUFFIXES)
    )
