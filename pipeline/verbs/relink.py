"""A gallery is told where its user's model is now, and takes on that model's latest calibration."""

from collections.abc import Iterable
from pathlib import Path

from multibio.datasets import InputError
from multibio.matchers import Matcher
from multibio.matchers.own.matcher import OwnMatcher, own_matcher
from multibio.matchers.own.model import read_model
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.upkeep import settle


def relink(database: Database, file: Path) -> None:
    """Refuses a file that is not the gallery's model. An ONNX file keeps the description that the gallery has."""
    settings, file = database.settings(), file.expanduser()
    models = [column.own for column in (*settings.columns.values(), *settings.staged.values()) if column.own]
    if not (moved := [found for model in models if (found := model.moved_to(file))]):
        named = read_model(file)
        if not any(model.same_as(named) for model in models):
            enrolled = " and ".join(name for own in settings.matchers.values() for name in own) or "nothing"
            raise InputError(
                f"the gallery is enrolled with {enrolled}, and {named.name} is another model or description; "
                "`multibio gallery upgrade` moves to it"
            )
        moved = [named]
    follow_models(database, map(own_matcher, moved))


def follow_models(database: Database, matchers: Iterable[Matcher]) -> None:
    """Record the places and calibrations of those of the matchers that the gallery has. Mostly nothing is due."""
    models = [matcher.model for matcher in matchers if isinstance(matcher, OwnMatcher)]
    if models and database.exists() and database.settings().follow(models):
        with database.writing() as session:
            session.settings.follow(models)
            session.audit.record("relink", matchers=[model.name for model in models])
        settle(database)
