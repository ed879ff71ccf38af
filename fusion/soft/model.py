"""Soft traits, such as height or eye colour, as evidence beside a biometric score.

There are two published forms. ``likelihood`` (Nandakumar, 2005) adds each trait's log likelihood, flattened by
its beta. ``weighted`` (Jain, Nandakumar, Lu and Park, 2004) adds the plain log likelihoods with weights a_k, far
under the weight a_0 of the biometric term; only a_k / a_0 matters, so that is the weight here.

Likelihoods are taken over their mean in the population. That leaves the order of one probe's candidates as it
is, and gives the ratio that verification needs. Values are (rows, traits), with NaN for missing or rejected.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from multibio.fusion.errors import FusionError
from multibio.fusion.soft.sensors import Continuous, Discrete, Trait

__all__ = ["DEFAULT_FORM", "FORMS", "Continuous", "Discrete", "SoftModel", "bounded_gain"]

FORMS = {"likelihood": 1.0, "weighted": 0.25}
"""The greatest weight of a trait in each form."""

DEFAULT_FORM = "likelihood"

CHANCE_SCORE = 1.0  # one stranger in ten scores this; up to here soft traits add nothing
MOST_GAIN = 1.0  # so even someone who knows every value is let in at most ten times as often
MOST_LOSS = 2.0  # so wrong values do not overturn a strong match

_PUBLISHED_WEIGHT = 0.11  # a_k / a_0: the paper has 0.1 / 0.9 for one trait and 0.08 / 0.76 for three
_STEPS = np.linspace(0, 1, 21)  # of the search for a weight, as in the thesis
_LEAST_AGREEMENT = 1e-3  # of a perfect one: any value may be a gross error
_LEAST_PAIRS = 20  # that a trait needs for its weight to be searched
_SEARCH_ROWS = 200  # the search takes at most this many pairs, and as many of the population


@dataclass(frozen=True, eq=False)
class SoftModel:
    """Some soft traits in one population.

    Attributes:
        population: (people, traits) the enrolled values of everyone, or of a fair sample.
        weights: Each trait's beta, or in the ``weighted`` form its a_k / a_0. A trait of weight 0 is left out.
    """

    traits: Sequence[Trait]
    population: np.ndarray
    weights: Sequence[float]
    form: str = DEFAULT_FORM

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise FusionError(f"unknown form of soft traits {self.form!r}; choose from {', '.join(FORMS)}")

    @classmethod
    def fit(
        cls,
        kinds: Sequence[type[Trait]],
        population: np.ndarray,
        enrolled: np.ndarray,
        observed: np.ndarray,
        form: str = DEFAULT_FORM,
    ) -> Self:
        """Fit each sensor's errors, then the weights that give the right person the greatest mean gain.

        ``enrolled`` and ``observed`` are training pairs, row for row of one person. A trait keeps its defaults
        if it has no pairs, or if they never differ, since they are then copies and not measurements.
        """
        paired = ~np.isnan(enrolled + observed)
        paired &= (paired & (enrolled != observed)).any(axis=0)
        traits = [
            kind.fit(everyone[~np.isnan(everyone)], first[both], second[both])
            for kind, everyone, first, second, both in zip(
                kinds, population.T, enrolled.T, observed.T, paired.T, strict=True
            )
        ]
        weights = [_PUBLISHED_WEIGHT if form == "weighted" else trait.default_beta for trait in traits]
        few = np.random.default_rng(0).permutation(len(enrolled))[:_SEARCH_ROWS]
        observed, enrolled = np.where(paired, observed, np.nan)[few], enrolled[few]
        trial = cls(traits, np.random.default_rng(0).permutation(population)[:_SEARCH_ROWS], weights, form)
        searched = trial.searched(
            lambda model: bounded_gain(np.inf, model.log_ratio(observed, enrolled)).mean(),
            np.flatnonzero(paired[few].sum(axis=0) >= _LEAST_PAIRS),
        )
        return replace(searched, population=population)

    def searched(self, merit: Callable[[Self], float], which: Iterable[int] | None = None) -> Self:
        """The model with each weight in turn, or each of ``which``, set to the least that maximises ``merit``."""
        model = self
        for k in range(len(self.traits)) if which is None else which:
            before, after = model.weights[:k], model.weights[k + 1 :]
            tried = (_STEPS * FORMS[self.form]).tolist()
            model = max((replace(model, weights=[*before, w, *after]) for w in tried), key=merit)
        return model

    def log_ratio(
        self, observed: np.ndarray, enrolled: np.ndarray, probe: np.ndarray | None = None
    ) -> np.ndarray:
        """log10 of how much better each enrolled person explains a probe's values than the population does.

        Add it to a log10 likelihood or posterior for the published discriminants. For any probe, the ratio's
        mean over the population is at most 1, also where the traits go together, as height and weight do.

        Args:
            observed: (probes, traits).
            enrolled: (comparisons, traits).
            probe: (comparisons,) the row of ``observed`` in each; by default the two go row for row.
        """
        probe = np.arange(len(enrolled)) if probe is None else probe
        ratio, shared = np.ones(len(probe)), np.zeros(len(probe), bool)
        others = np.ones((len(observed), len(self.population)))
        compared = np.zeros(others.shape, bool)
        for k in np.flatnonzero(self.weights).tolist():
            everyone = self._agreement(k, observed[:, k, None], self.population[:, k])
            known = ~np.isnan(everyone)
            # The probe counts as one of the population, which tempers the gain where there are few people.
            usual = (everyone.sum(axis=1, where=known) + 1) / (known.sum(axis=1) + 1)
            own = self._agreement(k, observed[probe, k], enrolled[:, k]) / usual[probe]
            ratio, shared = np.where(np.isnan(own), ratio, ratio * own), shared | ~np.isnan(own)
            others, compared = np.where(known, others * everyone / usual[:, None], others), compared | known
        mean = others.sum(axis=1, where=compared) / np.maximum(compared.sum(axis=1), 1)
        return np.where(shared, np.log10(ratio / np.maximum(mean, 1)[probe]), 0)

    def _agreement(self, k: int, observed: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
        """One trait's likelihood in this form, over the highest that it can be; NaN if a side is missing."""
        trait, weight = self.traits[k], self.weights[k]
        beta, power = (1.0, weight) if self.form == "weighted" else (weight, 1.0)
        relative = trait.log_likelihood(observed, enrolled, beta) - trait.log_likelihood(trait.bias, 0, beta)
        agreement = np.exp(np.maximum(power * relative, np.log10(_LEAST_AGREEMENT)) * np.log(10))
        return np.where(np.isnan(observed + enrolled), np.nan, agreement)


def bounded_gain(score: np.ndarray | float, log_ratio: np.ndarray) -> np.ndarray:
    """What soft traits add to scores on the scale of -log10 of the false match rate.

    A stranger passes a threshold t with probability 10 ** (gain - t), and the mean of 10 ** gain is at most 1.
    So the rate holds, as long as strangers who share the traits score no higher than those who do not.
    """
    doubt = 10**-MOST_LOSS
    gain = np.where(log_ratio == 0, 0, np.log10(doubt + (1 - doubt) * 10**log_ratio))
    return np.clip(gain, -score, np.clip(score - CHANCE_SCORE, 0, MOST_GAIN))
