"""What every page is made of, and how it becomes HTML of a bounded size through ``report.html``."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from jinja2 import Template

from multibio.datasets import Sample, SampleError
from multibio.datasets.notices import progress
from multibio.datasets.writing import write_private
from multibio.matchers.previews import WHOLE, Part, preview
from multibio.pipeline.execution import parallel
from multibio.pipeline.inputs import PathLike
from multibio.pipeline.results import Skipped

MOST_CASES = 200
"""Of one section. The CSV has every row."""

_SECTION_BYTES = 4_000_000  # of pictures and sound, after which a section ends early
_MOST_OF_CAPTION = 36  # characters

Tone = Literal["sure", "doubtful", "plain"]


class Card(NamedTuple):
    """One sample, or with None a file that is not at hand. ``marked`` draws the eye to it."""

    name: str
    sample: Sample | None
    note: str = ""
    marked: bool = False
    part: Part = WHOLE

    @property
    def caption(self) -> str:
        """The end of its name, from a folder's name if one is near."""
        if len(self.name) <= _MOST_OF_CAPTION:
            return self.name
        end = self.name[-_MOST_OF_CAPTION:]
        return "…" + end[max(end.find("/"), 0) :]


class Side(NamedTuple):
    """Samples that belong together, such as one person's, and how many ``more`` there are."""

    title: str
    cards: Sequence[Card]
    more: int = 0


class Case(NamedTuple):
    """One thing to judge: sides next to each other, under a verdict of a word or two."""

    verdict: str
    tone: Tone
    title: str
    sides: Sequence[Side]


class Section(NamedTuple):
    """The first of ``total`` cases of one kind."""

    title: str
    remark: str
    cases: Sequence[Case]
    total: int


class _Media(NamedTuple):
    """A preview in Base64. Both are empty if the sample cannot be shown."""

    picture: str = ""
    sound: str = ""


@dataclass(frozen=True)
class Report:
    """A page of results. It shows people, so treat it as their samples.

    Attributes:
        counts: The headline figures, each with what it counts.
        notes: What a reader must know first.
        skipped: The files that could not be used.
        unlisted: How many more of those there are.
    """

    title: str
    subtitle: str
    counts: Sequence[tuple[int, str]]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    skipped: Sequence[Skipped] = ()
    unlisted: int = 0

    def to_html(self) -> str:
        """The page, which reads the samples' files now. It has no script, and fetches nothing."""
        media = cache(_media)
        sections = [_within_size(section, media) for section in self.sections if section.total]
        layout = files("multibio.pipeline.pages").joinpath("report.html").read_text("utf-8")
        page = Template(layout, autoescape=True, trim_blocks=True, lstrip_blocks=True).render(
            report=self, sections=sections, media=media, most=MOST_CASES, version=version("multibio")
        )
        return page.encode("utf-8", "backslashreplace").decode()  # a file's name need not be valid text

    def save(self, path: PathLike) -> None:
        """Write the page to a file that only its owner can read."""
        write_private(Path(path), self.to_html().encode())


def tally(count: int, one: str, several: str) -> tuple[int, str]:
    """A headline figure, with the words that suit it."""
    return count, one if count == 1 else several


def first_cases(title: str, remark: str, cases: Iterable[Case], total: int) -> Section:
    """A section of as many cases as are shown. The others are never made."""
    return Section(title, remark, list(islice(cases, MOST_CASES)), total)


def first_cards(title: str, cards: Sequence[Card], most: int) -> Side:
    """A side with at most so many of its cards."""
    return Side(title, cards[:most], max(len(cards) - most, 0))


def _media(sample: Sample | None, part: Part) -> _Media:
    try:
        found = preview(sample, part) if sample else None
    except SampleError:
        found = None
    return _Media(b64encode(found.picture).decode(), b64encode(found.sound).decode()) if found else _Media()


def _within_size(section: Section, media: Callable[[Sample | None, Part], _Media]) -> Section:
    """The section up to the case that fills ``_SECTION_BYTES``."""

    def size_of(case: Case) -> int:
        cards = (card for side in case.sides for card in side.cards)
        return sum(len(encoded) for card in cards for encoded in media(card.sample, card.part))

    total = shown = 0
    for shown, size in enumerate(parallel(size_of, section.cases, ahead=2), 1):
        if (total := total + size) >= _SECTION_BYTES:
            break
        progress("Drawing", shown, len(section.cases))
    progress("Drawing", shown, shown)
    return section._replace(cases=section.cases[:shown])
