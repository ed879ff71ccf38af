"""Runs the pretrained networks, in OpenVINO with its telemetry off."""

import hashlib
import inspect
import os
import queue
import sys
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from multibio.datasets import InputError
from multibio.matchers.caches import cached_at, own_cache
from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.networks.models import model_path
from multibio.matchers.networks.quantisation import quantise

PRECISION_VARIABLE = "MULTIBIO_PRECISION"

_INSTRUCTION_LIMITS = ("OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA")  # OpenVINO's own variables
_SETTINGS = {
    "INFERENCE_NUM_THREADS": 1,
    "NUM_STREAMS": 1,
    "ENABLE_CPU_PINNING": False,
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,  # or some processors would round a last layer's inputs to 8 bits
}
_MOST_WAITS = 16  # for a busy copy, which together cost less than starting another

_starting = threading.RLock()


class Network:
    """A pretrained model with one input. Calls from several threads run side by side, each on its own thread.

    Nothing is loaded until ``load`` or the first call.

    Args:
        model: Its name in the model store, or a function that finds a user's own file.
        shape: The shape of the input that calls give, with -1 for a length that varies.
        exact: Compute in float32 even on a processor that has something quicker.
        edit: Changes the ``openvino.Model`` in place before it is compiled. For a model of the store, it must
            depend on nothing outside its own file, since the result is kept until that file changes.
        quantisable: It is a MobileNet that ``quantise`` can take.
    """

    def __init__(
        self,
        model: str | Callable[[], Path],
        shape: Sequence[int],
        exact: bool = False,
        edit: Callable[[Any], None] | None = None,
        quantisable: bool = False,
    ) -> None:
        self._model, self._shape, self._exact, self._edit = model, list(shape), exact, edit
        self._quantisable, self._loaded, self._waits = quantisable, False, 0
        # A compiled model serves one caller at a time, so there is a copy for each caller at the busiest moment.
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()

    @property
    def precision(self) -> str:
        """``int8``, ``bf16`` or ``f32``: what it computes in on this processor."""
        return "f32" if self._exact else precision(self._quantisable)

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
            tensor = request.get_input_tensor()
            tensor.shape = batch.shape
            tensor.data[...] = batch
            return list(request.infer().to_tuple())
        finally:
            self._idle.put(request)

    def _start(self) -> Any:
        with _starting:
            if not isinstance(self._model, str):  # its owner knows what the user must be told of an error
                kept_in = str(folder) if os.access(folder := _cache_folder(), os.W_OK) else ""
                return self._compiled(self._model(), CACHE_DIR=kept_in).create_infer_request()
            path = model_path(self._model)
            try:
                return self._kept(path).create_infer_request()
            except (RuntimeError, OSError) as error:
                raise ModelUnavailable(
                    f"{path} is damaged, or is not the model {self._model}; "
                    f"run `multibio models get --to {path.parent}`"
                ) from error

    def _compiled(self, path: Path, **settings: str) -> Any:
        graph = read_graph(path)
        if self._edit:
            self._edit(graph)
        graph.reshape(self._shape)
        if self.precision == "int8":
            quantise(graph)
        return _core().compile_model(graph, "CPU", self._settings() | settings)

    def _kept(self, path: Path) -> Any:
        """``_compiled``, from the cache folder if an earlier process left it there.

        OpenVINO's own cache needs the graph read and edited first, which takes longer than all else.
        """
        code = [Path(inspect.getfile(step)) for step in (Network, quantise, self._edit) if step]
        checksums = [zlib.crc32(file.read_bytes()) for file in (path, *code)]
        key = _hash(checksums, self._shape, self.precision, getattr(self._edit, "__name__", ""))
        name = f"{self._model}-{key}"
        with suppress(OSError, RuntimeError):
            return _core().import_model(_checked(cached_at(_subfolder(), name)), "CPU", self._settings())
        compiled = self._compiled(path)
        with suppress(OSError):
            _write_checked(_cache_folder() / name, compiled.export_model().getvalue())
        return compiled

    def _settings(self) -> dict[str, Any]:
        return _SETTINGS | {"INFERENCE_PRECISION_HINT": "bf16" if self.precision == "bf16" else "f32"}


def read_graph(path: Path) -> Any:
    """A file as an ``openvino.Model``, or a ``RuntimeError``."""
    core = _core()
    from openvino.frontend import FrontEndManager

    # Otherwise the readers of other formats try it too, and print their complaints.
    if not FrontEndManager().load_by_framework("onnx").supported(str(path)):
        raise RuntimeError(
            "it may be cut short, or be a Git LFS pointer or a web page in place of the download"
        )
    graph = core.read_model(path)
    for weights in graph.get_parameters():  # some exports list these as inputs, unused
        if not weights.output(0).get_target_inputs():
            graph.remove_parameter(weights)
    return graph


def precision(quantisable: bool = False) -> str:
    """The quickest of ``int8``, ``bf16`` and ``f32`` here. ``MULTIBIO_PRECISION=f32`` forces the last."""
    chosen = os.environ.get(PRECISION_VARIABLE) or "auto"
    if chosen not in ("auto", "f32"):
        raise InputError(f"{PRECISION_VARIABLE} is {chosen!r}; choose from auto, f32")
    if chosen == "f32":
        return "f32"
    if quantisable and _core().get_property("CPU", "DEVICE_ARCHITECTURE") == "intel64":
        return "int8"
    # Under some limits on its instructions, OpenVINO still offers bfloat16 and then fails to compile it.
    limited = any(map(os.environ.get, _INSTRUCTION_LIMITS))
    return (
        "bf16"
        if "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES") and not limited
        else "f32"
    )


@cache
def _core() -> Any:
    """OpenVINO reports each import of itself to its maker, unless its telemetry package is missing."""
    hidden = sys.modules.pop("openvino_telemetry", None)
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as error:
        raise ModelUnavailable(
            f"OpenVINO, which runs the models, does not load here (it has no build for Intel Macs): {error}"
        ) from error
    finally:
        del sys.modules["openvino_telemetry"]
        if hidden:
            sys.modules["openvino_telemetry"] = hidden
    return openvino.Core()


def _subfolder() -> str:
    """Where in a cache this runtime keeps compiled models for this processor."""
    processor = [
        _core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    ]
    runtime = [_core().get_versions("CPU")["CPU"].build_number, *map(os.environ.get, _INSTRUCTION_LIMITS)]
    return f"compiled-models/{_hash(processor, runtime)}"


def _cache_folder() -> Path:
    """That of the user's own cache. It is made if it can be."""
    folder = own_cache() / _subfolder()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _write_checked(file: Path, contents: bytes) -> None:
    """Write a file whole or not at all, with a checksum before its contents."""
    with TemporaryDirectory(prefix=".", dir=file.parent) as drafts:
        (draft := Path(drafts, file.name)).write_bytes(zlib.crc32(contents).to_bytes(4) + contents)
        draft.replace(file)


def _checked(file: Path) -> bytes:
    """What ``_write_checked`` wrote, or an ``OSError``. Damaged weights would give wrong templates unnoticed."""
    with file.open("rb") as stream:
        checksum, contents = stream.read(4), stream.read()
    if zlib.crc32(contents).to_bytes(4) != checksum:
        raise OSError(f"{file} is damaged")
    return contents
