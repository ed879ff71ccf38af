"""Where downloaded models and compiled code are kept between runs."""

import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

VARIABLE = "MULTIBIO_CACHE"


def named_cache() -> Path | None:
    folder = os.environ.get(VARIABLE)
    return Path(folder).expanduser().absolute() if folder else None


def own_cache() -> Path:
    """The folder that a run writes to, if it can."""
    return named_cache() or user_cache_path("multibio")


def installed_cache() -> Path:
    """The folder that ``prepare`` fills for all users of this environment. They need only read it."""
    return Path(sys.prefix, "share", "multibio")


def cached_at(*parts: str) -> Path:
    """Where something is kept: in the installed cache if it can be read there, or else in the user's own."""
    prepared = installed_cache().joinpath(*parts)
    return prepared if os.access(prepared, os.R_OK) else own_cache().joinpath(*parts)
