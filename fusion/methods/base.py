"""What every fusion method does: normalise, fit, fuse, and store itself as arrays."""

import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from multibio.fusion.catalogue import METHODS
from multibio.fusion.errors import FusionError
from multibio.fusion.normalization.normalizer import Normalizer, checked_training

Extra = ArrayLike | None

_NORMALIZER = "normalizer."


@dataclass(frozen=True)
class Rows:
    """Comparisons as a method sees them. What it does not need may be empty.

    Attributes:
        scores: Normalised similarities, (comparisons, matchers), with at least one in each row.
        probe: (comparisons,) what each probe is called. Rows of one probe are one list of candidates.
        reference: (comparisons,) what each enrolled person is called.
        quality: From 0 to 1, shaped as ``scores``.
    """

    scores: np.ndarray
    probe: np.ndarray
    reference: np.ndarray
    quality: np.ndarray


@dataclass(eq=False, repr=False)
class Method(BaseEstimator, ABC):
    """A way to fuse scores, as a scikit-learn estimator. What it learns is numeric arrays, named ``..._``.

    Args:
        normalize: One of ``NORMALIZATIONS``; by default the one that ``METHODS`` lists for this method.
        distances, k, prior: As for ``Normalizer``.
    """

    normalize: str | None = None
    _: KW_ONLY
    distances: Sequence[int] | None = None
    k: float | Sequence[float] = 0.01
    prior: float = 0.5

    @property
    def name(self) -> str:
        return next(name for name, entry in METHODS.items() if entry.home.endswith(f":{type(self).__name__}"))

    @property
    def n_features_in_(self) -> int:
        return self.normalizer_.n_features_in_

    def fit(
        self,
        scores: ArrayLike,
        genuine: ArrayLike,
        probe: Extra = None,
        reference: Extra = None,
        quality: Extra = None,
    ) -> Self:
        """Learn from labelled comparisons.

        Args:
            scores: (comparisons, matchers), NaN where missing.
            genuine: (comparisons,) true where both sides are one person.
            probe, reference, quality: As in ``Rows``. A method that does not need one ignores it.
        """
        self._check_settings()
        scores, genuine = checked_training(scores, genuine)
        self.normalizer_ = self._normalizer().fit(scores, genuine)
        rows, kept = self._rows(scores, probe=probe, reference=reference, quality=quality)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._fit(rows, genuine[kept])
        return self

    def decision_function(
        self, scores: ArrayLike, probe: Extra = None, reference: Extra = None, quality: Extra = None
    ) -> np.ndarray:
        """The fused score of each row, higher for more alike; NaN where all its scores are missing."""
        check_is_fitted(self)
        rows, kept = self._rows(scores, probe=probe, reference=reference, quality=quality)
        fused = np.full(len(kept), np.nan)
        if kept.any():
            fused[kept] = self._fuse(rows)
        return fused

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The fitted method as numeric arrays, for ``load_method``. ``settings`` holds JSON."""
        check_is_fitted(self)
        settings = {"method": self.name, "parameters": self.get_params()}
        text = json.dumps(settings, default=lambda value: np.asarray(value).tolist())
        return {
            "settings": np.frombuffer(text.encode(), np.uint8),
            **_learnt(self),
            **{_NORMALIZER + name: array for name, array in _learnt(self.normalizer_).items()},
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """Take on what an estimator with the same parameters learnt."""
        self.normalizer_ = self._normalizer()
        for name in filter(lambda name: name.endswith("_"), arrays):
            estimator = self.normalizer_ if name.startswith(_NORMALIZER) else self
            setattr(estimator, name.removeprefix(_NORMALIZER), arrays[name])
        return self

    def _fit(self, rows: Rows, genuine: np.ndarray) -> None:
        """Set the arrays that ``_fuse`` needs."""

    @abstractmethod
    def _fuse(self, rows: Rows) -> np.ndarray:
        """One number for each row."""

    def _check_settings(self) -> None:
        """Require that each ``int`` setting is positive, and that each ``float`` setting is a probability."""
        for setting in fields(self):
            value = getattr(self, setting.name)
            if setting.type is int and not (isinstance(value, int | np.integer) and value > 0):
                raise FusionError(f"{setting.name} is a whole number from 1, not {value}")
            if setting.type is float and not (isinstance(value, float | np.floating) and 0 < value < 1):
                raise FusionError(f"{setting.name} lies between 0 and 1, and cannot be {value}")

    def _normalizer(self) -> Normalizer:
        return Normalizer(self.normalize or METHODS[self.name].normalize, self.distances, self.k, self.prior)

    def _rows(self, scores: ArrayLike, **extras: Extra) -> tuple[Rows, np.ndarray]:
        """The comparisons that have any score, and which they are."""
        scores = self.normalizer_.transform(scores)
        kept = ~np.isnan(scores).all(axis=1)
        rows = Rows(scores[kept], *np.empty((3, 0)))
        for need in METHODS[self.name].needs:
            if (given := np.asarray(extras[need])).shape[:1] != kept.shape:
                raise FusionError(f"{self.name} needs the {need} of each comparison")
            rows = replace(rows, **{need: given[kept]})
        return rows, kept


def _learnt(estimator: BaseEstimator) -> dict[str, np.ndarray]:
    arrays = {name: value for name, value in vars(estimator).items() if isinstance(value, np.ndarray)}
    return {name: np.ascontiguousarray(array) for name, array in arrays.items() if name.endswith("_")}


def by_pattern(scores: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each pattern of missing scores: which columns are present, and the rows that have it."""
    present = ~np.isnan(scores)
    packed = np.ascontiguousarray(np.packbits(present, axis=1))
    return [(present[rows[0]], rows) for rows in by_value(packed.view(f"S{packed.shape[1]}").ravel())]


def by_value(values: np.ndarray) -> list[np.ndarray]:
    """The rows of each distinct value, in the order of the values."""
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(values[order][1:] != values[order][:-1]) + 1)
