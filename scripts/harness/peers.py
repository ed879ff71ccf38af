"""Runs the other tools that the benchmarks time."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def peer_seconds(script: str, packages: Sequence[str], *arguments: object) -> float:
    """The number that a file under ``scripts/`` prints, when run with these packages alone."""
    command = ["uv", "run", "--quiet", "--isolated", "--no-project", *(f"--with={name}" for name in packages)]
    return float(
        subprocess.check_output([*command, Path(__file__).parents[1] / script, *map(str, arguments)])
    )


def onnx_session(model: Path | bytes) -> Any:
    """ONNX Runtime on one thread, with its telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model, options)
