"""What a gallery has learnt from its people: stored, read back, and learnt again when it is outdated."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from safetensors.numpy import load, save

from multibio.datasets.notices import log
from multibio.fusion import DEFAULT_METHOD, load_method
from multibio.fusion.methods.rescaled import Rescaled
from multibio.pipeline.engine import fusion, training
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.fusion import TrainedFusion
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.encoding import decode_scorer, encode_scorer
from multibio.pipeline.records.memo import Memo
from multibio.pipeline.records.session import Session
from multibio.pipeline.records.settings import NO_REVISION, FusionChoice, Settings

_GROWTH = 1.2  # times the templates of the last fit, past which another is due
_MOST_IN_MEMORY = 100  # templates that a reader trains on: every command pays for them, until the next write
_MOST_OF_ONE = 4  # of those, from one person


class Fitted:
    """One gallery's scorers and fusion, kept in memory. It writes nothing.

    Where a matcher has been revised, they are trained afresh as by ``refit``, but on fewer templates.
    """

    def __init__(self) -> None:
        self._scorers = Memo[Scorer]()
        self._fusion = Memo[TrainedFusion | None]()

    def scorer(self, session: Session, key: str) -> Scorer:
        column = session.settings.columns[key]
        make = partial(_provisional if column.revised else _stored, session, key)
        return self._scorers.get(session, key, column.fitted_at, make)

    def fusion(self, session: Session) -> TrainedFusion | None:
        """None where the default serves."""
        settings = session.settings

        def make() -> TrainedFusion | None:
            if any(column.revised for column in settings.columns.values()):
                scorers = [self.scorer(session, key) for key in _usable(settings)]
                return _trained_fusion(
                    settings.fusion, scorers, _fusion_sample(session, settings.fusion), settings
                )
            rescaled = Rescaled(load_method(load(session.document("fusion"))), settings.fusion.people)
            return TrainedFusion(rescaled, settings.fusion.traits)

        return (
            self._fusion.get(session, "", settings.fusion.fitted_at, make) if settings.fusion.traits else None
        )


def due(settings: Settings) -> list[str]:
    """The keys of the matchers that were revised, lost templates or grew by a good share since their last fit."""
    return [
        key
        for key, column in settings.columns.items()
        if column.fitted_on is None or column.templates > _GROWTH * column.fitted_on or column.revised
    ]


def refit(database: Database, method: tuple[str, str | None] | None = None) -> None:
    """Train the matchers that are ``due``, and then the fusion. ``method`` is a new method and normalisation.

    No lock is held meanwhile. If someone is erased in that time, or another fit is stored, it starts again.
    """
    while True:
        with database.reading() as session:
            settings, stamp = session.settings, session.stamp
            if not (outdated := due(settings)) and not method:
                return
            choice = FusionChoice(*(method or (settings.fusion.method, settings.fusion.normalize)))
            usable = _usable(settings)
            samples = {key: _training_sample(session, key) for key in usable if key in outdated}
            people = _fusion_sample(session, choice)
            scorers = {key: _stored(session, key) for key in usable if people and key not in outdated}
        scorers |= {key: training.train(settings.columns[key].matcher, own) for key, own in samples.items()}
        fitted = _trained_fusion(choice, [scorers[key] for key in usable if people], people, settings)
        with database.writing() as session:
            if session.follows(stamp) and _basis(session.settings) == _basis(settings):
                for key in outdated:
                    store_scorer(session, key, scorers.get(key))
                _store_fusion(session, choice, fitted)
                if method:
                    session.audit.record("fusion", method=choice.method, normalize=choice.normalize)
                return


def store_scorer(session: Session, key: str, scorer: Scorer | None) -> None:
    """With None, for want of its matcher, the old fit is erased: it may hold traces of someone who is gone."""
    column, generation = session.settings.columns[key], session.settings.generation
    if scorer is None or scorer.state or column.revised or _stored(session, key).state:
        column.state_changed_at = generation
    column.revision = scorer.matcher.revision if scorer else NO_REVISION
    column.fitted_on, column.fitted_at = column.templates, generation
    session.save_document(f"fitted {key}", encode_scorer(scorer) if scorer else b"")


def _store_fusion(session: Session, choice: FusionChoice, fitted: TrainedFusion | None) -> None:
    if fitted:
        choice.traits, choice.people = list(fitted.traits), fitted.rescaled.people
    choice.fitted_at, session.settings.fusion = session.settings.generation, choice
    session.save_document("fusion", save(fitted.rescaled.method.to_arrays()) if fitted else b"")


def _basis(settings: Settings) -> object:
    """What must not change between reading the templates and storing what was learnt from them."""
    return (
        settings.deletions,
        settings.fusion,
        {key: column.fitted_at for key, column in settings.columns.items()},
    )


def _usable(settings: Settings) -> list[str]:
    return [key for key, column in settings.columns.items() if not column.problem]


def _stored(session: Session, key: str) -> Scorer:
    column = session.settings.columns[key]
    matcher = column.matcher
    return (
        decode_scorer(session.document(f"fitted {key}"), matcher)
        if column.fitted_at
        else Scorer.unfitted(matcher)
    )


def _provisional(session: Session, key: str) -> Scorer:
    matcher, entries = session.settings.columns[key].matcher, _training_sample(session, key)
    if entries and len(entries) > _MOST_IN_MEMORY:
        log.warning(
            "%s has changed, and learns from just a few people until this gallery is next written to. "
            "Run `multibio enroll` on it, even with nothing new.",
            matcher.name,
        )
        order = np.argsort(entries.person, kind="stable")
        turn = np.arange(len(order)) - np.searchsorted(entries.person[order], entries.person[order])
        entries = entries.take(order[turn < _MOST_OF_ONE][:_MOST_IN_MEMORY])
    return training.train(matcher, entries)


def _training_sample(session: Session, key: str) -> Entries | None:
    return session.blocks.sample(key, training.MOST_TRAINED)


def _fusion_sample(session: Session, choice: FusionChoice) -> dict[str, Entries]:
    """The templates that a method is trained on; none for the default, which needs no training."""
    if choice.method == DEFAULT_METHOD:
        return {}
    return session.blocks.entries_of(session.people.sample(fusion.MOST_PEOPLE))


def _trained_fusion(
    choice: FusionChoice, scorers: Sequence[Scorer], people: Mapping[str, Entries], settings: Settings
) -> TrainedFusion | None:
    if not people:
        return None
    return fusion.fit_fusion(choice.method, choice.normalize, scorers, people, settings.last_person)
