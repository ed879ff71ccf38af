"""What names each trait and its units. A trait declares that in its own folder, through an entry point."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import entry_points

from multibio.datasets.formats.containers import CLIP_SUFFIXES, Medium, media_of
from multibio.datasets.names import clean_name, words_of
from multibio.datasets.sample import Sample

SIDES = ("left", "right")
SIDE_INITIALS = {"l": "left", "r": "right"}  # a side only beside another word of a unit, as in "L_index"
CLIP_WORDS = ("clip", "video")  # in place of a trait, they stand for all that a clip gives

_IMAGE_SUFFIXES = "jpg jpeg jfif png tif tiff bmp gif webp heic heif avif jp2 pgm ppm pbm pnm"


@dataclass(frozen=True)
class Trait:
    """How people name a trait.

    Attributes:
        name: The modality, such as ``fingerprint``.
        synonyms: Other words for it in the names of files and folders. Plurals are understood.
        suffixes: Extensions that only its files have. They sort files; the decoders go by content.
        units: Every unit that a person has, as a side, or a side and a part: ``left-index``. Empty if a person
            has just one. With None, any name is a unit, and samples with no name are taken as one unit.
        part_synonyms: Other words for the parts, such as ``pinky`` for ``little``.
        part_of: The trait whose name may stand beside a part without meaning that trait: ``left_hand_index``.
        crowd: What the people are called if one sample can hold several: ``faces``.
        medium: The track of a clip that gives a sample of it, if any: ``picture`` or ``sound``.
        channels: Its files may have several channels, of which a user can pick one.
        standard: The format in which its templates are exported, if there is one.
    """

    name: str
    synonyms: Collection[str] = ()
    suffixes: Collection[str] = ()
    units: Collection[str] | None = None
    part_synonyms: Mapping[str, str] = field(default_factory=dict)
    part_of: str = ""
    crowd: str = ""
    channels: bool = False
    standard: str = ""
    medium: Medium | None = None

    @cached_property
    def unit_words(self) -> frozenset[str]:
        """The sides and parts of which its units' names are made."""
        return frozenset(SIDES if self.units is None else (w for unit in self.units for w in unit.split("-")))

    def real_unit(self, name: str) -> str:
        """The name if it is that of a unit, or part of one as ``thumb`` is; else empty."""
        words = self.unit_words.intersection(name.split("-"))
        return name if self.units is None or name == unit_named(words) else ""

    def is_one_unit(self, name: str) -> bool:
        """Whether a person's samples under this name must all show the same unit. Unnamed ears need not."""
        return not self.units or name in self.units


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words of all traits, for look-up.

    Attributes:
        modalities, suffixes: The modality that each word, or each extension, stands for.
        parts: The part that each word stands for, with its trait.
        media: The extensions of images, of clips and of every trait's own formats.
    """

    traits: Mapping[str, Trait]
    modalities: Mapping[str, str]
    suffixes: Mapping[str, str]
    parts: Mapping[str, tuple[str, Trait]]
    media: Collection[str]


_declared: dict[str, Trait] = {}


@cache
def vocabulary() -> Vocabulary:
    """That of the traits in the group ``multibio.traits``, of any other with a matcher, and of those declared."""
    plain = (Trait(point.name.partition(".")[0]) for point in entry_points(group="multibio.matchers"))
    described = (point.load() for point in entry_points(group="multibio.traits"))
    traits = {trait.name: trait for trait in (*plain, *described, *_declared.values())}
    suffixes = {suffix: name for name, trait in traits.items() for suffix in trait.suffixes}
    return Vocabulary(
        traits,
        {
            _squeezed(word) + plural: name
            for name, trait in traits.items()
            for word in (name, *trait.synonyms)
            for plural in ("", "s")
        },
        suffixes,
        {
            word: (trait.part_synonyms.get(word, word), trait)
            for trait in traits.values()
            for word in (*trait.unit_words.difference(SIDES), *trait.part_synonyms)
        },
        {*_IMAGE_SUFFIXES.split(), *CLIP_SUFFIXES, *suffixes},
    )


def declare(trait: Trait) -> None:
    """Add a trait for this process alone, as an entry point does for every process."""
    _declared[trait.name] = trait
    vocabulary.cache_clear()


def trait_of(modality: str) -> Trait:
    return vocabulary().traits.get(modality) or Trait(modality)


def traits_in(media: Collection[Medium]) -> list[str]:
    """The modalities that a clip with these tracks gives."""
    return sorted(name for name, trait in vocabulary().traits.items() if trait.medium in media)


def clip_traits(sample: Sample) -> list[str]:
    """The modalities that a clip gives, by its tracks; none for any other sample."""
    return traits_in(media_of(sample))


def modality_named(word: str) -> str | None:
    """The modality that a word such as ``Faces``, ``finger`` or ``speech`` names, if any."""
    return vocabulary().modalities.get(_squeezed(word))


def clean_modality(text: str) -> str:
    """The modality that a user named by any of its words. An unknown one stays as written."""
    return modality_named(text) or text.strip()


def unit_word(word: str) -> str | None:
    """The side or part that a lower-case word stands for, if any."""
    if word in vocabulary().parts:
        return vocabulary().parts[word][0]
    return word if word in SIDES else SIDE_INITIALS.get(word)


def unit_named(words: Iterable[str]) -> str:
    """The side and part among some lower-case words, such as ``left-index``; empty if none or several."""
    words, known = set(words), vocabulary().parts
    parts = {known[word][0] for word in words & known.keys()}
    sides = {SIDE_INITIALS.get(word, word) for word in words & {*SIDES, *(SIDE_INITIALS if parts else ())}}
    return "-".join([*sides, *parts]) if len(sides) < 2 and len(parts) < 2 else ""


def clean_unit(text: str) -> str:
    """A unit in its one form: ``Left Index``, ``index_left`` and ``L index finger`` are ``left-index``."""
    meant = [unit_word(word) for word in words_of(text) if not modality_named(word)]
    unit = unit_named(filter(None, meant)) if all(meant) else ""
    return unit or re.sub(r"[\s_-]+", "-", clean_name(text.lower())).strip("-")


def _squeezed(word: str) -> str:
    return re.sub(r"[\s_.-]", "", word.lower())
