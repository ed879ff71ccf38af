"""What a gallery holds, and the error rates to expect of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from multibio.datasets.layouts.listing import natural_order
from multibio.fusion.calibration.matcher import Expected
from multibio.fusion.catalogue import DEFAULT_METHOD
from multibio.fusion.decision import identify_threshold
from multibio.pipeline.engine.soft import stored_traits
from multibio.pipeline.records.database import FORMAT, Database
from multibio.pipeline.records.session import FusionChoice
from multibio.pipeline.search.index import Index


@dataclass(frozen=True)
class MatcherInfo:
    """One matcher of a gallery.

    Attributes:
        reveals: What its stored templates give away.
        trained: Whether it was fitted on the gallery's people.
        calibrated_on: The source of its calibration, with the number of ``people`` and ``impostors``.
        expected: The error rates at some settings of ``fmr``.
    """

    modality: str
    name: str
    version: int
    models: Sequence[str]
    templates: int
    reveals: str
    trained: bool
    calibrated_on: str
    people: int
    impostors: int
    expected: Sequence[Expected]


@dataclass(frozen=True)
class GalleryInfo:
    """A whole gallery. ``identify_threshold`` is the score that a match needs by default."""

    people: int
    format: int
    encrypted: bool
    bytes: int
    identify_threshold: float
    fusion: str
    soft_traits: Sequence[str]
    matchers: Sequence[MatcherInfo]


def summarise(index: Index) -> GalleryInfo:
    database = index.database
    with database.reading() as session:
        settings = session.settings
        scorers, soft = index.scorers(settings.matchers, session), stored_traits(session)
    matchers = [
        MatcherInfo(
            column.modality,
            column.name,
            column.version,
            column.models,
            column.templates,
            scorer.matcher.reveals,
            bool(scorer.state),
            scorer.calibration.source,
            scorer.calibration.people,
            scorer.calibration.impostors,
            scorer.calibration.expected(),
        )
        for scorer, column in zip(scorers, settings.columns.values(), strict=True)
    ]
    threshold = identify_threshold(None, settings.people)
    size, fusion = database.path.stat().st_size, _in_words(settings.fusion)
    return GalleryInfo(settings.people, FORMAT, database.encrypted, size, threshold, fusion, soft, matchers)


def _in_words(choice: FusionChoice) -> str:
    chosen = choice.method + (f" with {choice.normalize}" if choice.normalize else "")
    if choice.traits or choice.method == DEFAULT_METHOD:
        return chosen
    return f"{DEFAULT_METHOD}, until {chosen} can be trained"


def list_people(database: Database) -> dict[str, dict[str, int]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    with database.reading() as session:
        names = session.names()
        for _, person, sample in session.all_samples():
            counts[person][sample.modality] += 1
    return {names[p]: dict(counts[p]) for p in sorted(names, key=lambda p: natural_order(names[p]))}
