"""Writers who share a style or a device: python -m scripts.benchmarks.signature_conditions [FAMILY]...

All pairs are decided at the default rate of 0.1%. The calibration is fitted on none of the conditions.
"""

import sys

from scripts.conditions.signature import DEVICES, STYLES, UNSEEN
from scripts.harness.decisions import Decisions, decide
from scripts.harness.signature_sets import same_initials, sharing

STYLE_DRAWS, DEVICE_DRAWS = 8, 3  # conditions of each family
SEED = 1  # the matcher was developed on the conditions of seed 0


def main(*wanted: str, seed: int = SEED) -> None:
    if not wanted:
        found = [decide(group, "signature") for seconds in (0.5, 0.75, 1) for group in same_initials(seconds)]
        print(f"real initials, with forgers as the strangers: {sum(found, Decisions())}")
    for name in wanted or STYLES | DEVICES:
        draws = STYLE_DRAWS if name in STYLES else DEVICE_DRAWS
        found = [decide(writers, "signature") for writers in sharing(name, draws, seed)]
        worst = max(one.false_match_rate for one in found)
        label = f"{name} (unseen)" if name in UNSEEN else name
        print(f"{label}: {sum(found, Decisions())}; worst condition {worst:.3%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
