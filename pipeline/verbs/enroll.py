"""An enrolment from end to end: the choice of matchers, the people's samples, and what follows them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from multibio.datasets import Sample
from multibio.matchers import Matcher
from multibio.matchers.own import is_model_file
from multibio.pipeline.engine.extraction import Extracted
from multibio.pipeline.engine.scorer import lack_of_calibration, shipped_calibration
from multibio.pipeline.records import lookups
from multibio.pipeline.records.database import Database
from multibio.pipeline.records.settings import Settings
from multibio.pipeline.records.soft import Observations, SoftTraits
from multibio.pipeline.records.upkeep import settle
from multibio.pipeline.results import Enrolment
from multibio.pipeline.search.index import Index
from multibio.pipeline.verbs.choice import (
    choose_matchers,
    fallback_warnings,
    listed,
    upgrade_advice,
    with_files_read,
)
from multibio.pipeline.verbs.duplicates import check_arrivals, lookalikes
from multibio.pipeline.verbs.enroller import Enroller, EnrolOptions
from multibio.pipeline.verbs.relink import follow_models
from multibio.pipeline.verbs.withdraw import withdraw


def enroll(
    index: Index,
    people: Mapping[str, Sequence[Sample]],
    options: EnrolOptions,
    observations: Observations,
    blank: Enrolment,
) -> Enrolment:
    """Enrol each name's samples and their soft traits' ``observations``. ``blank`` tells how they were found."""
    database = index.database
    settings = database.settings() if database.exists() else Settings()
    traits = sorted({sample.modality for samples in people.values() for sample in samples})
    names = with_files_read(options.matcher)
    settings.require_models(traits)
    matchers = choose_matchers(traits, names, settings.matchers)
    blank.matchers = {trait: [one.name for one in matchers if one.modality == trait] for trait in traits}
    blank.advice = upgrade_advice(settings.matchers)
    blank.warnings = fallback_warnings(traits, names, settings.matchers)
    if options.by_person:
        blank.people = {subject: deepcopy(replace(blank, skipped=[])) for subject in people}
    read: dict[Sample, Extracted] = {}
    if options.check or options.only_if:
        with _existing(index) as checked:
            rehearsal = Enroller(checked, matchers, deepcopy(blank), replace(options, dry_run=True), read)
            report = _check(rehearsal, people)
        if not (options.only_if and options.only_if(report)) or options.check:
            return report
    if any(map(is_model_file, listed(options.matcher))) and not options.dry_run:
        follow_models(database, matchers)
    return _enroll(Enroller(index, matchers, blank, options, read), people, observations)


def _check(enroller: Enroller, people: Mapping[str, Sequence[Sample]]) -> Enrolment:
    for subject, samples in enroller.rehearse(people).items():
        enroller.report.of(subject).duplicates += lookalikes(enroller.index, subject, samples)
    return _with_namesakes(enroller.index, enroller.report)


def _enroll(
    enroller: Enroller, people: Mapping[str, Sequence[Sample]], observations: Observations
) -> Enrolment:
    index, report, options = enroller.index, enroller.report, enroller.options
    enroller.run(people)
    if index.database.exists() and not options.dry_run:
        refused = [*filter(enroller.refused, observations.keys() & people)]
        doubted = lookups.traits_of(index.database, refused) if refused else {}
        if theirs := {name: rows for name, rows in observations.items() if name not in doubted}:
            for stranger in SoftTraits(index.database).enroll(theirs):
                report.of(stranger.name).skipped.append(stranger)
        settle(index.database, options.fusion)
        # Whoever has a report of their own is checked as if they had come alone, however large the gallery.
        findings = check_arrivals(index, enroller.newcomers, always=options.by_person)
        withdrawn = set() if options.force else withdraw(index.database, findings, enroller.arrived, report)
        found = [one.duplicate for one in findings if one.sample not in withdrawn]
        for subject, own in report.people.items():
            own.duplicates = [one for one in found if subject in (one.subject, one.other)]
        report.duplicates = [] if report.people else found
        advice = _uncalibrated(index, enroller.matchers)
        for own in (report, *report.people.values()):
            own.advice += advice
    return _with_namesakes(index, report)


def _uncalibrated(index: Index, matchers: Sequence[Matcher]) -> list[str]:
    """Advice on each matcher that the gallery cannot search with yet."""
    traits = {matcher.modality for matcher in matchers if not shipped_calibration(matcher).curves}
    scorers = index.scorers(traits) if traits else []
    return [lack_of_calibration(scorer.matcher) for scorer in scorers if not scorer.calibration.curves]


def _with_namesakes(index: Index, report: Enrolment) -> Enrolment:
    for own in (report, *report.people.values()):
        own.namesakes = namesakes(index, own.created)
    return report


def namesakes(index: Index, created: Collection[str]) -> list[str]:
    """A warning for each new name that differs from another only by case."""
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    enrolled = lookups.names_like(index.database, created) if created and index.database.exists() else ()
    for name in (*enrolled, *created):
        spellings[name.casefold()][name] = None
    alike = (spellings[folded] for folded in dict.fromkeys(map(str.casefold, created)))
    return [
        f"{' and '.join(names)} differ only by case, and count as different people"
        for names in alike
        if len(names) > 1
    ]


@contextmanager
def _existing(index: Index) -> Iterator[Index]:
    """The gallery, or an empty one in its place if the enrolment would create it."""
    if index.database.exists():
        yield index
        return
    with TemporaryDirectory() as folder:
        (empty := Database(Path(folder) / "empty.gallery")).create()
        yield Index(empty, index.executor)
