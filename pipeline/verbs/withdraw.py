"""Taking back new samples that prove to be someone else's, who could otherwise pass under the wrong name.

A person's own samples cannot always show that, since an unnamed finger may be another of theirs. A search can.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from multibio.pipeline.records.database import Database
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.results import Duplicate, Enrolment, Skipped
from multibio.pipeline.verbs.arrivals import FORCE
from multibio.pipeline.verbs.duplicates import Finding


def withdraw(
    database: Database, findings: Iterable[Finding], arrived: Collection[int], report: Enrolment
) -> set[int]:
    """Erase the misfiled samples that have just ``arrived``, and report them as skipped. Gives their numbers.

    If that is all that someone has of a trait, they are rather a second name for a known person, and it stays.
    """
    doubted: dict[tuple[int, str], dict[int, Duplicate]] = defaultdict(dict)
    for duplicate, person, sample in findings:
        if sample is not None and sample in arrived:
            doubted[person, duplicate.modality].setdefault(sample, duplicate)
    if not doubted:
        return set()
    gone: dict[int, Duplicate] = {}
    with database.writing() as session:
        for (person, modality), own in doubted.items():
            held = {number for number, one in session.samples.of(person).items() if one.modality == modality}
            if held > own.keys():
                session.remove_samples(person, own)
                subject = session.people[person].name
                session.audit.record("remove samples", {subject: person}, samples=[*own])
                gone |= own
    settle(database)
    for duplicate in gone.values():
        _note(report.of(duplicate.subject), duplicate)
    return set(gone)


def _note(report: Enrolment, misfiled: Duplicate) -> None:
    subject, cause = misfiled.subject, f"it matches {misfiled.other}, and not {misfiled.subject}; {FORCE}"
    report.skipped.append(Skipped(misfiled.sample, cause))
    report.objections[misfiled.sample] = "misfiled"
    if left := report.added.pop(subject, 1) - 1:
        report.added[subject] = left
    else:
        report.unconfirmed = [name for name in report.unconfirmed if name != subject]
