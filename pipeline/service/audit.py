"""A record of what was done and decided: one line of JSON for each request, with no sample and no name."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from multibio.datasets import InputError
from multibio.pipeline.gallery import Gallery

_START = b'{"time": '
_OWNER_ONLY = 0o600


class AuditLog:
    """The file is opened for each line, so it can be rotated at any time. The first line creates it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: the audit log cannot be written there; name another with --audit")
        if path.is_file():
            with path.open("rb") as file:
                if not _START.startswith(file.read(len(_START))):
                    raise InputError(f"{path}: exists and is not an audit log; name another with --audit")
            path.chmod(_OWNER_ONLY)

    def write(self, facts: dict[str, Any]) -> None:
        line = json.dumps({"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **facts})
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, _OWNER_ONLY)) as file:
            file.write(f"{line}\n".encode())


def opaque_id(gallery: Gallery, subject: str) -> str:
    """What a gallery's audit log calls a person, whether or not they are still enrolled."""
    return gallery.audit_ids([subject])[0]
