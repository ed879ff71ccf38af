"""Fit the calibrations that ship with the package: python scripts/fit_calibrations.py [MODALITY[.NAME]]...

Only summary statistics are written: a few dozen quantiles of the impostor scores, and the mean genuine score.
"""

import json
import sys
from pathlib import Path

from multibio.fusion.calibration import Calibration, Trials
from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.pipeline.entries import Entries
from multibio.pipeline.scorer import key_of
from multibio.pipeline.trials import plain_trials
from protocols import Extracted, extract_set, load_set

FOLDER = Path(__file__).parent.parent / "pipeline" / "calibrations"

SETS = {
    "face": ["lfw", "orl", "yaleb"],
    "fingerprint": [
        *("fvc2000-db2", "fvc2000-db3", "fvc2000-db4", "fvc2002-db1"),
        *("fvc2002-db2", "fvc2004-db1", "fvc2004-db3"),
    ],
}


def entries_of(extracted: Extracted) -> Entries:
    people = enumerate(extracted.values())
    return Entries.of([(person, "", 0, t) for person, templates in people for t in templates if t])


def trials_by_set(matcher: Matcher) -> dict[str, Trials]:
    sets = {name: extract_set(matcher, load_set(matcher.modality, name)) for name in SETS[matcher.modality]}
    return {name: plain_trials(matcher, entries_of(extracted), 1000) for name, extracted in sets.items()}


def write(matcher: Matcher, calibration: Calibration) -> None:
    rounded = json.loads(
        json.dumps(calibration.to_json()), parse_float=lambda text: float(f"{float(text):.9g}")
    )
    (FOLDER / f"{key_of(matcher)}.json").write_text(json.dumps(rounded) + "\n")


def main(wanted: list[str]) -> None:
    for modality, names in catalogue().items():
        for name in names:
            if not wanted or {modality, f"{modality}.{name}"} & set(wanted):
                matcher = get_matcher(modality, name)
                calibration = Calibration.across(trials_by_set(matcher))
                write(matcher, calibration)
                print(key_of(matcher), "false rejects:", *(f"{rate:.1%}" for rate in calibration.rejected))


if __name__ == "__main__":
    main(sys.argv[1:])
