"""A model's file is known by its checksum, so that it may move and may not change."""

import hashlib
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.networks.models import FOLDER_VARIABLE

# How ONNX refers to weights in another file: the entry "location", then the name's length and the name.
_WEIGHTS_FILE = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")
_CHUNK_BYTES = 2**20

NOWHERE = Path(os.devnull, "model.onnx")
"""Recorded for a model that may only be sought in the usual places."""

_last_named: dict[str, Path] = {}  # by checksum


def checksum(file: Path) -> str:
    """The SHA-256 of an ONNX file, followed by any files that hold its weights. Unchanged files are read once."""
    parts = [file, *_weights_files(file, _state(file))]
    return _checksum(tuple(parts), tuple(map(_state, parts)))


def named(file: Path) -> str:
    """The ``checksum`` of a file that the user has named. A gallery that has lost it will now find it here."""
    _last_named[sha256 := checksum(file)] = file
    return sha256


def find(recorded: Path, sha256: str, size: int, beside: Path | None) -> Path:
    """The file with this checksum and size: where it was ``recorded``, or else in the usual places.

    ``beside`` is the folder of the gallery that recorded it, as the two are often moved together.
    """
    for file in _candidates(recorded, sha256, beside):
        with suppress(OSError):
            if file.is_file() and file.stat().st_size == size and checksum(file) == sha256:
                return file
    fault = "has changed, or has lost its weights" if os.path.exists(recorded) else "is missing"  # noqa: PTH110
    what = "the gallery's model was not found" if recorded == NOWHERE else f"{recorded}: {fault}"
    raise ModelUnavailable(
        f"{what}; the model whose SHA-256 is {sha256} is needed. Put it back, or say where it is "
        f"with `multibio gallery relink`. If it has only moved, it is also found beside the gallery "
        f"and in the folder that {FOLDER_VARIABLE} names"
    )


def _candidates(recorded: Path, sha256: str, beside: Path | None) -> Iterator[Path]:
    yield recorded
    if sha256 in _last_named:
        yield _last_named[sha256]
    if os.path.exists(recorded):  # noqa: PTH110  # a changed file is a mistake to report, not to get around
        return
    models = os.environ.get(FOLDER_VARIABLE)
    for folder in filter(None, [beside, Path(models).expanduser() if models else None]):
        yield folder / recorded.parent.name / recorded.name
        yield from folder.glob("*.onnx")


def _state(file: Path) -> tuple[int, ...]:
    found = file.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@cache
def _weights_files(file: Path, state: tuple[int, ...]) -> list[Path]:
    if not file.stat().st_size:
        return []
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        names = {content[one.end() : one.end() + one[1][0]] for one in _WEIGHTS_FILE.finditer(content)}
    return [file.parent / os.fsdecode(name) for name in sorted(names)]


@cache
def _checksum(parts: tuple[Path, ...], states: tuple[tuple[int, ...], ...]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        with part.open("rb") as opened:
            while chunk := opened.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest()
