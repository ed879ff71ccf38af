"""The names of traits, units and people, as people write them and in the one form that is stored."""

import re
import unicodedata
from collections.abc import Iterable

_SYNONYMS = {
    "face": "face facial portrait headshot mugshot selfie",
    "fingerprint": "fingerprint finger fp",
    "hand": "hand handshape handgeometry",
    "ear": "ear",
    "voice": "voice speech audio voiceprint",
    "signature": "signature sig",
}
_MODALITY_OF_WORD = {
    word + plural: modality
    for modality, words in _SYNONYMS.items()
    for word in words.split()
    for plural in ("", "s")
}

# Extensions by what they hold. They are hints for sorting files; the decoders go by content.
_MODALITY_OF_SUFFIX = {
    **dict.fromkeys(["wsq", "fmr", "ist", "iso", "ansi"], "fingerprint"),
    **dict.fromkeys(["wav", "flac", "ogg", "oga", "opus", "mp3", "m4a", "aac", "amr"], "voice"),
    **dict.fromkeys(["aif", "aiff", "caf", "wma", "sph"], "voice"),
    **dict.fromkeys(["svc", "inkml"], "signature"),
}
MEDIA_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jfif", "png", "tif", "tiff", "bmp", "gif", "webp", "heic", "heif", "avif", "jp2"}
    | {"pgm", "ppm", "pbm", "pnm", *_MODALITY_OF_SUFFIX}
)

SIDES = {"left": "left", "right": "right"}
FINGERS = {name: name for name in ("thumb", "index", "middle", "ring", "little")}
FINGERS |= {"forefinger": "index", "pointer": "index", "pinky": "little", "pinkie": "little"}
SIDE_INITIALS = {"l": "left", "r": "right"}  # a side only beside a finger's name

# A run of letters or of digits. A capital after a small letter starts a new word, as in "LeftIndex".
WORD = re.compile(r"(?i:finger[ _-]?prints?)|[^\W\d_](?:(?!(?<=[a-z])[A-Z])[^\W\d_])*|\d+")


def words_of(text: str) -> list[str]:
    """The words and numbers of a name, in lower case."""
    return [word.lower() for word in WORD.findall(text)]


def modality_named(word: str) -> str | None:
    """The trait that a word such as ``Faces``, ``finger`` or ``speech`` names, if any."""
    return _MODALITY_OF_WORD.get(re.sub(r"[\s_.-]", "", word.lower()))


def clean_modality(text: str) -> str:
    """A trait that the user named: one of the six by any of its names, or a plug-in's as written."""
    return modality_named(text) or text.strip()


def modality_of_suffix(suffix: str) -> str | None:
    """The trait of a lower-case extension, without its dot, that only one trait has."""
    return _MODALITY_OF_SUFFIX.get(suffix)


def clean_name(text: str) -> str:
    """A person's name in its one form, however its accents were composed and whatever spaces it has."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def unit_named(words: Iterable[str]) -> str:
    """The side and finger among some lower-case words, such as ``left-index``; empty if none or several."""
    words = set(words)
    fingers = {FINGERS[word] for word in words & FINGERS.keys()}
    side_names = SIDES | SIDE_INITIALS if fingers else SIDES
    sides = {side_names[word] for word in words & side_names.keys()}
    return "-".join([*sides, *fingers]) if len(sides) < 2 and len(fingers) < 2 else ""


def clean_unit(text: str) -> str:
    """A unit in its one form: ``Left Index``, ``index_left`` and ``L index finger`` are ``left-index``."""
    words = [word for word in words_of(text) if not modality_named(word)]
    known = all(word in SIDES or word in SIDE_INITIALS or word in FINGERS for word in words)
    unit = unit_named(SIDE_INITIALS.get(word, word) for word in words) if known else ""
    return unit or re.sub(r"[\s_-]+", "-", clean_name(text.lower())).strip("-")
