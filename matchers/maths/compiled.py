"""The one way that hot loops are compiled."""

import gc
import inspect
import os
import re
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core import event
from numba.core.caching import UserProvidedCacheLocator
from numba.core.codegen import get_host_cpu_features
from numba.extending import register_jitable

from multibio.datasets.notices import log
from multibio.matchers.caches import cached_at

Function = TypeVar("Function", bound=Callable[..., object])

# Everything of fastmath but its promise that there is no NaN or infinity: scores use both.
_OPTIONS: dict[str, Any] = {"fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}, "error_model": "numpy"}
_PACKAGES = Path(__file__).parents[2]  # the folder that holds matchers/ and datasets/
_KEPT = "*.nb[ci]"  # Numba's files of code, and their indexes
_IMPORT = re.compile(r"^from multibio\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

_config: Any = numba.config
_wrapping = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile a function on its first call. It frees the GIL, and is kept in one of the ``caches``."""
    options: dict[str, Any] = _OPTIONS | {"no_cfunc_wrapper": True, "cache": _is_sound(_folder_of(function))}
    with _our_locator():
        compiled: Any = numba.njit(nogil=True, **options)(function)
    if hasattr(compiled, "compile"):  # unless Numba is turned off
        compiled.compile = partial(_compile, compiled, compiled.compile)
    return compiled


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. With no wrapper for Python, it compiles sooner."""
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def part(function: Function) -> Function:
    """Copy a function into the one place that calls it. What it calls in turn is then optimised once less."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def dependencies(module: Path) -> set[Path]:
    """A module's file, and the files of all modules of ours that it imports, directly or through others."""
    found, waiting = set(), {module}
    while waiting:
        found.add(file := waiting.pop())
        waiting |= _imports(file) - found
    return found


@cache
def _imports(module: Path) -> set[Path]:
    files = set()
    for dotted, names in _IMPORT.findall(module.read_text("utf-8")):
        source = _PACKAGES.joinpath(*dotted.split("."))
        submodules = (source / f"{name}.py" for name in re.findall(r"\w+", names))
        files |= {source.with_suffix(".py"), source / "__init__.py", *submodules}
    return {file for file in files if file.is_file()}


def _folder_of(function: Callable[..., object]) -> Path:
    return _cache_folder(Path(inspect.getfile(function)))


@cache
def _cache_folder(module: Path) -> Path:
    """A folder for each state of the source and each compiler. It is made if it can be.

    Numba itself watches a kernel's own file, but not those that it uses.
    """
    source = b"".join(file.read_bytes() for file in sorted(dependencies(module)))
    name = f"{zlib.crc32(source):08x}-{zlib.crc32(_compiler().encode()):08x}"
    folder = Path(_config.CACHE_DIR, name) if _config.CACHE_DIR else cached_at("kernels", name)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _is_sound(folder: Path) -> bool:
    """Whether a folder can be read, once its damaged files are deleted.

    Numba checks none, so one that a power cut has left empty or in part would crash every later run.
    """
    try:
        for file in folder.glob(_KEPT):
            if not _seal_of(file).exists():
                file.unlink()
    except OSError:
        return False
    return os.access(folder, os.R_OK)


def _seal_of(file: Path) -> Path:
    """An empty file that vouches for these very bytes, by its name."""
    return file.with_name(f"{file.name}.{zlib.crc32(file.read_bytes()):08x}")


@cache
def _compiler() -> str:
    """All that compiled code depends on, beside its source."""
    features = get_host_cpu_features() if _config.CPU_FEATURES is None else _config.CPU_FEATURES
    processor = _config.CPU_NAME or get_host_cpu_name()
    return f"{sys.implementation.cache_tag} {numba.__version__} {processor} {features}"


class Locator(UserProvidedCacheLocator):
    """Tells Numba a kernel's folder. Its own locators refuse one that can only be read."""

    folder: Path

    @classmethod
    def from_function(cls, py_func: Callable[..., object], py_file: str) -> Self:
        locator = cls(py_func, py_file)
        locator.folder = _folder_of(py_func)
        return locator

    def get_cache_path(self) -> str:
        return str(self.folder)

    def get_source_stamp(self) -> str:
        """Not the file's time, which the layers of an image round."""
        return self.folder.name


@contextmanager
def _our_locator() -> Iterator[None]:
    """Numba reads this setting as it wraps a function. It is put back, so others' kernels keep their folder."""
    with _wrapping:
        usual, _config.CACHE_LOCATOR_CLASSES = _config.CACHE_LOCATOR_CLASSES, f"{__name__}.{Locator.__name__}"
        try:
            yield
        finally:
            _config.CACHE_LOCATOR_CLASSES = usual


def _with_room_for_calls(function: Function) -> Function:
    """Give a function so large a frame that all calls below it fit into the rest of the same block of memory.

    CPython keeps frames in blocks of 16 KB, and maps and frees one whenever a call crosses a block's end. Where
    Numba's busiest calls happen to do so, compiling takes half as long again.
    """
    function.__code__ = function.__code__.replace(co_stacksize=2**15)
    return function


@_with_room_for_calls
def _compile(dispatcher: Any, numbas: Callable[[object], object], signature: object) -> object:
    """Numba's own, a tenth sooner for a pause in collecting garbage, and also where the code cannot be kept."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        code = numbas(signature)
    except OSError:
        # The cache is read-only or full. Numba has the code by now, and gives it when asked again.
        return numbas(signature)
    finally:
        if collecting:
            gc.enable()
    if dispatcher.stats.cache_misses and _is_sound(folder := _folder_of(dispatcher.py_func)):
        with suppress(OSError):
            for file in folder.glob(_KEPT):
                _seal_of(file).touch()
    return code


class _CompileNotice(event.Listener):
    """Says once why there is a wait."""

    said = False

    def on_start(self, event: event.Event) -> None:
        function = event.data["dispatcher"].py_func
        if not self.said and function.__module__.startswith("multibio."):
            self.said = True
            if os.access(_folder_of(function), os.W_OK):
                log.info("Compiling for this processor. Only the first run has this wait.")
            else:
                log.info(
                    "Compiling, as every run must that can write no cache. `multibio prepare` spares that."
                )

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
