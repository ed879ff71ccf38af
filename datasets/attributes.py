"""What is recorded of a person beside their samples, such as a department: free text, by name.

Two names have a meaning. ``suspended`` is true or absent, and ``expires`` is a date.
"""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from difflib import get_close_matches
from functools import lru_cache

from multibio.datasets.names import clean_name
from multibio.datasets.sample import InputError

SUSPENDED, EXPIRES = "suspended", "expires"

Attributes = Mapping[str, str]
Where = Mapping[str, object] | Iterable[str] | str | None
"""Conditions on attributes, as a mapping or as ``name=value`` texts. Several values of one name are choices."""

_YES, _NO = ("true", "yes", "1"), ("false", "no", "0", "")
_LONGEST = 1000  # characters

# A name that is nearly one of these is refused, as it would leave someone admitted who was meant to be barred.
_MEANT = dict.fromkeys((SUSPENDED, "suspension"), SUSPENDED) | dict.fromkeys(
    (EXPIRES, "expiry", "expiry date", "expiration", "expiration date"), EXPIRES
)
_NEARLY = 0.8  # of difflib's ratio


def clean_attributes(given: Mapping[str, object] | Iterable[str]) -> dict[str, str]:
    """Attributes in their stored form, from a mapping or ``name=value`` texts. An empty value means none."""
    return dict(
        _clean(*pair) for pair in (given.items() if isinstance(given, Mapping) else map(_split, given))
    )


def conditions(where: Where) -> dict[str, set[str]]:
    """For each attribute, the values of which a person must have one, in lower case."""
    if isinstance(where, Mapping):
        lists = {
            name: all_ if isinstance(all_, list | tuple | set) else [all_] for name, all_ in where.items()
        }
        pairs = [(name, value) for name, values in lists.items() for value in values or [""]]
    else:
        pairs = [*map(_split, [where] if isinstance(where, str) else where or ())]
    found: dict[str, set[str]] = {}
    for name, value in (_clean(*pair) for pair in pairs):
        if not value:
            raise InputError(f"a condition needs a value that people have, and {name} has none")
        found.setdefault(name, set()).add(value.casefold())
    return found


def meets(attributes: Attributes, wanted: Mapping[str, set[str]]) -> bool:
    """Whether a person meets some ``conditions``."""
    return all(attributes.get(name, "").casefold() in values for name, values in wanted.items())


def has_expired(attributes: Attributes) -> bool:
    """A person expires as the date begins, by this machine's clock."""
    return EXPIRES in attributes and date.fromisoformat(attributes[EXPIRES]) <= date.today()


def why_barred(name: str, attributes: Attributes) -> str:
    """Why a person must never match; empty if they may."""
    if SUSPENDED in attributes:
        return f"{name} is suspended"
    return f"{name} expired on {attributes[EXPIRES]}" if has_expired(attributes) else ""


def _split(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{text!r} is not NAME=VALUE")
    return name, value


def _clean(name: str, value: object) -> tuple[str, str]:
    name, text = clean_name(name).casefold(), "" if value is None else clean_name(str(value))
    if not name or "=" in name or max(len(name), len(text)) > _LONGEST:
        raise InputError(
            f"an attribute needs a name without =, and {_LONGEST:,} characters at most: {name[:40]!r}",
            code="bad-attribute",
        )
    if text and (meant := _mistaken_for(name)):
        raise InputError(
            f"{name} would bar nobody; write {meant}, or choose a name less like it", code="bad-attribute"
        )
    if name == SUSPENDED:
        if text.lower() not in _YES + _NO:
            raise InputError(f"{SUSPENDED} is true or false, not {text!r}", code="bad-attribute")
        return name, "true" if text.lower() in _YES else ""
    if name == EXPIRES and text:
        try:
            return name, datetime.fromisoformat(text).date().isoformat()
        except ValueError:
            raise InputError(
                f"{EXPIRES} is a date as year-month-day, such as 2028-01-31, not {text!r}", code="bad-date"
            ) from None
    return name, text


@lru_cache(256)
def _mistaken_for(name: str) -> str:
    close = () if name in (SUSPENDED, EXPIRES) else get_close_matches(name, _MEANT, 1, _NEARLY)
    return _MEANT[close[0]] if close else ""
