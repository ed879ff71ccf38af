"""An evaluation as one HTML page. Every name from the user's files passes through ``escape``."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.metadata import version
from importlib.resources import files
from itertools import cycle
from string import Template

from multibio.pipeline.evaluation import plots
from multibio.pipeline.evaluation.figures import Evaluation, ScoredPair, System
from multibio.pipeline.evaluation.tables import TOO_FEW, Cell, Table, percent, tables

# Okabe and Ito's colours, which colour-blind readers tell apart, and two more.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a68c9", "#8c6d31")
_FUSION_COLOUR = "#16202c"
_MOST_SKIPPED = 200  # that are listed


def render(evaluation: Evaluation) -> str:
    systems = evaluation.headline
    colours = cycle(_COLOURS)
    lines = [plots.Line(s, _FUSION_COLOUR if s.kind == "fusion" else next(colours)) for s in systems]
    first, *others = map(_table, tables(evaluation))
    sections = [
        first,
        _curves(lines),
        _distributions(systems),
        *others,
        _worst(systems),
        _skipped(evaluation),
    ]
    page = Template(files("multibio.pipeline.evaluation").joinpath("report.html").read_text("utf-8"))
    return page.substitute(
        source=escape(evaluation.source),
        protocol=escape(evaluation.protocol),
        cards=_cards(evaluation),
        notes=_each("p", map(escape, evaluation.notes)),
        sections="\n".join(sections),
        version=version("multibio"),
    )


def _cards(evaluation: Evaluation) -> str:
    best = min(evaluation.singles or evaluation.systems, key=lambda system: system.verification.eer.value)
    main = evaluation.fusions[0] if evaluation.fusions else best
    figures = main.verification
    cards = [("People", f"{evaluation.people:,}", "")] if evaluation.people else []
    cards.append(("Comparisons", f"{figures.genuine + figures.impostor:,}", f"{figures.genuine:,} genuine"))
    cards.append(
        ("Best single EER" if main is not best else "EER", percent(best.verification.eer.value), best.title)
    )
    if main is not best:
        cards.append(("Fused EER", percent(figures.eer.value), main.title))
    if main.identification:
        cards.append(("Rank 1", percent(main.identification.rank1.value), main.title))
    return _each(
        "div",
        (f"<span>{label}</span><b>{value}</b><small>{escape(of)}</small>" for label, value, of in cards),
    )


def _table(table: Table) -> str:
    grid = _grid(table.header, (map(_cell, row) for row in table.rows))
    return _section(table.title, table.remark, f'<div class="wide" tabindex="0">{grid}</div>')


def _grid(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    body = _each("tr", (_each("td", row) for row in rows))
    return f"<table><thead><tr>{_each('th', map(escape, header))}</tr></thead><tbody>{body}</tbody></table>"


def _cell(cell: Cell) -> str:
    if cell.text == TOO_FEW:
        return f"<i>{TOO_FEW}</i>"
    return f"{escape(cell.text)}<small>{_each('span', map(escape, filter(None, cell[1:])))}</small>"


def _curves(lines: Sequence[plots.Line]) -> str:
    searched = any(line.system.identification for line in lines)
    drawn = plots.CURVES | (plots.SEARCH_CURVES if searched else {})
    figures = "".join(_figure(title, draw(lines)) for title, draw in drawn.items())
    legend = _legend((line.system.caption, line.colour) for line in lines)
    remark = "A rate of zero is drawn along the edge of an axis that cannot show it."
    return _section("Curves", remark, f'{legend}<div class="curves">{figures}</div>')


def _distributions(systems: Sequence[System]) -> str:
    figures = "".join(_figure(system.caption, plots.distributions(system)) for system in systems)
    legend = _legend([("genuine", plots.GENUINE), ("impostor", plots.IMPOSTOR)])
    remark = "Each class is scaled to its own peak. The outermost bars also hold the scores beyond them."
    return _section("Scores", remark, f'{legend}<div class="scores">{figures}</div>')


def _worst(systems: Sequence[System]) -> str:
    def listing(title: str, comparisons: Sequence[ScoredPair]) -> str:
        cells = (
            (escape(c.probe).replace(" + ", "<br>"), escape(c.reference), f"{c.score:.4g}")
            for c in comparisons
        )
        return _grid([title, "Against", "Score"], cells)

    parts = (
        f'<details{" open" * (number == 0)}><summary>{escape(system.caption)}</summary><div class="worst">'
        f"{listing('Lowest genuine', system.lowest_genuine)}{listing('Highest impostor', system.highest_impostor)}"
        "</div></details>"
        for number, system in enumerate(systems)
    )
    remark = "Look at these first: they show poor samples, and people filed under the wrong name."
    return _section("Worst errors", remark, "".join(parts))


def _skipped(evaluation: Evaluation) -> str:
    if not evaluation.skipped:
        return ""
    shown = evaluation.skipped[:_MOST_SKIPPED]
    items = _each("li", (f"<code>{escape(one.name)}</code>: {escape(one.cause)}" for one in shown))
    total = len(evaluation.skipped)
    remark = f"The first {len(shown):,} of {total:,}." if len(shown) < total else ""
    return _section("Files not used", remark, f"<ul>{items}</ul>")


def _legend(entries: Iterable[tuple[str, str]]) -> str:
    keys = (f'<i style="background: {colour}"></i>{escape(name)}' for name, colour in entries)
    return f'<p class="legend">{_each("span", keys)}</p>'


def _figure(title: str, svg: str) -> str:
    return f"<figure><figcaption>{escape(title)}</figcaption>{svg}</figure>"


def _section(title: str, remark: str, body: str) -> str:
    return f'<section><h2>{escape(title)}</h2><p class="remark">{escape(remark)}</p>{body}</section>'


def _each(tag: str, contents: Iterable[str]) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for content in contents)
