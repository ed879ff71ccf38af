"""A gallery as it is searched: scorers and shards of references, kept in memory and up to date."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from multibio.matchers.indexed import IndexedMatcher
from multibio.pipeline.engine.entries import Entries, References
from multibio.pipeline.engine.fusion import TrainedFusion
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.execution import LOCAL, Executor
from multibio.pipeline.records.blocks import MOST_IN_BLOCK
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.encoding import decode_entries
from multibio.pipeline.records.fitting import Fitted
from multibio.pipeline.records.people import Person
from multibio.pipeline.records.session import Session
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.search.nominees import Indexed
from multibio.pipeline.store.errors import GalleryError

_SHARD_BYTES = 2**25  # of templates: a few copies of this much are in memory while a shard loads
_TAIL_SHARE = 16  # the newest people are a shard of their own, this much smaller, which is cheap to reload

Shard = Mapping[str, References]
"""Each matcher's references for one run of people's numbers."""

Kept = Mapping[str, References | Indexed]
"""A shard as it stays in memory. Of an ``IndexedMatcher``, that is only the index."""


@dataclass(frozen=True)
class View:
    """One state of a gallery. Later writes do not change it.

    Attributes:
        people: How many are searched.
        among: Their numbers, if that is not everyone.
    """

    scorers: Sequence[Scorer]
    fusion: TrainedFusion | None
    shards: Sequence[Kept]
    people: int
    stamp: str
    among: np.ndarray | None


class Index:
    """Reads only the traits that are asked for, and again only what has been written since.

    Attributes:
        fitted: The scorers and the fusion.
    """

    def __init__(self, database: Database, executor: Executor = LOCAL) -> None:
        self.database = database
        self.executor = executor
        self.fitted = Fitted()
        self._lock = threading.Lock()
        self._stamp, self._generation = "", 0
        self._references: dict[tuple[str, int, int], References | Indexed | None] = {}

    def matchers(self) -> dict[str, list[str]]:
        """The names of each trait's matchers."""
        return self.database.settings().matchers

    def scorers(self, modalities: Collection[str], session: Session | None = None) -> list[Scorer]:
        """The scorers for new samples of some traits. A model that is not the gallery's own is refused."""
        if session is None:
            with self.database.reading() as session:
                return self.scorers(modalities, session)
        session.settings.require_models(modalities)
        return self._scorers(session, modalities)

    def fusion(self, session: Session | None = None) -> TrainedFusion | None:
        """The gallery's own fusion method; None where the default serves."""
        if session is None:
            with self.database.reading() as session:
                return self.fusion(session)
        return self.fitted.fusion(session)

    def view(self, modalities: Collection[str], conditions: Mapping[str, Collection[str]] = {}) -> View:
        """Everyone's references of some traits, and who among them meets any ``conditions`` on attributes."""
        with self._lock, self.database.reading() as session:
            scorers, ranges = self._scorers(session, modalities), _shard_ranges(session.settings)
            self._forget_stale(session, ranges)
            by_key = {scorer.key: scorer for scorer in scorers}
            places = [(key, start, stop) for start, stop in ranges for key in by_key]
            absent = [place for place in places if place not in self._references]
            filled = [place for place in absent if session.blocks.starts(*place)]
            stored = (_Stored(by_key[place[0]], [*session.blocks.encoded(*place)]) for place in filled)
            made = dict(zip(filled, self.executor.keep(_references_of, stored), strict=True))
            self._references |= {place: made.get(place) for place in absent}
            shards = [
                {s.key: r for s in scorers if (r := self._references[s.key, *b]) is not None} for b in ranges
            ]
            among = np.array(session.people.where(conditions), np.int64) if conditions else None
            people = session.settings.people if among is None else len(among)
            return View(
                scorers,
                self.fitted.fusion(session),
                [shard for shard in shards if shard],
                people,
                session.stamp,
                among,
            )

    def records(self, view: View, people: Iterable[int]) -> dict[int, Person]:
        """The records of people who were found in a view, unless they have been removed since."""
        with self._reading_after(view) as session:
            return session.people.records(people)

    def entries(self, view: View, people: Sequence[int]) -> dict[str, Entries]:
        """The templates that the same people have now, for the view's scorers."""
        with self._reading_after(view) as session:
            return session.blocks.entries_of(people, [scorer.key for scorer in view.scorers])

    def outdated(self, view: View) -> bool:
        """Whether an upgrade has since taken away one of a view's matchers, and so its templates."""
        return not {scorer.key for scorer in view.scorers} <= self.database.settings().columns.keys()

    @contextmanager
    def _reading_after(self, view: View) -> Iterator[Session]:
        with self.database.reading() as session:
            if not session.follows(view.stamp):  # people's numbers may be others' by now
                raise GalleryError(
                    f"{self.database.store.name}: was replaced during the search; search again"
                )
            yield session

    def _scorers(self, session: Session, modalities: Collection[str]) -> list[Scorer]:
        columns = session.settings.columns
        return [self.fitted.scorer(session, key) for key in columns if columns[key].modality in modalities]

    def _forget_stale(self, session: Session, ranges: Collection[tuple[int, int]]) -> None:
        settings = session.settings
        self._references = {
            k: kept for k, kept in self._references.items() if self.executor.still_holds(kept)
        }
        if not session.follows(self._stamp):
            self._references.clear()
        elif settings.generation > self._generation:
            changed = session.blocks.changed_since(self._generation)
            for key, start, stop in list(self._references):
                if (
                    (start, stop) not in ranges
                    or key not in settings.columns
                    or settings.columns[key].state_changed_at > self._generation
                    or any(start <= first < stop for first in changed)
                ):
                    del self._references[key, start, stop]
        self._stamp, self._generation = session.stamp, settings.generation


def _shard_ranges(settings: Settings) -> list[tuple[int, int]]:
    """The people's numbers of each shard, from and before. They are whole blocks."""
    largest = max((column.size for column in settings.columns.values()), default=0)
    fitting = _SHARD_BYTES * settings.people // max(largest, 1)
    span = max(1 << fitting.bit_length() >> 1, MOST_IN_BLOCK)
    tail = max(span // _TAIL_SHARE, MOST_IN_BLOCK)
    newest = settings.last_person - settings.last_person % tail
    return list(pairwise([*range(0, newest, span), newest, newest + tail]))


@dataclass
class _Stored:
    scorer: Scorer
    blocks: list[bytes]


def _references_of(stored: _Stored) -> References | Indexed:
    references = stored.scorer.references(Entries.join([decode_entries(block) for block in stored.blocks]))
    matcher, state = stored.scorer.matcher, stored.scorer.state
    return Indexed.of(references, matcher, state) if isinstance(matcher, IndexedMatcher) else references
