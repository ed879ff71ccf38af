"""Where a gallery is: a file's path, or the address of a database, whose password is never shown."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from multibio.pipeline.store.errors import GalleryError

# Whatever may hold a password must not pass for a file's name, which messages repeat.
_NO_PATH = re.compile(
    r"""\s*( [a-z][\w+.:-]+://                        # any URL
           | postgres(ql)?(\+\w+)?:[/\\]              # one whose // a Path has halved
           | (?=\w+=\S*\s+\w+=) (.*\s)? password= )   # libpq's other form, of keywords""",
    re.IGNORECASE | re.VERBOSE,
)

_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d+)?"
_ADDRESS = re.compile(
    rf"""(?P<scheme>postgres(?:ql)?://)
    (?:(?P<user>(?:(?!%3[Aa])[^:@/?])*) (?::[^@/?]*)? @)?
    (?P<server>{_HOST}(?:,{_HOST})* (?:/[^@?=:]*)?)
    (?:\?(?P<query>[^@]*))?""",
    re.VERBOSE,
)
_SHOWN = {"host", "hostaddr", "port", "dbname", "user", "service", "gallery"}  # they say which gallery it is
_GALLERY = re.compile(r"[a-z0-9_]{1,50}")
_SCHEMA = "multibio"

MALFORMED = (
    "the gallery's address cannot be read, and is not repeated, since it may hold a password. Write it as text "
    "like postgresql://USER@HOST:PORT/DATABASE?gallery=NAME. Within a part, write @ as %40, / as %2F, "
    "? as %3F, & as %26, = as %3D and % as %25"
)


class Address:
    """A gallery in PostgreSQL. As text, it has only the parts that say which gallery it is.

    Attributes:
        secret: What libpq connects to, with any password.
        schema: The one that holds the gallery's tables.
    """

    def __init__(self, text: str) -> None:
        if not (parts := _ADDRESS.fullmatch(text)):
            raise GalleryError(MALFORMED)
        options = [(unquote(one.partition("=")[0]), one) for one in (parts["query"] or "").split("&") if one]
        if any(one.count("=") != 1 for _, one in options):
            raise GalleryError(MALFORMED)
        names = [one.partition("=")[2] for key, one in options if key == "gallery"]
        if len(names) > 1 or not all(map(_GALLERY.fullmatch, names)):
            raise GalleryError(
                "gallery= in an address takes one name, of up to 50 small letters, digits and _"
            )
        self.schema = "_".join([_SCHEMA, *names])
        self.secret = _joined(text.partition("?")[0], [one for key, one in options if key != "gallery"])
        user = f"{parts['user']}@" if parts["user"] else ""
        shown = [one for key, one in options if key in _SHOWN]
        self._shown = _joined(parts["scheme"] + user + parts["server"], shown)

    def __str__(self) -> str:
        return self._shown

    def __repr__(self) -> str:
        return f"Address({self._shown!r})"


Place = str | os.PathLike[str] | Address
"""A gallery's file, or its ``postgresql://`` address."""


def place_of(given: Place) -> Path | Address:
    if isinstance(given, Address):
        return given
    return Address(text) if is_address(text := os.fspath(given)) else Path(text)


def is_address(text: str) -> bool:
    """Whether a text is meant as a database's address, well formed or not."""
    return bool(_NO_PATH.match(text))


def _joined(start: str, options: list[str]) -> str:
    return f"{start}?{'&'.join(options)}" if options else start
