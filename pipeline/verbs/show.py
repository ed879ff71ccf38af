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
from multibio.pipeline.records.requests import request_lines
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
    """A zip of everything held about a person, with their requests in the database and in a ``request_log``."""
    with database.scanning() as session:
        number = session.people.require(subject)
        person, stored = session.people[number], session.blocks.entries_of([number])
        ids, events = {session.audit.id_of(subject), *person.former_ids}, list(session.audit.events())
        numbers, audited = _numbers(number, events), session.format > 1
        held = asdict(_described(session, number, stored)) | {
            "sha256": {n: sample.digest for n, sample in session.samples.of(number).items()},
            "soft_traits": person.soft,
            "changes": [_alone(event) for event in events if numbers.intersection(event["numbers"])],
        }
        staged = {f"{key}.staged": entries for key, entries in session.staged.entries_of([number]).items()}
    lines = (line for line in request_lines(database, request_log) if any(one in line for one in ids))
    held["requests"] = _requests_of(ids, numbers, events, map(json.loads, lines))
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("person.json", json.dumps(held, indent=2))
        for key, entries in (stored | staged).items():
            for row, (sample, template) in enumerate(
                zip(entries.labels["sample"], entries.templates, strict=True)
            ):
                with archive.open(f"templates/{key}/{sample}-{row}.npz", "w") as file:
                    np.savez(file, allow_pickle=False, **template.arrays)
    if audited:  # format 1 has no log, and reading must not change it
        with database.writing() as session:
            session.audit.record("export", {subject: number})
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


def _numbers(number: int, events: Sequence[Event]) -> set[int]:
    """A person's number, and those of the names that were joined to them."""
    numbers = {number}
    for event in reversed(events):
        if event["action"] == "join" and event["numbers"][0] in numbers:
            numbers.update(event["numbers"])
    return numbers


def _requests_of(
    ids: set[str], numbers: set[int], events: Sequence[Event], requests: Iterable[Event]
) -> list[Event]:
    """The requests under a person's ids, but for those of anyone who had the same name at another time."""
    holders: dict[str, list[tuple[str, int]]] = {one: [] for one in ids}
    for event in events:
        for one, number in zip(event["people"], event["numbers"], strict=True):
            holders.get(one, []).append((event["time"], number))

    def is_theirs(one: str, time: str) -> bool:
        """Every name is given up in an event, so the next event with it tells who had it, or else the last."""
        later = [number for when, number in holders[one] if when >= time]
        return not holders[one] or (later or [holders[one][-1][1]])[0] in numbers

    return [
        _alone(line)
        for line in requests
        if any(is_theirs(i, line["time"]) for i in ids & {*line.get("people", ())})
    ]


def _alone(event: Event) -> Event:
    """An event without anything of the other people in it."""
    return {key: value for key, value in event.items() if key not in ("people", "numbers", "samples")}
