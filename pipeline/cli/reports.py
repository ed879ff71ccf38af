"""Results as people read them, and as CSV."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from multibio.fusion.calibration.matcher import Expected
from multibio.pipeline.cli.console import counted, say, show, show_table
from multibio.pipeline.results import Duplicate, Enrolment, Identification, Pair, Result, Skipped

if TYPE_CHECKING:
    from multibio.pipeline.verbs.compare import Comparison
    from multibio.pipeline.verbs.upgrade import Upgrade

_SEARCH_COLUMNS = ("probe", "rank", "subject", "score", "decision", "reason")
_DECIMALS = 4
_LISTED_IN_DRY_RUN = 20
_LISTED_IN_LINE = 5


class Columns(NamedTuple):
    """What follows the fixed columns of a search. ``places`` say where a person is in a sample of several."""

    traits: Sequence[str]
    places: Sequence[str]
    attributes: Sequence[str]
    live: bool = False

    @property
    def names(self) -> list[str]:
        own = [*self.traits, *self.places, *(["liveness"] if self.live else [])]
        taken = {*_SEARCH_COLUMNS, *own}
        return [
            *own,
            *(f"attribute.{a}" if a in taken or a.startswith("attribute.") else a for a in self.attributes),
        ]

    def cells(self, one: Identification, result: Result) -> list[object]:
        where = {
            "box": " ".join(map(str, one.box or ())),
            "times": " ".join(f"{start:.1f}-{end:.1f}" for start, end in one.times),
            "channel": one.channel,
        }
        scores = (_rounded(result.traits[t].score) if t in result.traits else None for t in self.traits)
        findings = [" ".join(finding.decision for finding in one.liveness)] if self.live else []
        return [
            *scores,
            *map(where.get, self.places),
            *findings,
            *map(result.attributes.get, self.attributes),
        ]


def describe_person(name: str, attributes: Mapping[str, str]) -> str:
    return name + (
        f" ({', '.join(f'{key}={value}' for key, value in attributes.items())})" if attributes else ""
    )


def show_upgrade(report: "Upgrade") -> None:
    if not report.matchers:
        show("There is nothing to upgrade. Name a matcher with --matcher to move to another.")
        return
    for name, samples in report.missing.items():
        for sample in samples:
            say(f"{'Erased' if report.switched else 'Missing'} {name}'s {sample}")
    matchers = ", ".join(f"{trait} by {' and '.join(names)}" for trait, names in report.matchers.items())
    show(
        f"Read {counted(report.extracted, 'sample')} again. {'Now' if report.switched else 'Not yet'}: {matchers}."
    )
    if report.suspended:
        show(
            f"Suspended until they are enrolled again and set to suspended=false: {', '.join(report.suspended)}."
        )
    if not report.switched:
        people = counted(len(report.missing), "person lacks", "people lack")
        say(f"{people} files. Run this again on a folder that has them, or with --missing drop or suspend.")


def show_enrolment(report: Enrolment, gallery: str, dry_run: bool) -> None:
    say_skipped(report.skipped)
    if report.reading:
        show(f"Read as {report.reading}")
    show(
        "Matchers: "
        + ", ".join(f"{trait} by {' and '.join(names)}" for trait, names in report.matchers.items())
    )
    created = set(report.created)
    if dry_run and report.added:
        rows = [
            (name, "new" if name in created else "enrolled", count) for name, count in report.added.items()
        ]
        show_table(["subject", "is", "new samples"], rows[:_LISTED_IN_DRY_RUN])
        if len(report.added) > _LISTED_IN_DRY_RUN:
            show(f"and {len(report.added) - _LISTED_IN_DRY_RUN:,} more")
    for name, sources in report.removed.items():
        show(f"{'Would erase' if dry_run else 'Erased'} {name}'s {', '.join(sources)}")
    added = (
        f"{counted(sum(report.added.values()), 'sample')} of {counted(len(report.added), 'person', 'people')}"
    )
    rest = [
        f"{n:,} {what}"
        for n, what in ((report.unchanged, "there already"), (len(report.skipped), "skipped"))
        if n
    ]
    show("; ".join([f"{'Would enrol' if dry_run else 'Enrolled'} {added} in {gallery}", *rest]) + ".")
    if created:
        show(f"{'Would create' if dry_run else 'Created'} {_some(report.created)}.")
    if known := [name for name in report.added if name not in created]:
        show(f"{'Would add' if dry_run else 'Added'} to {_some(known)}, enrolled before.")
    if report.updated:
        show(f"{'Would change' if dry_run else 'Changed'} the attributes of {_some(report.updated)}.")
    for trait, names in report.new_traits.items():
        need = f"{'would' if dry_run else 'now'} need {trait} too"
        say(
            f"Check: claims of {_some(names)} {need}, and fail without it unless --require names fewer traits"
        )
    for advice in report.advice:
        say(f"Note: {advice}.")
    if report.unconfirmed:
        say(
            f"Check: nothing new matches the earlier samples of {_some(report.unconfirmed)}; is it a namesake?"
        )
    if report.mixed:
        say(f"Check: the samples of {_some(report.mixed)} do not all match each other; is each one person?")
    for doubt in (*report.namesakes, *report.duplicates):
        say(f"Check: {doubt}")


def show_result(result: Result, live: bool = False) -> None:
    """``live`` says that liveness was asked for."""
    if result.score is None:
        show(f"{result.decision}: {result.reason}")
        return
    show(f"{result.decision}: score {result.score:.2f}, where a match needs {result.threshold:.2f}")
    if result.reason:
        show(result.reason)
    rows = [(name, trait.matcher, trait.score, trait.quality) for name, trait in result.traits.items()]
    show_table(["trait", "matcher", "score", "quality"], rows)
    if result.liveness:
        show_table(["face", "liveness", "score"], [(f.file, f.decision, f.score) for f in result.liveness])
    elif live:
        say("Note: only faces are checked for liveness, and none was compared.")
    if result.attributes:
        show(describe_person("Attributes", result.attributes))
    if result.soft is not None:
        show(f"Soft traits changed the score by {result.soft:+.2f}.")


def report_identifications(
    found: Iterable[Identification], columns: Columns, out: Path | None
) -> tuple[int, int]:
    """Print or write the results as they come. Gives how many files were skipped and how many probes searched."""
    tally, unusable, skipped, matchers = Counter[str](), Counter[Skipped](), 0, {}

    def noted() -> Iterator[Identification]:
        nonlocal skipped
        for one in found:
            tally[one.decision] += 1
            causes = one.skipped or ([Skipped(one.probe, one.reason)] if one.decision == "error" else [])
            matchers.update({name: trait.matcher for name, trait in one.traits.items()})
            if one.box or one.times:  # the file itself was read
                unusable.update(causes)
            else:
                skipped += len(causes)
                say_skipped(causes)
            yield one

    extra = columns.names
    if out:
        from multibio.pipeline.cli.output import write_csv

        header = [*_SEARCH_COLUMNS, *extra]
        write_csv(out, header, (row for one in noted() for row in _csv_rows(one, columns)))
    else:
        header = ["probe", "is", "rank", "subject", "score", *extra, "reason"]
        show_table(header, (row for one in noted() for row in _table_rows(one, columns)))
    for (name, cause), count in unusable.items():
        say(f"Left out {counted(count, 'person', 'people')} of {name}: {cause}")
    outcomes = f"{tally['match']:,} named, {tally['no-match']:,} unknown, {tally['error']:,} unusable"
    say(f"{counted(tally.total(), 'probe')}: {outcomes}{_by(matchers.values())}.")
    return skipped, tally.total() - tally["error"]


def report_pairs(pairs: "Comparison", out: Path | None, watched: Iterable[Pair] | None = None) -> int:
    """Print or write the pairs as they come, perhaps by way of ``watched``. Gives how many were scored."""
    from multibio.pipeline.cli.output import write_csv

    tally = Counter[str]()

    def rows() -> Iterator[tuple[object, ...]]:
        for a, b, score, decision, reason in pairs if watched is None else watched:
            tally[decision] += 1
            yield a, b, _rounded(score), decision, reason

    say_skipped(pairs.skipped)
    header = ["a", "b", "score", "decision", "reason"]
    if out:
        write_csv(out, header, rows())
    else:
        show_table(header, (row if row[3] == "error" else (*row[:4], "") for row in rows()))
    say(
        f"{counted(tally.total(), 'pair')}: {counted(tally['match'], 'match', 'matches')}{_by(pairs.matchers)}."
    )
    return tally.total() - tally["error"]


def report_duplicates(found: Sequence[Duplicate], out: Path | None) -> None:
    from multibio.pipeline.cli.output import write_csv

    header = ["finding", "subject", "other", "trait", "score", "sample"]
    rows = [(d.finding, d.subject, d.other, d.modality, _rounded(d.score), d.sample) for d in found]
    if out:
        write_csv(out, header, rows)
    elif rows:
        show_table(header, rows)
    tally = Counter(one.finding for one in found)
    mixed = len({one.subject for one in found if one.finding == "mixed"})
    say(
        f"Found {counted(tally['duplicate'], 'duplicate')} and {counted(tally['misfiled'], 'misfiled sample')}"
        + (f", and {counted(mixed, 'name')} with two people or more." if mixed else ".")
    )


def _csv_rows(one: Identification, columns: Columns) -> Iterator[list[object]]:
    if not one.candidates:
        yield [one.probe, None, None, None, one.decision, one.reason, *columns.cells(one, one)]
    for c in one.candidates:
        yield [
            one.probe,
            c.rank,
            c.subject,
            _rounded(c.score),
            c.decision,
            c.reason,
            *columns.cells(one, c),
        ]


def _table_rows(one: Identification, columns: Columns) -> Iterator[list[object]]:
    if not one.candidates:
        yield [
            one.probe,
            "unknown" if one.decision == "no-match" else "error",
            None,
            None,
            None,
            *columns.cells(one, one),
            one.reason,
        ]
    for c in one.candidates:
        lead = [one.probe, one.subject or "unknown"] if c.rank == 1 else ["", ""]
        yield [*lead, c.rank, c.subject, c.score, *columns.cells(one, c), c.reason]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _LISTED_IN_LINE
    return ", ".join(names[:_LISTED_IN_LINE]) + (f" and {more:,} more" if more > 0 else "")


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, _DECIMALS)


def _by(matchers: Iterable[str]) -> str:
    return f" (by {names})" if (names := ", ".join(matchers)) else ""


def show_expected(expected: Iterable[Expected]) -> None:
    rows = [
        (
            f"{e.fmr:f}".rstrip("0"),
            "not measured" if e.fnmr is None else f"{e.fnmr:.1%} of {e.mates:,}",
            "extrapolated" if e.extrapolated else "measured",
        )
        for e in expected
    ]
    show_table(["--fmr", "false rejects", "false match rate"], rows)


def say_skipped(skipped: Iterable[Skipped]) -> None:
    for one in skipped:
        say(f"Skipped {one}")
