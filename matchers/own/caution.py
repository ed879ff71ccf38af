"""Strangers who share a condition, such as childhood, darkness or a telephone line, are alike to every network.

A user's network has no cohort to correct for that, and a folder to calibrate on seldom shows those conditions.
But the default matcher sees each sample too, and its cohort knows their signs. So each template gets a caution,
and a pair's cosine is lowered by the smaller of its two: strangers share only what both of them show.
``scripts/benchmarks/own_models.py`` measures the effect.
"""

from dataclasses import replace

import numpy as np

from multibio.matchers.templates import Template, Templates
from multibio.matchers.vectors import VectorMatcher, unit_rows

# A caution is the log of the factor by which a pair's distance, 1 less its cosine, is stretched.
_USUAL_SHARE = 0.05  # of an embedding's energy, that an ordinary sample has along some condition's direction
_BY_SHARE = 2.5  # caution for each unit of share beyond that
_ORDINARY = 0.3  # the most caution that a calibration relies on
_QUALITIES = (0.25, 0.75)  # a poor one, and one that calls for no caution


def caution_of(guided: Template, guide: VectorMatcher, when_poor: float) -> float:
    """From the default matcher's template: about 0.1 for an ordinary sample, and up to 0.9 for a child's.

    ``when_poor`` is added for a poor quality.
    """
    templates, cohort = Templates.of([guided]), guide.cohort({})
    assert cohort is not None
    [embedding], [factor] = unit_rows(guide.embed(templates, {})), guide.vectors(templates, {})[1]
    share = max((cohort.directions @ embedding).max(), 0) ** 2
    poorness = np.interp(guided.quality, _QUALITIES, (when_poor, 0))
    return float(_BY_SHARE * max(share - _USUAL_SHARE, 0) - np.log(factor) + poorness)


def without_caution(template: Template) -> Template:
    """A template whose scores are the network's plain cosines, as papers have them."""
    return replace(template, arrays={**template.arrays, "caution": np.zeros(1, np.float32)})


def as_if_ordinary(templates: Templates) -> Templates:
    """The templates with no more caution than ordinary samples have, to fit thresholds on.

    A caution may lower a set's strangers by far more than their condition raised them, as on a telephone line.
    Thresholds that were fitted on those scores would let the strangers of other sets pass.
    """
    return replace(
        templates, data={**templates.data, "caution": np.minimum(templates.data["caution"], _ORDINARY)}
    )


def lowered(cosines: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Cosines, given the cautions of their two sides, which broadcast to them. One of 1 stays so.

    If strangers share a part of the embedding, their distances all shrink by one factor, which is undone here.
    Low cosines match nobody and are only pressed towards 0, so that they keep their order across conditions.
    """
    stretch, distances = np.exp(np.minimum(first, second)), np.maximum(1 - cosines, 0)
    return np.asarray(1 - np.minimum(distances * stretch, distances ** (1 / stretch**2)))
