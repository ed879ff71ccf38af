"""The page of ``compare``."""

from multibio.pipeline.pages.report import Card, Case, Report, Side, Tone, first_cards, tally
from multibio.pipeline.pages.shortlist import Shortlist
from multibio.pipeline.results import Pair
from multibio.pipeline.verbs.compare import Comparison

_MOST_OF_SIDE = 3  # samples, where a side of a listed pair is a person


def compare_report(comparison: Comparison, shortlist: Shortlist[Pair] | None = None) -> Report:
    """The pairs of a comparison. They are scored now, unless a ``shortlist`` has watched them."""
    if shortlist is None:
        shortlist = Shortlist(comparison.threshold)
        for pair in comparison:
            shortlist.add(pair)
    sides = comparison.samples()

    def side(name: str, number: int) -> Side:
        return first_cards("", [Card(sample.name, sample) for sample in sides[number][name]], _MOST_OF_SIDE)

    def case(pair: Pair, doubtful: bool) -> Case:
        objected = not pair and (pair.score or 0) >= comparison.threshold
        title = f"score {pair.score:.2f}" + (f": {pair.reason}" if objected else "")
        tone: Tone = "doubtful" if doubtful else "sure" if pair else "plain"
        return Case("match" if pair else "no match", tone, title, [side(pair.a, 0), side(pair.b, 1)])

    decisions = shortlist.decisions
    return Report(
        "Compared pairs",
        f"By {', '.join(comparison.matchers)}. A match needs a score of {comparison.threshold:.2f}.",
        [
            tally(decisions.total(), "pair", "pairs"),
            tally(decisions["match"], "match", "matches"),
            (shortlist.kinds["doubtful"], "to check"),
            (decisions["error"], "could not be compared"),
        ],
        shortlist.sections("Clear matches", "Clearly no match", case),
        comparison.warnings,
        comparison.skipped,
    )
