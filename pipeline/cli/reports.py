"""Results as people read them, and as CSV."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from multibio.pipeline.cli.console import counted, say, show, show_table
from multibio.pipeline.results import Duplicate, Enrolment, Identification, Result, Skipped

if TYPE_CHECKING:
    from multibio.pipeline.verbs.compare import Comparison

_DECIMALS = 4
_LISTED_IN_DRY_RUN = 20


def show_enrolment(report: Enrolment, gallery: Path, dry_run: bool) -> None:
    _say_skipped(report.skipped)
    if report.reading:
        show(f"Read as {report.reading}")
    show(
        "Matchers: "
        + ", ".join(f"{trait} by {' and '.join(names)}" for trait, names in report.matchers.items())
    )
    if dry_run and report.added:
        show_table(["subject", "new samples"], list(report.added.items())[:_LISTED_IN_DRY_RUN])
        if len(report.added) > _LISTED_IN_DRY_RUN:
            show(f"and {len(report.added) - _LISTED_IN_DRY_RUN:,} more")
    added = (
        f"{counted(sum(report.added.values()), 'sample')} of {counted(len(report.added), 'person', 'people')}"
    )
    rest = [
        f"{n:,} {what}"
        for n, what in ((report.unchanged, "there already"), (len(report.skipped), "skipped"))
        if n
    ]
    show("; ".join([f"{'Would enrol' if dry_run else 'Enrolled'} {added} in {gallery}", *rest]) + ".")
    for duplicate in report.duplicates:
        say(f"Check: {duplicate}")


def show_result(result: Result) -> None:
    if result.score is None:
        show(f"error: {result.reason}")
        return
    show(f"{result.decision}: score {result.score:.2f}, where a match needs {result.threshold:.2f}")
    if result.reason:
        show(result.reason)
    rows = [(name, trait.matcher, trait.score, trait.quality) for name, trait in result.traits.items()]
    show_table(["trait", "matcher", "score", "quality"], rows)
    if result.soft is not None:
        show(f"Soft traits changed the score by {result.soft:+.2f}.")


def report_identifications(
    found: Iterable[Identification], traits: Sequence[str], boxes: bool, out: Path | None
) -> tuple[int, int]:
    """Print or write the results as they come. Gives how many files were skipped and how many probes searched."""
    tally, skipped, matchers = Counter[str](), 0, {}

    def noted() -> Iterator[Identification]:
        nonlocal skipped
        for one in found:
            tally[one.decision] += 1
            causes = one.skipped or ([Skipped(one.probe, one.reason)] if one.decision == "error" else [])
            skipped += len(causes)
            matchers.update({name: trait.matcher for name, trait in one.traits.items()})
            _say_skipped(causes)
            yield one

    extra = [*traits, "box"] if boxes else traits
    if out:
        from multibio.pipeline.cli.output import write_csv

        header = ["probe", "rank", "subject", "score", "decision", "reason", *extra]
        write_csv(out, header, (row for one in noted() for row in _csv_rows(one, traits, boxes)))
    else:
        header = ["probe", "is", "rank", "subject", "score", *extra, "reason"]
        show_table(header, (row for one in noted() for row in _table_rows(one, traits, boxes)))
    outcomes = f"{tally['match']:,} named, {tally['no-match']:,} unknown, {tally['error']:,} unusable"
    say(f"{counted(tally.total(), 'probe')}: {outcomes}{_by(matchers.values())}.")
    return skipped, tally.total() - tally["error"]


def report_pairs(pairs: "Comparison", out: Path | None) -> int:
    """Print or write the pairs as they come. Gives how many were scored."""
    from multibio.pipeline.cli.output import write_csv

    tally = Counter[str]()

    def rows() -> Iterator[tuple[object, ...]]:
        for a, b, score, decision, reason in pairs:
            tally[decision] += 1
            yield a, b, _rounded(score), decision, reason

    _say_skipped(pairs.skipped)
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
    rows = [
        ("misfiled" if d.sample else "duplicate", d.subject, d.other, d.modality, _rounded(d.score), d.sample)
        for d in found
    ]
    if out:
        write_csv(out, header, rows)
    elif rows:
        show_table(header, rows)
    misfiled = sum(bool(one.sample) for one in found)
    say(f"Found {counted(len(found) - misfiled, 'duplicate')} and {counted(misfiled, 'misfiled sample')}.")


def _csv_rows(one: Identification, traits: Sequence[str], boxes: bool) -> Iterator[list[object]]:
    if not one.candidates:
        yield [one.probe, None, None, None, one.decision, one.reason, *_extra(one, one, traits, boxes)]
    for c in one.candidates:
        yield [
            one.probe,
            c.rank,
            c.subject,
            _rounded(c.score),
            c.decision,
            c.reason,
            *_extra(one, c, traits, boxes),
        ]


def _table_rows(one: Identification, traits: Sequence[str], boxes: bool) -> Iterator[list[object]]:
    if not one.candidates:
        yield [one.probe, "error", None, None, None, *_extra(one, one, traits, boxes), one.reason]
    for c in one.candidates:
        lead = [one.probe, one.subject or "unknown"] if c.rank == 1 else ["", ""]
        yield [*lead, c.rank, c.subject, c.score, *_extra(one, c, traits, boxes), c.reason]


def _extra(one: Identification, result: Result, traits: Sequence[str], boxes: bool) -> list[object]:
    scores: list[object] = [_rounded(result.traits[t].score) if t in result.traits else None for t in traits]
    return [*scores, " ".join(map(str, one.box or ()))] if boxes else scores


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, _DECIMALS)


def _by(matchers: Iterable[str]) -> str:
    return f" (by {names})" if (names := ", ".join(matchers)) else ""


def _say_skipped(skipped: Iterable[Skipped]) -> None:
    for one in skipped:
        say(f"Skipped {one}")
