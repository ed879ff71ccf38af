"""What a gallery learns from its own people: a matcher's state, and what its scores mean there."""

import numpy as np

from multibio.fusion.calibration.matcher import Calibration
from multibio.matchers import Matcher
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.trials import cross_validated_trials, plain_trials

MOST_TRAINED = 1500  # a larger gallery learns from a sample of about this many
_LEAST_PEOPLE = 5  # under this, too few strangers can be held out to calibrate on
_FITTED_TRIALS = 600  # probes, and references
_PLAIN_TRIALS = (120, 400)  # the least and the most
_PEOPLE_FOR_HALF_TRUST = 50
_FOLD_MARGIN = 0.1  # the fits of the folds score on a scale that is not quite that of the final fit
_SOURCE = "this gallery"


def train(matcher: Matcher, entries: Entries | None, prior: Calibration | None = None) -> Scorer:
    """Fit and cross-validate a matcher that learns. For any other, refine the ``prior`` or shipped calibration."""
    shipped = Scorer(matcher, {}, prior) if prior else Scorer.unfitted(matcher)
    people = 0 if entries is None else len(np.unique(entries.person))
    if entries is None or people < _LEAST_PEOPLE:
        return shipped
    if state := matcher.fit(entries.grouped()[0]):
        trials = cross_validated_trials(matcher, entries, _FITTED_TRIALS).without_mislabelled()
        calibration = Calibration.fit(trials, f"{_SOURCE}, cross-validated", matcher.ceiling, _FOLD_MARGIN)
        if calibration.curves:
            return Scorer(matcher, state, calibration)
    trials = plain_trials(matcher, entries, int(np.clip(len(entries) // 4, *_PLAIN_TRIALS)))
    # A matcher that is meant to be trained scores each set of photos on a scale of its own.
    trust = 1.0 if matcher.needs_training else people / (people + _PEOPLE_FOR_HALF_TRUST)
    return Scorer(
        matcher,
        {},
        shipped.calibration.refined(trials.without_mislabelled(shipped.calibration), _SOURCE, trust),
    )
