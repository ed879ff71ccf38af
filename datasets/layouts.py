"""Which part of a file's path names its person.

A wrong guess would merge strangers, so files are put together only on good evidence. Where two readings
are both likely, the user is asked to choose.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from multibio.datasets.labels import FILLERS, is_label, mostly_labelled, plain_folders, read_label
from multibio.datasets.listing import File, OnSkip
from multibio.datasets.modalities import MEDIA_SUFFIXES, clean_name, words_of
from multibio.datasets.sample import InputError

LAYOUTS = {
    "person": "alice/1.jpg, alice/face/1.jpg or alice/face_1.jpg",
    "trait": "face/alice/1.jpg",
    "flat": "alice.jpg",
    "numbered": "101_1.tif",
    "session": "monday/alice/1.jpg",
    "group": "site-a/101/1.jpg",
    "one": "1.jpg",
}
MEANINGS = {
    "person": "a folder for each person",
    "trait": "a folder for each trait, then for each person",
    "flat": "each file is a different person",
    "numbered": "a file's name is its person, then the number of the sample",
    "session": "the innermost folder is the person, the same one wherever that name recurs",
    "group": "each innermost folder is a different person",
    "one": "all the files are of one person, named after the folder",
}

# Names of folders that hold many people.
_CROWDS = FILLERS | set(
    [
        "train",
        "training",
        "val",
        "validation",
        "dev",
        "db",
        "dataset",
        "set",
        "batch",
        "group",
        "class",
        "team",
        "room",
        "site",
        "gallery",
        "probes",
        "queries",
        "people",
        "persons",
        "subjects",
        "users",
        "members",
        "staff",
        "employees",
        "students",
        "visitors",
        "guests",
        "customers",
        "known",
        "unknown",
        "strangers",
        "others",
        "misc",
        "all",
        "male",
        "female",
        "men",
        "women",
        "enrol",
        "enroll",
        "enrolled",
        "raw",
        "cropped",
        "aligned",
    ]
)
# Words before a number that counts people, not samples: member_001.
_ROLES = set(
    [
        "person",
        "subject",
        "member",
        "user",
        "employee",
        "emp",
        "student",
        "visitor",
        "guest",
        "customer",
        "client",
        "patient",
        "speaker",
        "spk",
        "writer",
        "id",
        "badge",
        "participant",
        "candidate",
        "worker",
        "contractor",
        "man",
        "woman",
        "m",
        "f",
        "p",
        "s",
        "test",
        "probe",
    ]
)
_SESSION = re.compile(
    r"(session|sess|day|visit|take)[ _-]?\d+|(19|20)\d\d[_.-]?\d\d[_.-]?\d\d.*", re.IGNORECASE
)
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBERED = re.compile(r"(?P<person>.*?[^\s_.-])(?P<gap>[\s_.-]*\(|[\s_.-]+|(?<!\d))(?P<number>\d+)\)?")
_COUNTER_DIGITS = 2  # a longer number, such as 001, is as likely a person's as a sample's


class Placed(NamedTuple):
    """A file with its person, and the parts of its path that may still name a trait or a unit."""

    file: File
    person: str
    folders: Sequence[str]
    stem: str
    layout: str


def place_files(
    files: list[File], root: str, given: str | None, layout: str | None, on_skip: OnSkip
) -> Iterator[Placed]:
    """Give each file its person, by the layout named or else by the only likely one."""
    layout = layout or _layout_of_top(files, given)
    if layout == "trait":
        yield from _by_trait(files, given, on_skip)
    elif layout == "one":
        yield from (Placed(file, root, file.folders, file.stem, layout) for file in files)
    elif layout in ("flat", "numbered"):
        yield from _by_file_name(files, given, layout)
    elif layout in MEANINGS:
        yield from _by_folder(files, given, layout, 0, on_skip)
    else:
        yield from _by_evidence(files, given, 0, on_skip)


def _ambiguous(doubt: str, *choices: str) -> InputError:
    options = "".join(f"\n  --layout {name}: {MEANINGS[name]} ({LAYOUTS[name]})" for name in choices)
    return InputError(f"{doubt} Choose one of:{options}")


def _evidence(files: list[File]) -> list[File]:
    """The files to judge a layout by, so that a stray spreadsheet does not sway it."""
    return [file for file in files if file.suffix in MEDIA_SUFFIXES] or files


def _layout_of_top(files: list[File], given: str | None) -> str | None:
    """``trait`` if the top folders are traits, and None if they are not."""
    tops = {file.folders[0] for file in files if file.folders}
    labelled = [file for file in files if file.folders and is_label(file.folders[0], given)]
    traits = {file.folders[0] for file in labelled}
    if not traits:
        return None
    if traits == tops or any(plain_folders(file.folders, given) for file in labelled):
        return "trait"
    if len(traits) == 1 and (len(tops) > 2 or all(len(file.folders) > 1 for file in labelled)):
        if traits.isdisjoint(name for name in tops if read_label(name, given).modality == given):
            return None
    raise _ambiguous(f"Is the folder {min(traits)} a trait or a person?", "trait", "person")


def _by_trait(files: list[File], given: str | None, on_skip: OnSkip) -> Iterator[Placed]:
    """Each trait's folder may be laid out in a way of its own."""
    inside: dict[tuple[str, ...], list[File]] = defaultdict(list)
    for file in files:
        depth = 0
        while depth < len(file.folders) and is_label(file.folders[depth], given):
            depth += 1
        if depth:
            inside[file.folders[:depth]].append(file)
        else:
            on_skip(file.name, "not in a folder that is named after a trait")
    for folders, group in inside.items():
        if given is None or read_label(folders[0], given).modality in (given, None):
            yield from _by_evidence(group, given, len(folders), on_skip)
        else:
            yield from (Placed(file, "", folders, "", "trait") for file in group)


def _by_evidence(files: list[File], given: str | None, depth: int, on_skip: OnSkip) -> Iterator[Placed]:
    """Read the files that share their first ``depth`` folders, which are traits."""
    evidence = _evidence(files)
    loose = [file for file in evidence if len(file.folders) == depth]
    if len(loose) == len(evidence):
        for file in files:
            if len(file.folders) > depth:
                on_skip(file.name, "in a subfolder, while the samples are not")
        files = [file for file in files if len(file.folders) == depth]
        yield from _by_file_name(files, given, _layout_of_names(loose, given))
    elif 2 * len(loose) > len(evidence):
        doubt = f"Files such as {loose[0].name} lie beside folders. Which are the people?"
        raise _ambiguous(doubt, "flat", "numbered", "person")
    else:
        yield from _by_folder(
            _of_one_person_each(files, given, depth, on_skip), given, "person", depth, on_skip
        )


def _by_folder(
    files: list[File], given: str | None, layout: str, depth: int, on_skip: OnSkip
) -> Iterator[Placed]:
    for file in files:
        if layout == "person":
            names = [clean_name(name) for name in file.folders[depth : depth + 1]]
            folders = file.folders[:depth] + file.folders[depth + 1 :]
        else:
            names = plain_folders(file.folders, given)[-1 if layout == "session" else 0 :]
            folders = file.folders
        if any(names):
            stem = _without_name(file.stem, names[-1])
            yield Placed(file, "/".join(names), folders, stem, "trait" if depth else layout)
        else:
            on_skip(file.name, "not in a person's folder")


def _without_name(stem: str, person: str) -> str:
    """``Ann_Little_1`` in the folder ``Ann Little`` says nothing of a finger."""
    if not read_label(person).says_something:
        return stem
    name = words_of(person)
    return " ".join(words_of(stem)).replace(" ".join(name), "", 1)


def _by_file_name(files: list[File], given: str | None, layout: str) -> Iterator[Placed]:
    labelled = mostly_labelled((file.stem for file in _evidence(files)), given)
    for file in files:
        person = (read_label(file.stem, given).rest if labelled else "") or file.stem
        if layout == "numbered" and (parts := _NUMBERED.fullmatch(person)):
            person = parts["person"]
        person = "/".join([*plain_folders(file.folders, given), person])
        yield Placed(file, person, file.folders, file.stem if labelled else "", layout)


def _layout_of_names(files: list[File], given: str | None) -> str:
    """Tell ``alice.jpg`` from ``101_1.tif``, and both from ``member_001.jpg``, which could be either."""
    labelled = mostly_labelled((file.stem for file in files), given)
    names = {read_label(file.stem, given).rest if labelled else file.stem: file for file in files}
    if (labelled or files[0].folders) and all(_is_counter(name) or not name for name in names):
        raise _ambiguous(f"No person is named in {files[0].name}.", "one", "flat")

    numbered = [parts for name in names if (parts := _NUMBERED.fullmatch(name))]
    if len(numbered) == len(names) and _count_samples(numbered):
        return "numbered"
    series: dict[str, list[str]] = defaultdict(list)
    for parts in numbered:
        series[parts["person"]].append(parts[0])
    if len(series) == 1 and not any(parts["gap"] for parts in numbered) and not series.keys() & names.keys():
        return "flat"  # p01, p02
    for person, members in series.items():
        if len(members := [person] * (person in names) + members) > 1:
            first, second = (names[name].name for name in members[:2])
            raise _ambiguous(f"Are {first} and {second} one person or two?", "numbered", "flat")
    return "flat"


def _is_counter(number: str) -> bool:
    return number.isdecimal() and len(number) <= _COUNTER_DIGITS


def _count_samples(numbered: list[re.Match[str]]) -> bool:
    """Whether the last numbers clearly count samples: they are short, and start again for each person."""
    people = {parts["person"] for parts in numbered}
    if not all(parts["gap"] and _is_counter(parts["number"]) for parts in numbered):
        return False
    if any(_is_crowd(name) or name.lower() in _ROLES or _SESSION.fullmatch(name) for name in people):
        return False
    if all(_YEAR.fullmatch(name) for name in people):
        return False
    if len(people) == 1:
        return people.pop()[-1].isdigit()
    return max(Counter(int(parts["number"]) for parts in numbered).values()) > 1


def _is_crowd(name: str) -> bool:
    words = [word for word in words_of(name) if len(word) > 1 and not word.isdigit()]
    return bool(words) and _CROWDS.issuperset(words)


def subfolders(folders: Iterable[str], given: str | None) -> list[str]:
    """The folders that could be people: those not named after a trait, a unit or a session."""
    return [name for name in plain_folders(folders, given) if not _SESSION.fullmatch(name)]


def _of_one_person_each(files: list[File], given: str | None, depth: int, on_skip: OnSkip) -> list[File]:
    """The files, once it is clear that no folder at this depth holds several people."""
    inside: dict[str, list[File]] = defaultdict(list)
    for file in _evidence(files):
        if len(file.folders) > depth:
            inside[file.folders[depth]].append(file)

    nested = {file.name: file for file in files if subfolders(file.folders[depth + 1 :], given)}
    if nested and 2 * len({file.folders[depth] for file in nested.values()} & inside.keys()) >= len(inside):
        raise _ambiguous(f"Which folder of {next(iter(nested))} is the person?", "person", "session", "group")
    for name in nested:
        on_skip(name, "in a subfolder that could be another person's; --layout person takes it in")

    series = {folder: _series(group, folder, given) for folder, group in inside.items()}
    recurring = Counter(name for names in series.values() for name in names)
    for folder, names in series.items():
        # smile_1 and neutral_1 in everyone's folder are poses; 101_1 and 102_1 are people anywhere.
        people = [name for name in names if recurring[name] == 1 or name[-1].isdigit()]
        crowd = (_is_crowd(folder) or _SESSION.fullmatch(folder)) and len(inside[folder]) > 1
        if len(people) > 1 or crowd:
            doubt = f"Does the folder {folder}, with {inside[folder][0].name}, hold one person or several?"
            raise _ambiguous(doubt, "person", "numbered", "flat")
    return [file for file in files if file.name not in nested]


def _series(files: list[File], folder: str, given: str | None) -> list[str]:
    """The names that several numbered files of a folder share, other than the folder's own or a camera's."""
    names = (read_label(stem, given).rest for stem in {file.stem for file in files})
    counts = Counter(
        parts["person"] for name in names if (parts := _NUMBERED.fullmatch(name)) and parts["gap"]
    )
    own = {word.lstrip("0") for word in words_of(folder)} | FILLERS
    return [
        name
        for name, count in counts.items()
        if count > 1
        and not _SESSION.fullmatch(name)
        and own.isdisjoint(w.lstrip("0") for w in words_of(name))
    ]
