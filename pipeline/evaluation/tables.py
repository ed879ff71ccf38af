"""An evaluation as tables of text, for the terminal and the report alike."""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import NamedTuple

from multibio.fusion.metrics.figures import Estimate, Verification
from multibio.fusion.metrics.groups import GroupRates
from multibio.pipeline.evaluation.figures import Figures, System

TOO_FEW = "too few"

_LATER_RANK = 5  # that is given beside rank 1
_AMPLE_ERRORS = 30  # the rule of thirty: so many errors fix a rate to within about a third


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


Verified = Sequence[tuple[System, Verification]]


def tables(evaluation: Figures) -> list[Table]:
    """Every table that has a row. The first is that of papers for a list of pairs, and else of verification."""
    systems = evaluation.headline
    verified = _verified(systems)
    first = [_verification(verified), _papers(verified), _decisions(verified)] if verified else []
    if evaluation.experiment.folds is not None:
        first[:2] = first[1::-1]
    searches = (_identification(systems), _decided(systems))
    rest = (*map(_groups, systems), _failures(evaluation), _attacks(systems), *_ranking(evaluation))
    return [table for table in (*first, *searches, *rest) if table.rows]


def brief_tables(evaluation: Figures) -> list[Table]:
    """The first table, and the rates by group if those were asked for."""
    return [*tables(evaluation)[:1], *(_groups(system) for system in evaluation.headline if system.groups)]


def _verified(systems: Sequence[System]) -> Verified:
    return [(system, system.verification) for system in systems if system.verification]


def _verification(verified: Verified) -> Table:
    def row(system: System, figures: Verification) -> list[Cell]:
        counts = [(figures.genuine, figures.missing_genuine), (figures.impostor, figures.missing_impostor)]
        cost = _cell(figures.cllr, "{:.3f}".format)._replace(counts=f"least {figures.min_cllr:.3f}")
        tallies = [Cell(f"{count:,}", f"{missing:,} failed" if missing else "") for count, missing in counts]
        return [_name(system), *_errors(figures), cost, *tallies]

    header = ["System", *_error_header(verified), "Cllr", "Genuine", "Impostor"]
    remark = "False non-match rates (FNMR) at the threshold that gives each false match rate (FMR) here."
    if any(figures.failures_rejected and figures.missing_genuine for _, figures in verified):
        remark += " A genuine comparison that failed counts as rejected."
    return Table("Verification", remark, header, [*starmap(row, verified)])


def _papers(verified: Verified) -> Table:
    folds = max((len(system.accuracy.folds) for system, _ in verified if system.accuracy), default=0)

    def row(system: System, figures: Verification) -> list[Cell]:
        share = system.accuracy
        accuracy = Cell(f"{share.value:.2%} ± {100 * share.standard_error:.2f}" if share else TOO_FEW)
        costs = (_cell(least.dcf, "{:.4f}".format) for least in figures.min_dcf)
        accepts = (_marked(point.tar, point.too_few)._replace(counts="") for point in figures.at_fmr)
        return [_name(system), *([accuracy, _cell(figures.eer)] if folds else []), *costs, *accepts]

    first = verified[0][1]
    header = [
        "System",
        *(["Accuracy", "EER"] if folds else []),
        *(f"minDCF, p={least.p_target:g}" for least in first.min_dcf),
        *(f"TAR at {rate_label(point.target)}" for point in first.at_fmr),
    ]
    remarks = [
        *([f"Accuracy is the mean of {folds} folds, with its standard error."] if folds else []),
        *(f"In minDCF a miss costs {c.c_miss:g} and a false alarm {c.c_fa:g}." for c in first.min_dcf[:1]),
        "TAR is the true accept rate at that FMR. Failures count as errors.",
    ]
    return Table("As papers report", " ".join(remarks), header, [*starmap(row, verified)])


def _decisions(verified: Verified) -> Table:
    def row(system: System, figures: Verification) -> list[Cell]:
        return [
            _name(system),
            *(_cell(rate) for point in figures.as_asked for rate in (point.fmr, point.fnmr)),
        ]

    targets = [point.target for point in verified[0][1].at_fmr]
    header = ["System", *(f"{rate}, {rate_label(t)} asked" for t in targets for rate in ("FMR", "FNMR"))]
    remark = "The errors at the scores that verify asks for, which were not set on these comparisons."
    return Table("Requested rates", remark, header, [row(s, f) for s, f in verified if f.as_asked])


def _identification(systems: Sequence[System]) -> Table:
    rows, targets, later = [], [], []
    for system in systems:
        if found := system.identification:
            targets = [point.target for point in found.open_set]
            later = list(enumerate(found.cmc[:_LATER_RANK], 1))[1:][-1:]
            sizes = [Cell(f"{count:,}") for count in (found.mated, found.candidates)]
            ranks = [_cell(found.rank1)._replace(counts=""), *(Cell(percent(share)) for _, share in later)]
            rows.append(
                [_name(system), *ranks, *(_marked(p.fnir, p.too_few) for p in found.open_set), *sizes]
            )
    open_set = [f"FNIR at {rate_label(target)}" for target in targets]
    header = ["System", "Rank 1", *(f"Rank {rank}" for rank, _ in later), *open_set, "Probes", "People"]
    remark = "FNIR is the share of enrolled people not named, when that share of strangers (FPIR) is named."
    return Table("Identification", remark, header, rows)


def _decided(systems: Sequence[System]) -> Table:
    rows = [
        [_name(system), *map(_cell, (made.fnir, made.misnamed, made.fpir))]
        for system in systems
        if system.identification and (made := system.identification.decided)
    ]
    header = ["System", "Enrolled, not given their name", "Enrolled, given another", "Strangers named"]
    return Table("As decided", "The errors of the column decision.", header, rows)


def _groups(system: System) -> Table:
    """At one threshold: the strictest at which everyone together has enough false matches to share out."""
    points = [point for point in system.verification.at_fmr if point.fmr] if system.verification else []
    ample = [point for point in points if point.fmr and (point.fmr.errors or 0) >= _AMPLE_ERRORS]
    shown = ample[-1:] or points[:1]

    def cells(group: GroupRates) -> dict[str, Cell]:
        found = {"Group": Cell(f"{group.attribute}: {group.value}"), "People": Cell(f"{group.people:,}")}
        for point in (own for own in group.at_fmr if own.target == shown[0].target):
            found |= {"FMR": _cell(point.fmr), "FNMR": _cell(point.fnmr)}
        if system.verification:
            found |= {"EER": _cell(group.eer), "Failed": Cell(_cell(group.failed).text)}
            found |= {"Genuine": Cell(f"{group.genuine:,}"), "Impostor": Cell(f"{group.impostor:,}")}
        return found | ({"Rank 1": _cell(group.rank1)._replace(counts="")} if system.identification else {})

    rows = [*map(cells, system.groups)]
    remarks = [
        f"FMR and FNMR are at the one threshold that gives everyone an FMR of {rate_label(point.target)}. "
        "Impostors are pairs within the group."
        for point in shown
    ]
    remark = " ".join([*remarks, "Failures count as errors."])
    return Table(
        f"By group, {system.caption}", remark, [*rows[0]] if rows else [], [[*r.values()] for r in rows]
    )


def _failures(evaluation: Figures) -> Table:
    rows = [
        [Cell(trait), _cell(one.to_enrol), _cell(one.to_acquire)]
        for trait, one in evaluation.failures.items()
    ]
    treated = (
        "count as rejections in FNMR" if evaluation.experiment.strict else "are left out of FMR and FNMR"
    )
    remark = f"Failures {treated}. In identification they are misses."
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


def _ranking(evaluation: Figures) -> list[Table]:
    def row(system: System, figures: Verification) -> list[Cell]:
        found = system.identification
        rank1 = _cell(found.rank1)._replace(counts="") if found else Cell("")
        return [Cell(system.name, system.detail), *_errors(figures), rank1, Cell(f"{figures.min_cllr:.3f}")]

    if len(ranked := _verified(evaluation.ranking)) < 2:
        return []
    header = ["Method", *_error_header(ranked), "Rank 1", "Least Cllr"]
    remark = (
        "Best first; where intervals overlap, the order may be chance. None was fitted on what it scored. "
        "Rank methods are flattered where every probe's person is enrolled."
    )
    return [Table("Fusion methods", remark, header, [*starmap(row, ranked)])]


def _error_header(verified: Verified) -> list[str]:
    return ["EER", *(f"FNMR at {rate_label(point.target)}" for point in verified[0][1].at_fmr)]


def _errors(figures: Verification) -> list[Cell]:
    return [_cell(figures.eer), *(_marked(point.fnmr, point.too_few) for point in figures.at_fmr)]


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
