"""Comparisons of hands, each under a whitening that was fitted on neither of its people."""

from itertools import combinations

import numpy as np

from multibio.fusion.calibration.matcher import Trials
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.trials import plain_trials
from scripts.fitting.hand_whitening import matcher_without
from scripts.harness.hand_sets import extracted

FOLDS = 5


def held_out_trials(name: str, dataset: str, entries: Entries) -> Trials:
    """Trials to calibrate on. A whitening parts the people that it was fitted on better than it does others.

    In ``entries``, a person's number is the position of one of their folders in the set.
    """
    subjects, people = np.array(list(extracted(name, dataset))), np.unique(entries.person)
    parts = []
    for first, second in combinations(range(FOLDS), 2):
        one, other = people[first::FOLDS], people[second::FOLDS]
        rows = np.flatnonzero(np.isin(entries.person, [*one, *other]))
        trials = plain_trials(matcher_without(name, subjects[[*one, *other]]), entries.take(rows), len(rows))
        # Two people of one fold meet in several rounds, and count in the one with the next fold.
        own = one if second == first + 1 else other if second - first == FOLDS - 1 else one[:0]
        across = np.isin(trials.probe, one) != np.isin(trials.reference, one)
        parts.append(trials[across | np.isin(trials.probe, own)])
    return Trials.join(parts)
