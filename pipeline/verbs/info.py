"""What a gallery holds, and the error rates to expect of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from multibio.datasets.attributes import Where, conditions
from multibio.datasets.layouts.listing import natural_order
from multibio.fusion.calibration.matcher import Expected
from multibio.fusion.catalogue import DEFAULT_METHOD
from multibio.fusion.decision import identify_threshold
from multibio.matchers import ModelUnavailable
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.records import lookups
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.settings import Column, FusionChoice, Settings
from multibio.pipeline.records.soft import stored_traits
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.choice import upgrade_advice


@dataclass(frozen=True)
class MatcherInfo:
    """One matcher of a gallery.

    Attributes:
        reveals: What its stored templates give away.
        trained: Whether it was fitted on the gallery's people.
        calibrated_on: The source of its calibration, with the number of ``people`` and ``impostors``.
        expected: The error rates at some settings of ``fmr``.
        checksums: The SHA-256 of each model's file, where the gallery has recorded it.
        problem: Why this installation cannot use the templates, if so. What they reveal, and how they
            are calibrated, is then unknown.
        own: For a user's model, its ``file``, ``sha256`` and ``description``.
    """

    modality: str
    name: str
    version: int
    models: Sequence[str]
    templates: int
    reveals: str = ""
    trained: bool = False
    calibrated_on: str = ""
    people: int = 0
    impostors: int = 0
    expected: Sequence[Expected] = ()
    checksums: Mapping[str, str] = field(default_factory=dict)
    problem: str = ""
    own: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class GalleryInfo:
    """A whole gallery. ``identify_threshold`` is the score that a match needs by default.

    Attributes:
        attributes: How many people have each.
        advice: Of a better matcher that is at hand, an upgrade that is unfinished, or a user's model that is lost.
    """

    people: int
    format: int
    encrypted: bool
    bytes: int
    identify_threshold: float
    fusion: str
    soft_traits: Sequence[str]
    matchers: Sequence[MatcherInfo]
    attributes: Mapping[str, int]
    advice: Sequence[str]


def summarise(index: Index) -> GalleryInfo:
    database = index.database
    with database.reading() as session:
        settings, format, soft = session.settings, session.format, stored_traits(session)
        matchers = [
            _describe(column, None if column.problem else index.fitted.scorer(session, key))
            for key, column in settings.columns.items()
        ]
    threshold = identify_threshold(None, settings.people)
    size, fusion = database.store.size(), _in_words(settings.fusion)
    unfinished = [f"the upgrade to {c.name} is unfinished; run it again" for c in settings.staged.values()]
    advice = [*(unfinished or upgrade_advice(settings.matchers)), *_lost_models(settings)]
    details = fusion, soft, matchers, settings.attributes, advice
    return GalleryInfo(settings.people, format, database.encrypted, size, threshold, *details)


def _describe(column: Column, scorer: Scorer | None) -> MatcherInfo:
    stored = column.modality, column.name, column.version, column.models, column.templates
    own = (
        {key: column.own.to_json()[key] for key in ("file", "sha256", "description")} if column.own else None
    )
    checksums = column.checksums | ({column.name: column.own.sha256} if column.own else {})
    if scorer is None:
        return MatcherInfo(*stored, checksums=checksums, problem=column.problem, own=own)
    calibration = scorer.calibration
    basis = calibration.source, calibration.people, calibration.impostors, calibration.expected()
    return MatcherInfo(*stored, scorer.matcher.reveals, bool(scorer.state), *basis, checksums, own=own)


def _lost_models(settings: Settings) -> Iterator[str]:
    for model in filter(None, (column.own for column in settings.columns.values())):
        try:
            model.find()
        except ModelUnavailable as error:
            yield str(error)


def _in_words(choice: FusionChoice) -> str:
    chosen = choice.method + (f" with {choice.normalize}" if choice.normalize else "")
    if choice.traits or choice.method == DEFAULT_METHOD:
        return chosen
    return f"{DEFAULT_METHOD}, until {chosen} can be trained"


def list_people(database: Database, where: Where) -> dict[str, dict[str, int]]:
    counts = lookups.sample_counts(database, conditions(where))
    return {name: counts[name] for name in sorted(counts, key=natural_order)}
