"""Files that appear only when they are whole."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

_OWNER_ONLY = 0o600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write, so that ``path`` changes only on success. A pipe or a device is written directly."""
    if path.exists() and not path.is_file():
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f".{threading.get_native_id()}.{path.name}")
    try:
        draft.unlink(missing_ok=True)  # one that a killed run left behind would keep its permissions
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read, from its first byte and whatever it replaces."""
    with replacing(path) as draft, open(draft, "wb", opener=partial(os.open, mode=_OWNER_ONLY)) as file:
        file.write(content)
