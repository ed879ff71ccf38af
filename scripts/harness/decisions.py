"""What the product decides of every pair of some samples, at its default rate and with no gallery."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from multibio.pipeline import compare, verify


class Labelled(NamedTuple):
    """A sample's source, whose it is, and which of their units, such as a hand, it shows."""

    source: Any
    person: str
    unit: str = ""


@dataclass(frozen=True)
class Decisions:
    """Counts, which add up over conditions.

    Attributes:
        strangers: Pairs of different people that could be compared.
        mates: Pairs of one unit, whether they could be compared or not.
    """

    false_matches: int = 0
    strangers: int = 0
    true_matches: int = 0
    mates: int = 0
    refused: int = 0
    samples: int = 0

    def __add__(self, other: "Decisions") -> "Decisions":
        return Decisions(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def false_match_rate(self) -> float:
        return self.false_matches / max(self.strangers, 1)

    @property
    def true_match_rate(self) -> float:
        return self.true_matches / max(self.mates, 1)

    def __str__(self) -> str:
        return (
            f"strangers {self.false_match_rate:.3%} of {self.strangers}, "
            f"mates {self.true_match_rate:.1%} of {self.mates}, refused {self.refused / self.samples:.1%}"
        )


def decide(
    samples: Sequence[Labelled], modality: str, verified: int = 0, matcher: str | None = None
) -> Decisions:
    """By ``compare``, which extracts each sample once and scores as ``verify`` does.

    So many of the most alike strangers are decided by ``verify`` itself.
    """
    sources, people, units = zip(*samples, strict=True)
    comparison = compare(list(sources), modality=modality, matcher=matcher)
    scores, matched = np.array([(pair.score, bool(pair)) for pair in comparison], float).T
    first, second = np.triu_indices(len(samples), 1)
    same_person, same_unit = (
        np.array(labels)[first] == np.array(labels)[second] for labels in (people, units)
    )
    strangers, mates = (
        np.flatnonzero(~same_person & ~np.isnan(scores)),
        np.flatnonzero(same_person & same_unit),
    )
    for pair in strangers[np.argsort(-scores[strangers])[:verified]]:
        matched[pair] = bool(verify(sources[first[pair]], sources[second[pair]], modality, matcher=matcher))
    false, true = int(matched[strangers].sum()), int(matched[mates].sum())
    return Decisions(false, len(strangers), true, len(mates), len(comparison.skipped), len(samples))
