"""An enrolment from end to end: the choice of matchers, the people's samples, and what follows them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from multibio.datasets import Sample
from multibio.matchers import Matcher
from multibio.matchers.own import is_model_file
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


def enroll(
    index: Index,
    people: Mapping[str, Sequence[Sample]],
    options: EnrolOptions,
    observations: Observations,
    report: Enrolment,
) -> None:
    """Enrol each name's samples and their soft traits' ``observations``, and fill in the ``report``."""
    database = index.database
    settings = database.settings() if database.exists() else Settings()
    traits = sorted({sample.modality for samples in people.values() for sample in samples})
    names = with_files_read(options.matcher)
    settings.require_models(traits)
    matchers = choose_matchers(traits, names, settings.matchers)
    if any(map(is_model_file, listed(options.matcher))) and not options.dry_run:
        follow_models(database, matchers)
    report.matchers = {trait: [one.name for one in matchers if one.modality == trait] for trait in traits}
    report.advice = upgrade_advice(settings.matchers)
    report.warnings = fallback_warnings(traits, names, settings.matchers)
    if options.check:
        with _existing(index) as checked:
            for subject, samples in Enroller(checked, matchers, report, options).rehearse(people).items():
                report.duplicates += lookalikes(checked, subject, samples)
    else:
        (enroller := Enroller(index, matchers, report, options)).run(people)
        if database.exists() and not options.dry_run:
            refused = [*filter(enroller.refused, observations.keys() & people)]
            doubted = lookups.traits_of(database, refused) if refused else {}
            if theirs := {name: rows for name, rows in observations.items() if name not in doubted}:
                report.skipped += SoftTraits(database).enroll(theirs)
            settle(database, options.fusion)
            report.duplicates = check_arrivals(index, enroller.newcomers)
            report.advice += _uncalibrated(index, matchers)
    report.namesakes = namesakes(index, report.created)


def _uncalibrated(index: Index, matchers: Sequence[Matcher]) -> list[str]:
    """Advice on each matcher that the gallery cannot search with yet."""
    traits = {matcher.modality for matcher in matchers if not shipped_calibration(matcher).curves}
    scorers = index.scorers(traits) if traits else []
    return [lack_of_calibration(scorer.matcher) for scorer in scorers if not scorer.calibration.curves]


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
