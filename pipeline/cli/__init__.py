"""The ``multibio`` command: a thin layer on the library. Each command imports only what it uses."""

import os
import sys


def main() -> None:
    # The pipeline keeps every core busy itself, and libraries' own thread pools would only fight it.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("MULTIBIO_PROCESSES", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]

    from multibio.pipeline.cli.app import app

    app(prog_name="multibio")
