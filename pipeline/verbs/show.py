"""What a gallery holds about one person: a list of their samples, or everything, to hand to them."""

import io
import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.records.audit import Event
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.session import Session


@dataclass(frozen=True)
class SampleInfo:
    """One enrolled sample.

    Attributes:
        id: It is never given to another sample of this gallery.
        quality: From 0 to 1; the lowest, if it has several templates.
        enrolled: When, in ISO 8601; None if that was in a gallery of format 1.
    """

    id: int
    modality: str
    unit: str
    source: str
    quality: float
    enrolled: str | None


@dataclass(frozen=True)
class PersonInfo:
    subject: str
    attributes: Mapping[str, str]
    samples: Sequence[SampleInfo]


def show(database: Database, subject: str) -> PersonInfo:
    with database.reading() as session:
        number = session.people.require(subject)
        return _described(session, number, session.blocks.entries_of([number]))


def export_person(database: Database, subject: str, request_log: Path | None) -> bytes:
    """A zip of everything held about a person. Their lines of a service's ``request_log`` are included."""
    with database.scanning() as session:
        number = session.people.require(subject)
        person, stored = session.people[number], session.blocks.entries_of([number])
        ids = {session.audit.id_of(subject), *person.former_ids}
        held = asdict(_described(session, number, stored)) | {
            "sha256": {n: sample.digest for n, sample in session.samples.of(number).items()},
            "soft_traits": person.soft,
            "changes": _about(ids, session.audit.events()),
        }
        staged = {f"{key}.staged": entries for key, entries in session.staged.entries_of([number]).items()}
    if request_log and request_log.is_file():
        with request_log.open(encoding="utf-8") as lines:
            held["requests"] = _about(
                ids, (json.loads(line) for line in lines if any(i in line for i in ids))
            )
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("person.json", json.dumps(held, indent=2))
        for key, entries in (stored | staged).items():
            for row, (sample, template) in enumerate(
                zip(entries.labels["sample"], entries.templates, strict=True)
            ):
                with archive.open(f"templates/{key}/{sample}-{row}.npz", "w") as file:
                    np.savez(file, allow_pickle=False, **template.arrays)
    with database.writing() as session:
        session.audit.record("export", [subject])
    return content.getvalue()


def _described(session: Session, number: int, stored: Mapping[str, Entries]) -> PersonInfo:
    quality: dict[int, float] = {}
    for entries in stored.values():
        for sample, own in zip(
            entries.labels["sample"].tolist(), entries.templates.quality.tolist(), strict=True
        ):
            quality[sample] = min(own, quality.get(sample, 1.0))
    samples = [
        SampleInfo(n, one.modality, one.unit, one.source, quality[n], one.enrolled)
        for n, one in session.samples.of(number).items()
    ]
    person = session.people[number]
    return PersonInfo(person.name, person.attributes, samples)


def _about(ids: set[str], events: Iterable[Event]) -> list[Event]:
    """The events that concern a person, without anything of the other people in them."""
    own = (event for event in events if ids.intersection(event.get("people", ())))
    return [{key: value for key, value in event.items() if key not in ("people", "samples")} for event in own]
