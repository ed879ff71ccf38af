"""What an enrolment would come to, with every check and nothing saved."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from multibio.datasets import Sample
from multibio.pipeline.records.database import Database
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.duplicates import lookalikes
from multibio.pipeline.verbs.enroll import Enroller


def rehearse(enroller: Enroller, people: Mapping[str, Sequence[Sample]]) -> None:
    """Fill the report of a dry run as the real one would, duplicates included."""
    with _existing(enroller.index) as index:
        accepted = replace(enroller, index=index).rehearse(people)
        for subject, samples in accepted.items():
            enroller.report.duplicates += lookalikes(index, subject, samples)


@contextmanager
def _existing(index: Index) -> Iterator[Index]:
    """The gallery, or an empty one in its place if the enrolment would create it."""
    if index.database.exists():
        yield index
        return
    with TemporaryDirectory() as folder:
        (empty := Database(Path(folder) / "empty.gallery")).create()
        yield Index(empty, index.executor)
