"""What follows a write. Each step is picked up by the next write if it is cut short."""

from multibio.datasets.notices import log
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.fitting import refit
from multibio.pipeline.store.errors import GalleryError


def settle(database: Database, method: tuple[str, str | None] | None = None) -> None:
    """Train what is due, and destroy what is left of deleted rows. ``method`` is a new choice of fusion.

    The write itself has happened by now, so a failure here is a warning, unless it loses that choice.
    """
    try:
        refit(database, method)
        method, settings = None, database.settings()
        if settings.swept < settings.deletions:
            database.store.scrub()
            with database.writing() as session:
                session.settings.swept = max(settings.deletions, session.settings.swept)
    except GalleryError as error:
        if method:
            raise
        log.warning(
            "The change is stored, but the training and the wiping of free space that follow it stopped (%s). "
            "The next write finishes them.",
            error,
        )
