"""Numbers as people and spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-"})

_PLAIN = re.compile(r"[+-]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?|inf(inity)?)", re.IGNORECASE)
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[.,'’ \xa0\u202f])[0-9]{3}((?P=mark)[0-9]{3})*(?P<tail>[.,][0-9]+)?"
)


def is_number(text: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return to_number(text, ".") is not None


def is_doubtful(text: str) -> bool:
    """Whether a cell could be a fraction or a count of thousands, as ``1,234`` and ``1.234`` could."""
    return bool(_PLAIN.fullmatch(text) and _GROUPED.fullmatch(text))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first number that leaves no doubt about it."""
    for cell in cells:
        if ("." in cell or "," in cell) and not is_doubtful(cell):
            if _PLAIN.fullmatch(cell):
                return "," if "," in cell else "."
            if (grouped := _GROUPED.fullmatch(cell)) and grouped["tail"]:
                return grouped["tail"][0]
            if grouped:
                return "," if grouped["mark"] == "." else "."
    return None


def to_number(text: str, decimal: str) -> float | None:
    """The value of a cell, or None if it is not a number. ``decimal`` settles ``1,234`` and ``1.234``."""
    text = text.replace("−", "-")
    if (grouped := _GROUPED.fullmatch(text)) and (grouped["mark"] != decimal or not _PLAIN.fullmatch(text)):
        if (grouped["tail"] or "").startswith(grouped["mark"]):
            return None
        text = text.replace(grouped["mark"], "")
    return float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None
