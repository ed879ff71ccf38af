"""The one way that hot loops are compiled."""

import inspect
import re
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable
from platformdirs import user_cache_path

from multibio.datasets.notices import log

Function = TypeVar("Function", bound=Callable[..., object])

# Everything of fastmath but its promise that there is no NaN or infinity: scores use both.
_OPTIONS: dict[str, Any] = {"fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}, "error_model": "numpy"}
_PACKAGES = Path(__file__).parents[2]  # the folder that holds matchers/ and datasets/
_IMPORT = re.compile(r"^from multibio\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

_wrapping = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile a function on its first call. It frees the GIL, and is cached in the user's cache folder."""
    with _caching_in(_cache_folder(Path(inspect.getfile(function)))):
        try:
            return numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
        except RuntimeError:  # no folder can be written, so each process compiles
            return numba.njit(nogil=True, **_OPTIONS)(function)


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


@cache
def _cache_folder(module: Path) -> Path:
    """A folder for each state of the source. Numba watches a kernel's own file, but not those that it uses."""
    source = b"".join(file.read_bytes() for file in sorted(dependencies(module)))
    root = numba.config.CACHE_DIR or user_cache_path("multibio") / "kernels"  # type: ignore[attr-defined]
    return Path(root, f"{zlib.crc32(source):08x}")


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """Numba reads ``CACHE_DIR`` as it wraps a function. It is put back, so others' kernels keep their folder."""
    config: Any = numba.config
    with _wrapping:
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            yield
        finally:
            config.CACHE_DIR = usual


class _CompileNotice(event.Listener):
    """Says once that the wait is a one-off."""

    said = False

    def on_start(self, event: event.Event) -> None:
        if not self.said and event.data["dispatcher"].py_func.__module__.startswith("multibio."):
            self.said = True
            log.info("Compiling for this processor. Only the first run has this wait.")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
