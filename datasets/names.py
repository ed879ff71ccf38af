"""The names of people and files: their one stored form, and the words in them."""

import re
import unicodedata

# A run of letters or of digits. A capital after a small letter starts a new word, as in "LeftIndex".
WORD = re.compile(r"(?i:finger[ _-]?prints?)|[^\W\d_](?:(?!(?<=[a-z])[A-Z])[^\W\d_])*|\d+")


def words_of(text: str) -> list[str]:
    """The words and numbers of a name, in lower case."""
    return [word.lower() for word in WORD.findall(text)]


def clean_name(text: str) -> str:
    """A person's name in its one form, however its accents were composed and whatever spaces it has."""
    return " ".join(unicodedata.normalize("NFC", text).split())
