"""An evaluation as tables of text, for the terminal and the report alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from multibio.fusion.metrics.figures import Estimate, Point
from multibio.pipeline.evaluation.figures import Figures, System

TOO_FEW = "too few"


class Cell(NamedTuple):
    """A figure, and in smaller print its interval and its counts."""

    text: str
    interval: str = ""
    counts: str = ""


class Table(NamedTuple):
    title: str
    remark: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def percent(share: float) -> str:
    """Two decimals, or two digits of a share too small for them."""
    return f"{100 * share:.2g}%" if 0 < share < 0.001 else f"{share:.2%}"


def rate_label(share: float) -> str:
    return f"{100 * share:.10f}".rstrip("0").rstrip(".") + "%"


def tables(evaluation: Figures) -> list[Table]:
    """Every table that has a row, the one of verification first."""
    systems = evaluation.headline
    every = (_verification(systems), _decisions(systems), _identification(systems), _failures(evaluation))
    return [table for table in (*every, _attacks(systems), _ranking(evaluation)) if table.rows]


def _verification(systems: Sequence[System]) -> Table:
    def row(system: System) -> list[Cell]:
        figures = system.verification
        counts = [(figures.genuine, figures.missing_genuine), (figures.impostor, figures.missing_impostor)]
        cost = _cell(figures.cllr, "{:.3f}".format)._replace(counts=f"least {figures.min_cllr:.3f}")
        tallies = [Cell(f"{count:,}", f"{missing:,} failed" if missing else "") for count, missing in counts]
        return [_name(system), *_errors(system), cost, *tallies]

    header = ["System", *_error_header(systems), "Cllr", "Genuine", "Impostor"]
    remark = "False non-match rates (FNMR) at the threshold that gives each false match rate (FMR) here."
    return Table("Verification", remark, header, [*map(row, systems)])


def _decisions(systems: Sequence[System]) -> Table:
    def row(system: System) -> list[Cell]:
        cells = (_cell(rate) for point in system.verification.as_asked for rate in (point.fmr, point.fnmr))
        return [_name(system), *cells]

    targets = [point.target for point in systems[0].verification.at_fmr]
    header = ["System", *(f"{rate}, {rate_label(t)} asked" for t in targets for rate in ("FMR", "FNMR"))]
    remark = "The errors at the scores that verify asks for, which were not set on these comparisons."
    return Table("Requested rates", remark, header, [row(s) for s in systems if s.verification.as_asked])


def _identification(systems: Sequence[System]) -> Table:
    rows, targets = [], []
    for system in systems:
        if found := system.identification:
            targets = [point.target for point in found.open_set]
            sizes = [Cell(f"{count:,}") for count in (found.mated, found.candidates)]
            ranks = [_cell(found.rank1)._replace(counts=""), Cell(percent(found.cmc[:5][-1]))]
            rows.append(
                [_name(system), *ranks, *(_marked(p.fnir, p.too_few) for p in found.open_set), *sizes]
            )
    open_set = [f"FNIR at {rate_label(target)}" for target in targets]
    header = ["System", "Rank 1", "Rank 5", *open_set, "Probes", "People"]
    remark = "FNIR is the share of enrolled people not named, when that share of strangers (FPIR) is named."
    return Table("Identification", remark, header, rows)


def _failures(evaluation: Figures) -> Table:
    rows = [
        [Cell(trait), _cell(one.to_enrol), _cell(one.to_acquire)]
        for trait, one in evaluation.failures.items()
    ]
    remark = "Failures are left out of FMR and FNMR. In identification they are misses."
    return Table("Failures", remark, ["Trait", "To enrol (people)", "To acquire (probes)"], rows)


def _attacks(systems: Sequence[System]) -> Table:
    rows = [
        [_name(system), Cell(f"{system.attacks['count']:,}"), Cell(percent(system.attacks["accepted"]))]
        for system in systems
        if system.attacks
    ]
    remark = "They are left out of all other figures."
    return Table(
        "Presentation attacks", remark, ["System", "Attacks", "Accepted at the EER's threshold"], rows
    )


def _ranking(evaluation: Figures) -> Table:
    def row(system: System) -> list[Cell]:
        found = system.identification
        rank1 = _cell(found.rank1)._replace(counts="") if found else Cell("")
        least = Cell(f"{system.verification.min_cllr:.3f}")
        return [Cell(system.name, system.detail), *_errors(system), rank1, least]

    ranked = evaluation.ranking if len(evaluation.fusions) > 1 else []
    header = ["Method", *_error_header(evaluation.systems), "Rank 1", "Least Cllr"]
    remark = (
        "Best first; where intervals overlap, the order may be chance. None was fitted on what it scored. "
        "Rank methods are flattered where every probe's person is enrolled."
    )
    return Table("Fusion methods", remark, header, [*map(row, ranked)])


def _error_header(systems: Sequence[System]) -> list[str]:
    return ["EER", *(f"FNMR at {rate_label(point.target)}" for point in systems[0].verification.at_fmr)]


def _errors(system: System) -> list[Cell]:
    points: Sequence[Point] = system.verification.at_fmr
    return [_cell(system.verification.eer), *(_marked(point.fnmr, point.too_few) for point in points)]


def _name(system: System) -> Cell:
    if system.kind == "fusion":
        return Cell("fused", ", ".join(filter(None, [system.name, system.detail])))
    return Cell(system.name, system.detail)


def _marked(estimate: Estimate | None, too_few: bool) -> Cell:
    cell = _cell(estimate)
    return cell._replace(interval=TOO_FEW) if too_few and estimate else cell


def _cell(estimate: Estimate | None, form: Callable[[float], str] = percent) -> Cell:
    if estimate is None:
        return Cell(TOO_FEW)
    bounds = [form(bound).rstrip("%") for bound in (estimate.low, estimate.high) if bound is not None]
    counts = f"{estimate.errors:,} of {estimate.trials:,}" if estimate.trials else ""
    return Cell(form(estimate.value), "–".join(bounds), counts)
