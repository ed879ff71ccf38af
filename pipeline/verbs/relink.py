"""A gallery is told where its user's model is now, and takes on that model's latest calibration."""

from collections.abc import Iterable

from multibio.datasets import InputError
from multibio.matchers import Matcher
from multibio.matchers.own.matcher import OwnMatcher
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.verbs.choice import Names, named_matchers


def relink(database: Database, names: Names) -> None:
    """Refuses a file that is not the gallery's model, with the gallery's description."""
    enrolled = database.settings().matchers
    named = [one for own in named_matchers(enrolled, names, enrolled).values() for one in own]
    for matcher in named:
        if matcher.name not in enrolled[matcher.modality]:
            raise InputError(
                f"the gallery's {matcher.modality} is enrolled with {' and '.join(enrolled[matcher.modality])}, "
                f"and {matcher.name} is another model or description; `multibio gallery upgrade` moves to it"
            )
    follow_models(database, named)


def follow_models(database: Database, matchers: Iterable[Matcher]) -> None:
    """Record the places and calibrations of those of the matchers that the gallery has. Mostly nothing is due."""
    models = [matcher.model for matcher in matchers if isinstance(matcher, OwnMatcher)]
    if models and database.exists() and database.settings().follow(models):
        with database.writing() as session:
            session.settings.follow(models)
            session.audit.record("relink", matchers=[model.name for model in models])
        settle(database)
