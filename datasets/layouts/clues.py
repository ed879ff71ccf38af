"""What the names in a folder suggest about how many people it holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from multibio.datasets.layouts.labels import FILLERS, plain_folders
from multibio.datasets.names import words_of

# A name, then a number: "101_1", "alice (2)" or, with no gap, "p01".
NUMBERED = re.compile(r"(?P<person>.*?[^\s_.-])(?P<gap>[\s_.-]*\(|[\s_.-]+|(?<!\d))(?P<number>\d+)\)?")
_COUNTER_DIGITS = 2  # a longer number, such as 001, is as likely a person's as a sample's

# Words for many people, as in the folders "train" and "DB1_B".
_CROWDS = FILLERS.union(
    words_of(
        """train training validation db dataset set batch group class team room site gallery probes queries
        people persons subjects users members staff employees students visitors guests customers known
        unknown strangers others misc all male female men women enrol enroll enrolled raw cropped aligned"""
    )
)
# Words before a number that counts people, as in "member_01".
_ROLES = frozenset(
    words_of(
        """person subject member user employee emp student visitor guest customer client patient speaker spk
        writer id badge participant candidate worker contractor man woman m f p s test probe"""
    )
)
_YEAR = r"(19|20)\d\d"
_SESSION = re.compile(
    rf"(session|sess|day|visit|take)[ _-]?\d+|{_YEAR}[_.-]?(0[1-9]|1[0-2])[_.-]?[0-3]\d(\D.*)?", re.IGNORECASE
)


def subfolders(folders: Iterable[str], given: str | None) -> list[str]:
    """The folders that could be people: those not named after a trait, a unit or a session."""
    return [name for name in plain_folders(folders, given) if not _SESSION.fullmatch(name)]


def without_counter(name: str) -> str:
    """A name without the number of its sample; empty if nothing else is left, as in ``2`` or ``IMG_0042``."""
    words = [word for word in words_of(name) if not word.isdecimal()]
    if _is_counter(name) or (words and FILLERS.issuperset(words)):
        return ""
    parts = NUMBERED.fullmatch(name)
    return parts["person"] if parts and _ends_in_counter(parts) and not _is_role(parts["person"]) else name


def count_samples(names: Collection[str]) -> bool:
    """Whether the last numbers clearly count samples: they are short, and start again for each person."""
    numbered = [parts for parts in map(NUMBERED.fullmatch, names) if parts and _ends_in_counter(parts)]
    people = {parts["person"] for parts in numbered}
    if len(numbered) < len(names) or any(_is_role(name) or _SESSION.fullmatch(name) for name in people):
        return False
    if all(re.fullmatch(_YEAR, name) for name in people):
        return False
    if len(people) == 1:
        return people.pop()[-1].isdigit()
    return max(Counter(int(parts["number"]) for parts in numbered).values()) > 1


def doubtful_pair(names: Collection[str]) -> list[str]:
    """Two names that differ only by a last number, and so might be one person; else an empty list."""
    series: dict[str, list[str]] = defaultdict(list)
    gaps = False
    for parts in filter(None, map(NUMBERED.fullmatch, names)):
        series[parts["person"]].append(parts[0])
        gaps = gaps or bool(parts["gap"])
    if len(series) == 1 and not gaps and next(iter(series)) not in names:
        return []  # p01, p02
    groups = ([person, *members] if person in names else members for person, members in series.items())
    return next((group[:2] for group in groups if len(group) > 1), [])


def crowded_folder(stems: Mapping[str, Collection[str]]) -> str | None:
    """A folder that seems to hold several people, given the names of the files in each."""
    series = {folder: _series(names, folder) for folder, names in stems.items()}
    recurring = Counter(name for names in series.values() for name in names)
    for folder, names in series.items():
        # smile_1 and neutral_1 in everyone's folder are poses; 101_1 and 102_1 are people anywhere.
        people = [name for name in names if recurring[name] == 1 or name[-1].isdigit()]
        for_many = _is_crowd(folder) or (_SESSION.fullmatch(folder) and not folder.isdecimal())
        if len(people) > 1 or (for_many and len(stems[folder]) > 1):
            return folder
    return None


def _series(stems: Iterable[str], folder: str) -> list[str]:
    """The names that several numbered files of a folder share, other than its own or a camera's."""
    counts = Counter(parts["person"] for parts in map(NUMBERED.fullmatch, stems) if parts and parts["gap"])
    shared = [name for name, count in counts.items() if count > 1 and not _SESSION.fullmatch(name)]
    own = _unpadded(folder) | FILLERS
    return [name for name in shared if own.isdisjoint(_unpadded(name))]


def _unpadded(name: str) -> set[str]:
    return {word.lstrip("0") for word in words_of(name)}


def _is_counter(number: str) -> bool:
    return number.isdecimal() and len(number) <= _COUNTER_DIGITS


def _ends_in_counter(parts: re.Match[str]) -> bool:
    return bool(parts["gap"]) and _is_counter(parts["number"])


def _is_role(name: str) -> bool:
    return name.lower() in _ROLES or _is_crowd(name)


def _is_crowd(name: str) -> bool:
    words = [word for word in words_of(name) if len(word) > 1 and not word.isdigit()]
    return bool(words) and _CROWDS.issuperset(words)
