"""A fusion method's score for every comparison, from fits that have not seen the probe's person."""

import numpy as np
from sklearn.base import clone

from multibio.fusion.catalogue import METHODS
from multibio.fusion.columns import thinned
from multibio.fusion.errors import FusionError
from multibio.fusion.methods.base import Method
from multibio.fusion.metrics.comparisons import Comparisons

FOLDS = 3

_MOST_IMPOSTORS = 150_000  # in one fit
_MOST_ALIGNED = 300_000  # comparisons on which the folds' scales are matched, without their labels


def cross_validate(
    method: Method, scores: np.ndarray, comparisons: Comparisons, quality: np.ndarray | None = None
) -> np.ndarray:
    """The fused score of each row of (comparisons, matchers) scores.

    A third of the people at a time have their probes scored, by a fit on the comparisons among the others.
    A method with settings for each person must see that person, so it holds out a third of the probes.
    """
    needs = METHODS[method.name].needs
    given = {"probe": comparisons.probe, "reference": comparisons.reference_person, "quality": quality}

    def needed(rows: np.ndarray) -> dict[str, np.ndarray]:
        return {need: values[rows] for need in needs if (values := given[need]) is not None}

    fused, fits = np.full(len(scores), np.nan), []
    for known, held_out in folds(comparisons, by_sample="reference" in needs):
        mates, others = (np.flatnonzero(known & (comparisons.genuine == c)) for c in (True, False))
        if not (len(mates) and len(others)):
            raise FusionError("there are too few people to fit on some and test on the others")
        rows = np.concatenate([mates, thinned(others, _MOST_IMPOSTORS)])
        fitted = clone(method).fit(scores[rows], comparisons.genuine[rows], **needed(rows))
        fused[held_out] = fitted.decision_function(scores[held_out], **needed(held_out))
        fits.append((fitted, held_out))
    if METHODS[method.name].level == "rule":
        # A rule's scale follows its training scores, and one threshold is about to serve all folds.
        rows = thinned(np.flatnonzero(~np.isnan(fused)), _MOST_ALIGNED)
        scales = np.sort([fitted.decision_function(scores[rows], **needed(rows)) for fitted, _ in fits])
        for (_, held_out), scale in zip(fits, scales, strict=True):
            fused[held_out] = _rescaled(fused[held_out], scale, scales.mean(axis=0))
    return fused


def folds(comparisons: Comparisons, by_sample: bool = False) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each fold, masks of the rows to fit on and of the rows to score."""
    if by_sample:
        person = np.zeros(comparisons.probe.max() + 1, int)
        person[comparisons.probe] = comparisons.probe_person
        ours = theirs = _dealt(person)[comparisons.probe]
    else:
        mated = np.zeros(max(comparisons.probe_person.max(), comparisons.reference_person.max()) + 1, bool)
        mated[comparisons.probe_person[comparisons.genuine]] = True
        fold = _dealt(mated)
        ours, theirs = fold[comparisons.probe_person], fold[comparisons.reference_person]
    return [((ours != number) & (theirs != number), ours == number) for number in range(FOLDS)]


def _rescaled(scores: np.ndarray, own: np.ndarray, common: np.ndarray) -> np.ndarray:
    """From one scale to another, in the same order. Both are given as sorted scores of the same comparisons."""
    order = np.argsort(scores)  # interpolation is several times as fast in order
    moved = scores - np.clip(scores, own[0], own[-1])
    moved[order] += np.interp(scores[order], own, common)
    return moved


def _dealt(kinds: np.ndarray) -> np.ndarray:
    """A fold for each item, at random but always the same, with each kind spread evenly."""
    order = np.lexsort((np.random.default_rng(0).random(len(kinds)), kinds))
    return (np.argsort(order) % FOLDS).astype(np.int8)
