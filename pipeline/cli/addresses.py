"""Passwords are taken out of the command line before it is parsed, so that no message can repeat one."""

import re
from typing import Any

from typer import Exit
from typer.core import TyperGroup

from multibio.pipeline.cli.status import FAILED

_MAY_HOLD_PASSWORD = re.compile(r"postgres.*:[/\\]|://.*@|password\s*=", re.IGNORECASE)  # not tcp:// for Dask
_OPTION = re.compile(r"(--[\w-]+=)?")

_given: dict[str, str] = {}


class Concealing(TyperGroup):
    """Commands get each address as it may be shown, wherever it was put. ``as_given`` has the whole."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _given.clear()
        return super().parse_args(ctx, [_concealed(w) if _MAY_HOLD_PASSWORD.search(w) else w for w in args])


def as_given(gallery: str) -> str:
    return _given.get(gallery, gallery)


def _concealed(word: str) -> str:
    from multibio.pipeline.cli.console import say
    from multibio.pipeline.store.address import Address, is_address
    from multibio.pipeline.store.errors import GalleryError

    _, option, value = _OPTION.split(word, maxsplit=1)
    if not is_address(value):
        return word
    try:
        shown = str(Address(value))
    except GalleryError as error:
        say(f"Error: {error}")
        raise Exit(FAILED) from None
    _given[shown] = value
    return (option or "") + shown
