"""The one way that hot loops are compiled."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import config, event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from multibio.datasets.notices import log

Function = TypeVar("Function", bound=Callable[..., object])

# Everything of fastmath but its promise that there is no NaN or infinity: scores use both.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile a function on its first call. It frees the GIL, and is cached in the user's cache folder."""
    # Numba reads this setting as it wraps a function, so other code's kernels keep their own folder.
    chosen = config.CACHE_DIR  # type: ignore[attr-defined]
    config.CACHE_DIR = chosen or _cache_folder(Path(inspect.getfile(function)).parent)  # type: ignore[attr-defined]
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # where no folder can be written, each process compiles
        compiled._cache = _QuickCache(function)
    config.CACHE_DIR = chosen  # type: ignore[attr-defined]
    return compiled


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. With no wrapper for Python, it compiles sooner."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.extending.register_jitable(fastmath=_FAST_MATH, error_model="numpy", **options)(function)


class _QuickCache(FunctionCache):
    """Loads a kernel without first loading Numba's compiler, which takes as long as all the rest of a command."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, _ForLoading(context))


@dataclass
class _ForLoading:
    """Numba's context, in which getting ready means only the runtime that compiled code calls."""

    context: Any

    def refresh(self) -> None:
        rtsys.initialize(self.context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)


@cache
def _cache_folder(package: Path) -> str:
    """One for each state of a package's source. Numba watches a kernel's own file, but not those that it calls."""
    source = b"".join(file.read_bytes() for file in sorted(package.glob("*.py")))
    return str(user_cache_path("multibio") / "kernels" / f"{zlib.crc32(source):08x}")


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
