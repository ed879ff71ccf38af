"""Backups on their way to and from a client. Each passes through a private folder that lasts one request."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from multibio.datasets import InputError
from multibio.pipeline.gallery import Gallery

_CHUNK_BYTES = 2**20
_UPLOAD = "the upload"


def backup(gallery: Gallery) -> IO[bytes]:
    """A copy in a file with no name, so that a download which is broken off leaves nothing."""
    with TemporaryDirectory() as folder:
        gallery.backup(path := Path(folder) / "backup.gallery")
        with path.open("rb") as named:
            shutil.copyfileobj(named, copy := TemporaryFile())  # noqa: SIM115
    copy.seek(0)
    return copy


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def restore(gallery: Gallery, content: bytes, force: bool) -> list[str]:
    """``Gallery.restore`` from a backup's contents. What is wrong with them is the caller's error."""
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "backup.gallery").write_bytes(content)
        try:
            return gallery.restore(path, force=force, trusted=False)
        except InputError as error:
            if not str(error).startswith(str(path)):
                raise
            code = "bad-backup" if error.code == InputError.code else error.code
            raise InputError(str(error).replace(str(path), _UPLOAD), code=code) from error
