"""Fit the calibrations that ship with the package: python -m scripts.fitting.calibrations [MODALITY[.NAME]]...

Only summary statistics are written: a few dozen quantiles of the impostor scores, and the mean genuine score.
"""

import json
import sys
from collections.abc import Collection
from pathlib import Path

import numpy as np

from multibio.fusion.calibration.matcher import Calibration, Trials
from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.pipeline.engine.scorer import key_of
from multibio.pipeline.engine.trials import COUNTS
from scripts.benchmarks.signature import forgery_scores
from scripts.harness import calibration_sets

FOLDER = Path(__file__).parents[2] / "matchers"
# The share that may match at the default rate, by the number of references. It is under the promised tenth, as
# other writers are easier to forge, and lower where more references let genuine signatures pass all the same.
FORGERIES = {1: 0.045, 2: 0.03, 4: 0.015}


def calibrate(matcher: Matcher, without: tuple[str, np.ndarray] | None = None) -> Calibration:
    """The calibration of a matcher, from all its sets or ``without`` some people of one."""

    def sets(fault: int) -> dict[str, Trials]:
        found = {}
        for name in calibration_sets.SETS[matcher.modality]:
            trials = calibration_sets.trials(matcher, name, fault)
            if without and without[0] == name:
                trials = trials[~np.isin(trials.probe, without[1]) & ~np.isin(trials.reference, without[1])]
            if len(trials.raw):
                found[name] = trials
        return found

    plain, *spoilt = map(sets, range(1 + len(calibration_sets.DEGRADE.get(matcher.modality, ()))))
    return Calibration.across(
        plain,
        [trials for copy in spoilt for trials in copy.values()],
        forgery_floors(matcher, plain),
        matcher.ceiling,
    )


def forgery_floors(matcher: Matcher, names: Collection[str]) -> dict[int, float]:
    """For each count, the raw score that no set's skilled forgeries reach more often than ``FORGERIES``."""
    if matcher.modality != "signature":
        return {}
    return {
        count: max(np.quantile(forgery_scores(matcher, name, count), 1 - FORGERIES[count]) for name in names)
        for count in COUNTS
    }


def write(matcher: Matcher, calibration: Calibration) -> None:
    text = json.dumps(calibration.to_json())
    rounded = json.loads(text, parse_float=lambda number: float(f"{float(number):.9g}"))
    (FOLDER / matcher.modality / "calibrations" / f"{key_of(matcher)}.json").write_text(
        json.dumps(rounded) + "\n"
    )


def main(wanted: list[str]) -> None:
    for modality, names in catalogue().items():
        for name in names:
            if not wanted or {modality, f"{modality}.{name}"} & set(wanted):
                matcher = get_matcher(modality, name)
                write(matcher, calibration := calibrate(matcher))
                print(key_of(matcher), "false rejects:", *(f"{rate:.1%}" for rate in calibration.rejected))


if __name__ == "__main__":
    main(sys.argv[1:])
