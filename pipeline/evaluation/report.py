"""An evaluation as one HTML page, laid out by ``report.html``."""

from functools import partial
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Template

from multibio.pipeline.evaluation import plots
from multibio.pipeline.evaluation.figures import Figures
from multibio.pipeline.evaluation.tables import TOO_FEW, percent, tables

_MOST_SKIPPED = 200  # that are listed


def render(figures: Figures) -> str:
    systems = figures.headline
    lines = plots.lines_of(systems)
    curves = [plots.CURVES[name] for name in plots.CURVES if any(system.points(name) for system in systems)]
    page = files("multibio.pipeline.evaluation").joinpath("report.html").read_text("utf-8")
    return Template(page, autoescape=True, trim_blocks=True).render(
        figures=figures,
        cards=_cards(figures),
        tables=tables(figures),
        legend=[(line.system.caption, line.colour, line.symbol) for line in lines],
        curves=[(title, plots.svg(partial(draw, lines))) for title, draw in curves],
        classes=[("genuine", plots.GENUINE, "■"), ("impostor", plots.IMPOSTOR, "■")],
        distributions=[(s.caption, plots.svg(partial(plots.distributions, s))) for s in systems],
        too_few=TOO_FEW,
        most_skipped=_MOST_SKIPPED,
        version=version("multibio"),
    )


def _cards(figures: Figures) -> list[tuple[str, str, str]]:
    """The headline figures: each one's label, its value, and what it is of."""
    verified = [(s, s.verification) for s in figures.singles or figures.systems if s.verification]
    main = figures.systems[0]
    cards = [("People", f"{figures.people:,}", "")] if figures.people else []
    if verified:
        best, least = min(verified, key=lambda one: one[1].eer.value)
        main = figures.fusions[0] if figures.fusions else best
        rates, label = main.verification or least, "EER" if main is best else "Best single EER"
        cards.append(("Comparisons", f"{rates.genuine + rates.impostor:,}", f"{rates.genuine:,} genuine"))
        cards.append((label, percent(least.eer.value), best.title))
        if main is not best:
            cards.append(("Fused EER", percent(rates.eer.value), main.title))
    if main.accuracy:
        cards.append(("Accuracy", percent(main.accuracy.value), main.title))
    if main.identification:
        cards.append(("Rank 1", percent(main.identification.rank1.value), main.title))
    return cards
