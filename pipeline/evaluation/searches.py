"""The output of ``identify`` as an experiment."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from multibio.datasets import InputError
from multibio.datasets.layouts.owners import owners_among
from multibio.datasets.tables.rosters import Roster, read_roster
from multibio.datasets.tables.scores import ScoreFile
from multibio.datasets.tables.sides import read_names
from multibio.fusion.metrics.comparisons import Comparisons
from multibio.fusion.metrics.searches import CandidateLists
from multibio.pipeline.evaluation.experiment import Experiment, Scored
from multibio.pipeline.evaluation.people import owners_of


def search_experiment(
    file: ScoreFile, enrolled: Collection[str] | None, probe_list: Roster | None, layout: str | None
) -> Experiment:
    """Each listed candidate is a comparison. ``enrolled`` are the people who were searched, if that is known."""
    assert file.table
    table, probes = file.table, read_names(file.table, ["probe"])
    ranks, subjects = table.numbers("rank", missing=True), table.text("subject")
    if (firsts := np.bincount(probes.numbers, ~(ranks > 1))).max() > 1:
        raise InputError(
            f"{file.name} has several searches of {probes.texts[int(firsts.argmax())]}; a probe must be one person"
        )
    seen = dict.fromkeys(filter(None, subjects))
    if enrolled is not None and (unknown := [name for name in seen if name not in enrolled]):
        raise InputError(f"{file.name} names {unknown[0]}, who is not among those enrolled")
    searched = dict.fromkeys([*seen, *(enrolled or ())])
    owners, notes = _owners(file.name, probes.texts, searched, probe_list, layout)
    number = {name: at for at, name in enumerate(dict.fromkeys([*searched, *owners]))}
    whose = np.array([number[name] for name in owners])

    listed = np.flatnonzero([*map(bool, subjects)])
    probe, person = probes.numbers[listed], np.array([number[subjects[row]] for row in listed], int)
    matched = np.array([decision == "match" for decision in table.text("decision")])[listed]
    named = np.full(len(whose), -1)
    named[probe[matched]] = person[matched]
    lengths = np.bincount(probe, minlength=len(whose))
    lists = CandidateLists(int(lengths.max()), len(searched), whose, named)
    if enrolled is None and (strangers := len(number) - len(searched)):
        notes.append(
            f"{strangers:,} of the probes' people are in no list, and are taken as not enrolled. Give the "
            "gallery or an enrolment list if some are, or the figures are too good."
        )
    # An enrolled person who is not in their probe's list was missed: that comparison has no score.
    missed = np.setdiff1d(np.flatnonzero(whose < len(searched)), probe[whose[probe] == person])
    probe, person = np.append(probe, missed), np.append(person, whose[missed])
    scores = np.append(file.scores[listed, 0], np.full(len(missed), np.nan))
    complete = lengths[lengths > 0].min() == len(searched)
    if not complete:
        notes.append(
            f"The lists end at rank {lists.length}, so they give no rates of verification, and no later rank."
        )
    people, everything = list(number), np.ones(len(scores), bool)
    return Experiment(
        file.name,
        f"Each of {len(whose):,} probes was searched among {len(searched):,} people.",
        Comparisons(whose[probe] == person, probe, person, whose[probe], person),
        lambda row, traits: (probes.texts[probe[row]], people[person[row]]),
        singles=[Scored("score", "matcher", "", scores, everything, calibrated=True, column="score")],
        columns={"score": scores},
        fusable=everything,
        people=len(people),
        named=lambda: [*number.items(), *zip(probes.texts, whose.tolist(), strict=True)],
        notes=notes,
        strict=True,
        lists=lists,
        complete=bool(complete),
    )


def enrolled_in(roster: Roster) -> set[str]:
    """The people of an enrolment list whose files need not be at hand."""
    people = (
        {*roster} if isinstance(roster, Mapping) else {person for _, person in read_roster(roster, _is_path)}
    )
    if "" in people:
        raise InputError(f"{roster} does not say whose each sample is; give it the columns subject and path")
    return people


def _is_path(cell: str) -> bool:
    return ("/" in cell or "." in cell) and not set(cell) & set(" \t,;")


def _owners(
    source: str, probes: Sequence[str], searched: Collection[str], roster: Roster | None, layout: str | None
) -> tuple[Sequence[str], list[str]]:
    """Each probe's person, and a note on how that was told."""
    owners = owners_of(probes, layout, roster) if roster or layout else owners_among(probes, searched)
    if not owners or not any(owner in searched for owner in owners):
        raise InputError(
            f"{source}: cannot tell which enrolled person any probe is of, such as {probes[0]}; "
            "give a probe list with the columns probe and subject"
        )
    return owners, [] if roster else [f"Names tell who is who: {probes[0]} is taken as of {owners[0]}."]
