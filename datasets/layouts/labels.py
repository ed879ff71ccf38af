"""What the names of files and folders say about a sample's trait and unit."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from multibio.datasets.formats.containers import CLIP_SUFFIXES, media_of
from multibio.datasets.layouts.listing import File
from multibio.datasets.names import WORD, clean_name, words_of
from multibio.datasets.sample import Sample
from multibio.datasets.traits import (
    Vocabulary,
    modality_named,
    trait_of,
    traits_in,
    unit_named,
    unit_word,
    vocabulary,
)

_CLIP_FOLDERS = ("video", "videos", "clip", "clips", "movie", "movies")
# Words that say nothing of whose sample it is, as in "face_images" and "IMG_0042".
FILLERS = frozenset(
    {"image", "images", "img", "imgs", "photo", "photos", "pic", "pics", "picture", "pictures", "scan"}
    | {"scans", "sample", "samples", "recording", "recordings", "data", "dsc", "dscn", "pxl", "frame"}
    | {"vid", "mov", "mvi", *_CLIP_FOLDERS}
)
_SEPARATORS = " _-.,"
_SURNAMES = ("little", "ring")  # parts only beside a side or a trait, or alone: not in "Ann Little"


class Label(NamedTuple):
    """The name of one file or folder, split into what it says of the sample and what remains."""

    modality: str | None = None
    unit: str = ""
    rest: str = ""

    @property
    def says_something(self) -> bool:
        """Whether a trait or a unit is named."""
        return bool(self.modality or self.unit)

    @property
    def says_no_more(self) -> bool:
        """Whether a trait or a unit is named, and nothing that could be a person."""
        return self.says_something and FILLERS.issuperset(words_of(self.rest))


def read_label(name: str, given: str | None = None) -> Label:
    """Split a name such as ``alice_left-index_1``. The modality ``given`` need not be a known one."""
    return _read_label(name, given, vocabulary())


@lru_cache(maxsize=4096)
def _read_label(name: str, given: str | None, known: Vocabulary) -> Label:
    spans = list(WORD.finditer(name))
    words = [span[0].lower() for span in spans]
    traits = {word: trait for word in words if (trait := _trait_named(word, given))}
    unit = unit_named(words)
    if unit in _SURNAMES and not traits and any(w.isalpha() and w not in FILLERS | {unit} for w in words):
        unit = ""
    if not traits and not unit:
        return Label(rest=name)

    named = set(traits.values())
    side, _, part = unit.rpartition("-")
    if part in known.parts:
        whose = known.parts[part][1]
        named = {whose.name} if side or named & {whose.name, whose.part_of} else named
    taken = traits.keys() | {word for word in words if unit_word(word) in unit.split("-")}
    rest = name
    for span, word in zip(reversed(spans), reversed(words), strict=True):
        if word in taken:
            rest = rest[: span.start()].rstrip(_SEPARATORS) + rest[span.end() :]
    return Label(named.pop() if len(named) == 1 else None, unit, rest.strip(_SEPARATORS))


def _trait_named(word: str, given: str | None) -> str | None:
    return given if given and word in (given, f"{given}s") else modality_named(word)


def is_label(folder: str, given: str | None) -> bool:
    """Whether a folder is named after a trait, a unit or clips, and nothing else."""
    return folder.lower() in (given, *_CLIP_FOLDERS) or read_label(folder, given).says_no_more


def plain_folders(folders: Iterable[str], given: str | None) -> list[str]:
    """The folders that are not named after a trait or a unit."""
    return [clean_name(folder) for folder in folders if not is_label(folder, given)]


def mostly_labelled(names: Iterable[str], given: str | None) -> bool:
    """Whether most names hold a trait or a unit. Where few do, they are people: Hand, Little, Finger."""
    labelled = [read_label(name, given).says_something for name in names]
    return 2 * sum(labelled) > len(labelled)


class Sorter:
    """Turns files into samples by their labels, and counts those that belong to another trait.

    Args:
        given: The trait that the user asked for, if any.
        around: Names of the enclosing folders, innermost first: the last resort for a trait.
    """

    def __init__(self, given: str | None, around: Sequence[str] = ()) -> None:
        self.given = given
        labels = [read_label(name, given) for name in around if is_label(name, given)]
        self.around = next((label.modality for label in labels if label.modality), None)
        self.unit = next(
            (label.unit for label in labels if label.unit not in vocabulary().parts), ""
        )  # not Little
        self.others: list[str] = []
        self.untold: list[str] = []

    def samples(self, file: File, folders: Sequence[str], stem: str) -> list[Sample]:
        """The file's samples, going by those parts of its path that do not name its person.

        There is one at most, unless it is a clip that nothing narrows to one trait.
        """
        labels = [read_label(folder, self.given) for folder in folders if is_label(folder, self.given)]
        # A clip called "selfie" or "speech" has both traits all the same.
        own = read_label(stem, self.given)
        if file.suffix not in CLIP_SUFFIXES or own.modality in words_of(stem):
            labels.append(own)
        named = [label.modality for label in labels if label.modality]
        parts = [one for one in named if trait_of(one).part_of == named[0]]  # left-hand/index-finger.png
        modalities = (parts + named)[:1] or self._by_contents(file)
        if not modalities:
            self.untold.append(file.name)
        elif self.given and self.given not in modalities:
            self.others.append(file.name)
            return []
        units = [self.unit, *(label.unit for label in labels)]
        return [Sample(file.path, modality, file.name, unit_of(modality, units)) for modality in modalities]

    def _by_contents(self, file: File) -> list[str]:
        """The traits of a file whose path names none."""
        if modality := vocabulary().suffixes.get(file.suffix):
            return [modality]
        assumed = self.given or self.around
        may_be_clip = file.suffix in CLIP_SUFFIXES or not (assumed or file.suffix in vocabulary().media)
        media = media_of(Sample(file.path, "")) if may_be_clip else set()
        if file.suffix in CLIP_SUFFIXES and not media:  # reading it tells what is wrong
            media = {"picture"}
        return [assumed] if assumed and media != {"sound"} else traits_in(media)


def unit_of(modality: str, units: Sequence[str]) -> str:
    """The unit that the parts of a path name together, if the trait has such a unit."""
    words = trait_of(modality).unit_words.intersection("-".join(units).split("-"))
    return unit_named(words) if words else ""
