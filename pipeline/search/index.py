"""A gallery as it is searched: scorers and shards of references, kept in memory and up to date."""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from multibio.pipeline.engine.entries import Entries, References
from multibio.pipeline.engine.fusion import TrainedFusion, fit_fusion
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.training import current_scorer
from multibio.pipeline.execution import LOCAL, Executor
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.encoding import decode_entries
from multibio.pipeline.records.session import MOST_IN_BLOCK, Session, Settings

_SHARD_BYTES = 2**25  # of templates: a few copies of this much are in memory while a shard loads
_TAIL_SHARE = 16  # the newest people are a shard of their own, this much smaller, which is cheap to reload

Shard = Mapping[str, References]
"""Each matcher's references for one run of people's numbers."""


@dataclass(frozen=True)
class View:
    """One state of a gallery. Later writes do not change it."""

    scorers: Sequence[Scorer]
    shards: Sequence[Shard]
    people: int


class Index:
    """Reads only the traits that are asked for, and again only what has been written since."""

    def __init__(self, database: Database, executor: Executor = LOCAL) -> None:
        self.database = database
        self.executor = executor
        self._lock = threading.RLock()
        self._training = threading.RLock()  # taken only inside a transaction
        self._identity = ""
        self._generation = 0
        self._scorers: dict[str, tuple[int, Scorer]] = {}
        self._fusion: tuple[object, TrainedFusion | None] = None, None
        self._references: dict[tuple[str, int, int], References | None] = {}

    def matchers(self) -> dict[str, list[str]]:
        """The names of each trait's matchers."""
        with self.database.reading() as session:
            return session.settings.matchers

    def scorers(self, modalities: Collection[str], session: Session | None = None) -> list[Scorer]:
        """The scorers of some traits."""
        if session is None:
            with self.database.reading() as session:
                return self.scorers(modalities, session)
        scorers = []
        for key, column in session.settings.columns.items():
            if column.modality in modalities:
                stamp = hash((session.settings.identity, column.fitted_at))
                with self._training:
                    cached = self._scorers.get(key)
                    if cached is None or cached[0] != stamp:
                        cached = self._scorers[key] = stamp, current_scorer(session, key)
                scorers.append(cached[1])
        return scorers

    def fusion(self, session: Session | None = None) -> TrainedFusion | None:
        """The gallery's own fusion method; None where the default serves."""
        if session is None:
            with self.database.reading() as session:
                return self.fusion(session)
        settings = session.settings
        stamp = settings.identity, settings.fusion.fitted_at
        with self._training:
            if self._fusion[0] != stamp:
                if settings.fusion.traits and any(column.revised for column in settings.columns.values()):
                    self._fusion = stamp, fit_fusion(session, self.scorers(settings.matchers, session))
                else:
                    self._fusion = stamp, TrainedFusion.read(session)
            return self._fusion[1]

    def view(self, modalities: Collection[str]) -> View:
        """Everyone's references of some traits."""
        with self._lock, self.database.reading() as session:
            scorers, ranges = self.scorers(modalities, session), _shard_ranges(session.settings)
            self._forget_stale(session, ranges)
            by_key = {scorer.key: scorer for scorer in scorers}
            places = [(key, start, stop) for start, stop in ranges for key in by_key]
            absent = [place for place in places if place not in self._references]
            filled = [place for place in absent if session.has_blocks(*place)]
            stored = (_Stored(by_key[place[0]], [*session.blocks(*place)]) for place in filled)
            made = dict(zip(filled, self.executor.keep(_references_of, stored), strict=True))
            self._references |= {place: made.get(place) for place in absent}
            shards = [
                {s.key: r for s in scorers if (r := self._references[s.key, *b]) is not None} for b in ranges
            ]
            return View(scorers, [shard for shard in shards if shard], session.settings.people)

    def _forget_stale(self, session: Session, ranges: Collection[tuple[int, int]]) -> None:
        settings = session.settings
        self._references = {
            k: kept for k, kept in self._references.items() if self.executor.still_holds(kept)
        }
        if settings.identity != self._identity or settings.generation < self._generation:
            self._references.clear()
        elif settings.generation > self._generation:
            changed = session.changed_since(self._generation)
            for key, start, stop in list(self._references):
                column = settings.columns[key]
                if (
                    (start, stop) not in ranges
                    or column.state_changed_at > self._generation
                    or any(start <= first < stop for first in changed)
                ):
                    del self._references[key, start, stop]
        self._identity, self._generation = settings.identity, settings.generation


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


def _references_of(stored: _Stored) -> References:
    entries = Entries.join([decode_entries(block) for block in stored.blocks])
    return stored.scorer.references(entries)
