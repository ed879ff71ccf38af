"""Which model files make a matcher's templates here. Embeddings of two files cannot be compared."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from multibio.matchers.networks.models import FOLDER_VARIABLE, MODELS, model_path


def model_checksums(names: Iterable[str]) -> dict[str, str]:
    """The SHA-256 of each model's file, by name. A plug-in's own models have none."""
    if not os.environ.get(FOLDER_VARIABLE):  # a file is then used only if it is the pinned one
        return {name: MODELS[name].sha256 for name in names if name in MODELS}
    paths = {name: model_path(name) for name in names if name in MODELS}
    return {name: _checksum(path, path.stat().st_ctime_ns) for name, path in paths.items()}


@cache
def _checksum(path: Path, changed: int) -> str:
    """A file is read again only if it has ``changed``."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
