"""Runs the pretrained networks, in OpenVINO with its telemetry off."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from multibio.datasets import InputError
from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.networks.models import model_path

PRECISION_VARIABLE = "MULTIBIO_PRECISION"

_starting = threading.RLock()
_MOST_WAITS = 16  # for a busy copy, which together cost less than starting another


class Network:
    """A pretrained model with one input. Calls from several threads run side by side, each on its own thread.

    Nothing is loaded until ``load`` or the first call.

    Args:
        model: Its name in the model store, or a function that finds a user's own file.
        shape: The input's shape, with -1 for a length that varies.
        exact: Compute in float32 even on a processor that has the quicker bfloat16.
        edit: Changes the ``openvino.Model`` in place before it is compiled.
    """

    def __init__(
        self,
        model: str | Callable[[], Path],
        shape: Sequence[int],
        exact: bool = False,
        edit: Callable[[Any], None] | None = None,
    ) -> None:
        self._model, self._shape, self._exact, self._edit = model, list(shape), exact, edit
        self._loaded, self._waits = False, 0
        # A compiled model serves one caller at a time, so there is a copy for each caller at the busiest moment.
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()

    def load(self) -> None:
        """Get the model ready, or raise ``ModelUnavailable``."""
        if not self._loaded:
            with _starting:
                if not self._loaded:
                    self._idle.put(self._start())
                    self._loaded = True

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        """The model's outputs, in its own order, as ``float32``."""
        self.load()
        try:
            request = self._idle.get_nowait()
        except queue.Empty:
            self._waits += 1
            request = self._idle.get() if self._waits <= _MOST_WAITS else self._start()
        try:
            return list(request.infer([np.ascontiguousarray(batch, np.float32)]).to_tuple())
        finally:
            self._idle.put(request)

    def _start(self) -> Any:
        path = model_path(self._model) if isinstance(self._model, str) else self._model()
        with _starting:
            settings = {
                "INFERENCE_PRECISION_HINT": "f32" if self._exact else precision(),
                "INFERENCE_NUM_THREADS": 1,
                "NUM_STREAMS": 1,
                "ENABLE_CPU_PINNING": False,
                "CACHE_DIR": _cache_folder(),
            }
            try:
                graph = read_graph(path)
                if self._edit:
                    self._edit(graph)
                graph.reshape(self._shape)
                request = _core().compile_model(graph, "CPU", settings).create_infer_request()
            except RuntimeError as error:
                if not isinstance(self._model, str):
                    raise  # its owner knows what the user must be told
                raise ModelUnavailable(
                    f"{path} is damaged, or is not the model {self._model}; "
                    f"run `multibio models get --to {path.parent}`"
                ) from error
        return request


def read_graph(path: Path) -> Any:
    """A file as an ``openvino.Model``, or a ``RuntimeError``."""
    graph = _core().read_model(path)
    for weights in graph.get_parameters():  # some exports list these as inputs, unused
        if not weights.output(0).get_target_inputs():
            graph.remove_parameter(weights)
    return graph


def precision() -> str:
    """``bf16`` where the processor has it, else ``f32``. ``MULTIBIO_PRECISION=f32`` forces the latter."""
    chosen = os.environ.get(PRECISION_VARIABLE) or "auto"
    if chosen not in ("auto", "f32"):
        raise InputError(f"{PRECISION_VARIABLE} is {chosen!r}; choose from auto, f32")
    quick = chosen == "auto" and "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bf16" if quick else "f32"


@cache
def _core() -> Any:
    """OpenVINO reports each import of itself to its maker, unless its telemetry package is missing."""
    hidden = sys.modules.pop("openvino_telemetry", None)
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as error:
        raise ModelUnavailable(f"OpenVINO, which runs the models, does not load here: {error}") from error
    finally:
        del sys.modules["openvino_telemetry"]
        if hidden:
            sys.modules["openvino_telemetry"] = hidden
    return openvino.Core()


def _cache_folder() -> str:
    """Where compiled models are kept for the next process; empty, for nowhere, if it cannot be written."""
    folder = user_cache_path("multibio") / "compiled-models"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder) if os.access(folder, os.W_OK) else ""
