"""Which part of a file's path names its person.

A wrong guess would merge strangers, so files are put together only on good evidence. Where two readings
are both likely, the user is asked to choose.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from multibio.datasets.layouts import clues
from multibio.datasets.layouts.labels import is_label, mostly_labelled, plain_folders, read_label
from multibio.datasets.layouts.listing import File, OnSkip
from multibio.datasets.names import clean_name, words_of
from multibio.datasets.sample import InputError
from multibio.datasets.traits import vocabulary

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
    if not files:
        return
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
    media = [file for file in files if file.suffix in vocabulary().media]
    return media if 2 * len(media) >= len(files) else files


def _layout_of_top(files: list[File], given: str | None) -> str | None:
    """``trait`` if the top folders are traits, and None if they are not."""
    tops = {file.folders[0] for file in files if file.folders}
    labelled = [file for file in files if file.folders and is_label(file.folders[0], given)]
    traits = {file.folders[0] for file in labelled}
    if not traits:
        return None
    if traits == tops or any(plain_folders(file.folders, given) for file in labelled):
        return "trait"
    if given is None or all(read_label(name, given).modality != given for name in traits):
        has_traits_inside = all(len(file.folders) > 1 for file in labelled)
        if 2 * len(traits) < len(tops) or has_traits_inside:
            return None  # people called Hand or Little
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
        files = _without_nested(files, given, depth, on_skip)
        _check_one_person_each(files, given, depth)
        yield from _by_folder(files, given, "person", depth, on_skip)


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
    """``Ann_Hand_1`` in the folder ``Ann Hand`` says nothing of the trait."""
    if not read_label(person).says_something:
        return stem
    name = words_of(person)
    return " ".join(words_of(stem)).replace(" ".join(name), "", 1)


def _by_file_name(files: list[File], given: str | None, layout: str) -> Iterator[Placed]:
    labelled = mostly_labelled((file.stem for file in _evidence(files)), given)
    for file in files:
        person = (read_label(file.stem, given).rest if labelled else "") or file.stem
        if layout == "numbered" and (parts := clues.NUMBERED.fullmatch(person)):
            person = parts["person"]
        person = "/".join([*plain_folders(file.folders, given), person])
        yield Placed(file, person, file.folders, file.stem if labelled else "", layout)


def _layout_of_names(files: list[File], given: str | None) -> str:
    """Tell ``alice.jpg`` from ``101_1.tif``, and both from ``member_001.jpg``, which could be either."""
    labelled = mostly_labelled((file.stem for file in files), given)
    names = {read_label(file.stem, given).rest if labelled else file.stem: file for file in files}
    # face_1.jpg and face/1.jpg count one person's samples, while 1_face.jpg names person 1.
    may_count = not files[0].stem[:1].isdigit() if labelled else bool(files[0].folders)
    if may_count and not any(map(clues.without_counter, names)):
        raise _ambiguous(f"No person is named in {files[0].name}.", "one", "flat")
    if clues.count_samples(names):
        return "numbered"
    if pair := clues.doubtful_pair(names):
        first, second = (names[name].name for name in pair)
        raise _ambiguous(f"Are {first} and {second} one person or two?", "numbered", "flat")
    return "flat"


def _without_nested(files: list[File], given: str | None, depth: int, on_skip: OnSkip) -> list[File]:
    """Leave out the odd subfolder of a person's. If most have them, the people may be a level further down."""
    people = {file.folders[depth] for file in files if len(file.folders) > depth}
    by_trait = {
        f.folders[depth]
        for f in files
        if len(f.folders) > depth + 1 and is_label(f.folders[depth + 1], given)
    }
    nested = [file for file in files if clues.subfolders(file.folders[depth + 1 :], given)]
    # In alice/iris beside alice/face, the odd folder is an unknown trait and does not put the layout in doubt.
    doubtful = [
        f for f in nested if f.folders[depth] not in by_trait or is_label(f.folders[depth + 1], given)
    ]
    if doubtful and 2 * len({file.folders[depth] for file in doubtful}) >= len(people):
        raise _ambiguous(f"Which folder of {doubtful[0].name} is the person?", "person", "session", "group")
    for file in nested:
        on_skip(
            file.name, "in a subfolder that could be another person or trait; --layout person takes it in"
        )
    left_out = {file.name for file in nested}
    return [file for file in files if file.name not in left_out]


def _check_one_person_each(files: list[File], given: str | None, depth: int) -> None:
    stems: dict[str, set[str]] = defaultdict(set)
    for file in _evidence(files):
        if len(file.folders) > depth:
            stems[file.folders[depth]].add(read_label(file.stem, given).rest)
    if folder := clues.crowded_folder(stems):
        example = next(file.name for file in files if file.folders[depth : depth + 1] == (folder,))
        doubt = f"Does the folder {folder}, with {example}, hold one person or several?"
        raise _ambiguous(doubt, "person", "numbered", "flat")
