"""The results that a page shows, picked as they stream past, so that memory does not grow with them."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Literal, TypeVar

from multibio.pipeline.pages.report import MOST_CASES, Case, Section
from multibio.pipeline.results import Identification, Pair

Judged = TypeVar("Judged", Pair, Identification)
Kind = Literal["doubtful", "match", "no-match", "error"]

_DOUBT = 1.0  # from the threshold: a tenfold stricter or laxer rate would turn the decision


class Shortlist(Generic[Judged]):
    """Keeps the results of each kind that are nearest to the threshold.

    Attributes:
        threshold: That of results which do not have their own.
        kinds: How many results there were of each ``Kind``.
        decisions: How many had each decision, doubtful or not.
    """

    def __init__(self, threshold: float = 0.0) -> None:
        self.threshold = threshold
        self.kinds: Counter[Kind] = Counter()
        self.decisions: Counter[str] = Counter()
        self._kept: dict[Kind, list[tuple[float, int, Judged]]] = defaultdict(list)

    def watch(self, results: Iterable[Judged]) -> Iterator[Judged]:
        """The same results, each noted on its way."""
        for result in results:
            self.add(result)
            yield result

    def add(self, result: Judged) -> None:
        kind, distance = self._judge(result)
        self.kinds[kind] += 1
        self.decisions[result.decision] += 1
        kept = self._kept[kind]
        push = heapq.heappush if len(kept) < MOST_CASES else heapq.heappushpop
        push(kept, (-distance, -self.kinds[kind], result))

    def of(self, kind: Kind) -> list[Judged]:
        """Those that are kept, the most doubtful first, and equals in their order."""
        return [result for *_, result in sorted(self._kept[kind], reverse=True)]

    def sections(self, matches: str, others: str, case: Callable[[Judged, bool], Case]) -> list[Section]:
        """The doubtful, then the ``matches`` and the ``others`` under those titles.

        ``case`` is given a result, and whether it is doubtful.
        """
        doubts = (
            f"Refused despite their score, or within {_DOUBT:g} of the threshold; the closest calls first."
        )
        described: list[tuple[Kind, str, str]] = [
            ("doubtful", "To check", doubts),
            ("match", matches, "The lowest scores first."),
            ("no-match", others, "The highest scores first."),
        ]
        return [
            Section(title, remark, [case(one, kind == "doubtful") for one in self.of(kind)], self.kinds[kind])
            for kind, title, remark in described
        ]

    def _judge(self, result: Judged) -> tuple[Kind, float]:
        """A result's kind, and how far it is from being decided the other way."""
        if result.score is None:
            return "error", 0.0
        margin = result.score - (getattr(result, "threshold", None) or self.threshold)
        if margin >= 0 and not result:
            return "doubtful", -margin
        return "doubtful" if abs(margin) < _DOUBT else result.decision, abs(margin)
