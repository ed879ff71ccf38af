"""New files that appear whole or not at all, readable by their owner only, and never in place of another."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_OWNER_ONLY = 0o600
_START_BYTES = 2**17  # of a gallery, which hold its salt
_DRAFTS = ("*.unfinished-" + "[0-9a-f]" * 8, ".multibio-*/draft")  # the second are those of release 0.1


def publish(content: IO[bytes], path: Path) -> None:
    """Write a new file durably, or raise ``FileExistsError``."""
    if os.path.lexists(path):
        raise FileExistsError
    with _opened(path.parent) as folder:
        if not _through_unnamed_file(content, path, folder):
            _through_draft(content, path, folder)


def remove_drafts(folder: Path, salt: bytes, gallery: Path | None) -> None:
    """Delete the copies that killed backups left in a folder, of the gallery with this salt."""
    for draft in [draft for pattern in _DRAFTS for draft in folder.glob(pattern)]:
        if os.access(draft, os.R_OK) and not (gallery and draft.samefile(gallery)):
            with draft.open("rb") as file:
                ours = salt in file.read(_START_BYTES)
            if ours:
                draft.unlink(missing_ok=True)


def _through_unnamed_file(content: IO[bytes], path: Path, folder: int | None) -> bool:
    """A kill leaves nothing of such a file. False where there are none: off Linux, and on exFAT or NFS."""
    try:
        unnamed = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, _OWNER_ONLY)
    except (AttributeError, OSError):
        return False
    with os.fdopen(unnamed, "wb") as file:
        _fill(file, content)
        try:
            os.link(f"/proc/self/fd/{unnamed}", path.name, dst_dir_fd=folder)
        except FileExistsError:
            raise
        except OSError:
            return False
    return True


def _through_draft(content: IO[bytes], path: Path, folder: int | None) -> None:
    draft = path.with_name(f"{path.name}.unfinished-{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY)) as file:
            _fill(file, content)
        if sys.platform != "win32" and folder is not None:  # on Windows, renaming never overwrites
            import fcntl

            with suppress(OSError):  # some network shares have no locks
                fcntl.flock(folder, fcntl.LOCK_EX)
        if os.path.lexists(path):
            raise FileExistsError
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _fill(file: IO[bytes], content: IO[bytes]) -> None:
    content.seek(0)
    shutil.copyfileobj(content, file)
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def _opened(folder: Path) -> Iterator[int | None]:
    """A folder's descriptor, whose new names are made durable afterwards. Windows has none, and needs none."""
    if sys.platform == "win32":
        yield None
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
        with suppress(OSError):  # not every file system can
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
