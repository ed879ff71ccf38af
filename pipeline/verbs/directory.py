"""People found by their names, as someone would type them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from multibio.datasets import InputError
from multibio.datasets.attributes import Where, conditions, meets
from multibio.datasets.layouts.listing import natural_order
from multibio.pipeline.records.database import Database

# Letters that Unicode does not describe as another letter with a mark.
_SPELLINGS = {"æ": "ae", "œ": "oe", "þ": "th", "ð": "d", "ı": "i"}
_MARKED_LETTER = re.compile(r"LATIN SMALL LETTER ([A-Z]) WITH ")
_APOSTROPHES = "'’ʼ"


@dataclass(frozen=True)
class Listed:
    """One person of a list, with their audit ``id`` and how many ``samples`` they have of each trait."""

    subject: str
    id: str
    samples: Mapping[str, int]
    attributes: Mapping[str, str]


@dataclass(frozen=True)
class Page:
    """Some ``people`` in the order of their names, of the ``total`` who fit."""

    total: int
    people: Sequence[Listed]


def find_people(database: Database, search: str, where: Where, offset: int, limit: int | None) -> Page:
    if offset < 0 or (limit is not None and limit < 1):
        raise InputError("a page starts at an offset of 0 or more, and has a limit of 1 or more")
    wanted, words = conditions(where), _plain(search).split()
    with database.scanning() as session:

        def fits(name: str) -> bool:
            letters = _plain(name).replace(" ", "")
            spelt = all(word in letters for word in words) if words else search.strip() in name
            return spelt or session.audit.id_of(name) == search.strip()

        records = session.people.records(session.people.where(wanted) if wanted else None)
        found = [number for number, person in records.items() if not search or fits(person.name)]
        found.sort(key=lambda number: natural_order(records[number].name))
        session.people.expect(numbers=(page := found[offset:][:limit]))
        people = [
            Listed(
                records[number].name,
                session.audit.id_of(records[number].name),
                dict(Counter(sample.modality for sample in session.samples.of(number).values())),
                records[number].attributes,
            )
            for number in page
        ]
    return Page(len(found), people)


def spelling_of(database: Database, name: str, where: Where) -> str:
    """The one enrolled name that differs from this only by case, among those who fit. Otherwise, the name."""
    with database.reading() as session:
        people = session.people
        if people.find(name):
            return name
        alike = [people[people.require(other)] for other in people.names_in_any_case(name)]
    fitting = [person.name for person in alike if meets(person.attributes, conditions(where))]
    return fitting[0] if len(fitting) == 1 else name


def _plain(text: str) -> str:
    """In lower case, with no accents or apostrophes, and spaces in place of other signs."""
    return "".join(map(_plain_character, unicodedata.normalize("NFKD", text).casefold()))


@cache
def _plain_character(character: str) -> str:
    if unicodedata.category(character).startswith("M") or character in _APOSTROPHES:
        return ""
    if marked := _MARKED_LETTER.match(unicodedata.name(character, "")):
        return marked[1].lower()
    return _SPELLINGS.get(character, character) if character.isalnum() else " "
