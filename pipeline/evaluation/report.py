"""An evaluation as one HTML page, laid out by ``report.html``."""

from importlib.metadata import version
from importlib.resources import files
from itertools import cycle

from jinja2 import Template

from multibio.pipeline.evaluation import plots
from multibio.pipeline.evaluation.figures import Figures
from multibio.pipeline.evaluation.tables import TOO_FEW, percent, tables

# Okabe and Ito's colours, which colour-blind readers tell apart, and two more.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a68c9", "#8c6d31")
_FUSION_COLOUR = "#16202c"
_MOST_SKIPPED = 200  # that are listed


def render(figures: Figures) -> str:
    systems, colours = figures.headline, cycle(_COLOURS)
    lines = [
        plots.Line(
            system, _FUSION_COLOUR if system.kind == "fusion" else next(colours), symbol, n / len(systems)
        )
        for n, (system, symbol) in enumerate(zip(systems, cycle(plots.SYMBOLS)))
    ]
    curves = plots.CURVES | (plots.SEARCH_CURVES if any(s.identification for s in systems) else {})
    page = files("multibio.pipeline.evaluation").joinpath("report.html").read_text("utf-8")
    return Template(page, autoescape=True, trim_blocks=True).render(
        figures=figures,
        cards=_cards(figures),
        tables=tables(figures),
        legend=[(line.system.caption, line.colour, line.symbol) for line in lines],
        curves=[(title, draw(lines)) for title, draw in curves.items()],
        classes=[("genuine", plots.GENUINE, "■"), ("impostor", plots.IMPOSTOR, "■")],
        distributions=[(system.caption, plots.distributions(system)) for system in systems],
        too_few=TOO_FEW,
        most_skipped=_MOST_SKIPPED,
        version=version("multibio"),
    )


def _cards(figures: Figures) -> list[tuple[str, str, str]]:
    """The headline figures: each one's label, its value, and what it is of."""
    best = min(figures.singles or figures.systems, key=lambda system: system.verification.eer.value)
    main = figures.fusions[0] if figures.fusions else best
    rates, label = main.verification, "EER" if main is best else "Best single EER"
    cards = [("People", f"{figures.people:,}", "")] if figures.people else []
    cards.append(("Comparisons", f"{rates.genuine + rates.impostor:,}", f"{rates.genuine:,} genuine"))
    cards.append((label, percent(best.verification.eer.value), best.title))
    if main is not best:
        cards.append(("Fused EER", percent(rates.eer.value), main.title))
    if main.identification:
        cards.append(("Rank 1", percent(main.identification.rank1.value), main.title))
    return cards
