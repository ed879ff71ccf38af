"""The detection cost function (DCF) of NIST's speaker recognition evaluations."""

import math
from dataclasses import dataclass

import numpy as np

from multibio.fusion.errors import FusionError
from multibio.fusion.rates import Rates

P_TARGETS = (0.01, 0.05)  # as Kaldi's VoxCeleb recipe and the VoxSRC challenges report


@dataclass(frozen=True)
class Costs:
    """An application: the share of trials that are genuine, and what a miss and a false alarm cost."""

    p_target: float
    c_miss: float = 1.0
    c_fa: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.p_target < 1:
            raise FusionError(f"p_target is a share between 0 and 1, such as 0.01, not {self.p_target}")
        if not all(0 < cost < math.inf for cost in (self.c_miss, self.c_fa)):
            raise FusionError(f"c_miss and c_fa must be positive numbers, not {self.c_miss} and {self.c_fa}")

    def dcf(self, fnmr: np.ndarray, fmr: np.ndarray) -> np.ndarray:
        """The expected cost, where 1 is that of the better of always accepting and always rejecting."""
        miss, false_alarm = self.c_miss * self.p_target, self.c_fa * (1 - self.p_target)
        return (miss * fnmr + false_alarm * fmr) / min(miss, false_alarm)


DEFAULT_COSTS = tuple(map(Costs, P_TARGETS))


def dcf_thresholds(genuine: np.ndarray) -> np.ndarray:
    """The thresholds among which the cost is least: each genuine score, and one that rejects everything.

    A score of -inf stands for a failure, which no threshold accepts.
    """
    return np.append(np.unique(genuine[genuine > -np.inf]), np.inf)


def min_dcf(rates: Rates, costs: Costs) -> tuple[float, float]:
    """The least cost at any threshold, and that threshold."""
    thresholds = dcf_thresholds(rates.genuine)
    values = costs.dcf(rates.fnmr(thresholds), rates.fmr(thresholds))
    return float(values.min()), float(thresholds[values.argmin()])
