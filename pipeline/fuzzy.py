"""The published fuzzy quality of pictures, which judges a probe against the enrolled ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.notices import log
from multibio.fusion.methods.fuzzy import fuzzy_quality, illumination_quality, resolution_quality
from multibio.matchers.crops import crop
from multibio.pipeline.execution import LOCAL
from multibio.pipeline.inputs import Reader, Source


class FuzzyQuality(NamedTuple):
    """Each from 0 to 1. A picture that cannot be used has 0 for all, and the ``cause``."""

    quality: float
    illumination: float
    resolution: float
    cause: str = ""


@dataclass(frozen=True)
class FuzzyReference:
    """The mean intensity and the mean side of the enrolled faces, or ears."""

    modality: str
    intensity: float
    side: float

    @classmethod
    def of(cls, enrolled: Source | Sequence[Source], modality: str, *, cropped: bool = False) -> Self:
        """From a folder or a list. With ``cropped``, the pictures show the trait alone, and are not searched."""

        def measure(sample: Sample) -> tuple[float, float] | None:
            try:
                return _measure(sample, cropped)
            except SampleError as error:
                log.warning("Skipped %s: %s", sample.name, error)
                return None

        samples = Reader(modality).files(enrolled, "enrolled")
        if not (measures := list(filter(None, LOCAL.map(measure, samples)))):
            raise InputError(f"none of the enrolled pictures shows a usable {modality}")
        return cls(samples[0].modality, *np.mean(measures, axis=0).tolist())

    def assess(self, probe: Source, *, cropped: bool = False) -> FuzzyQuality:
        """The quality of one picture."""
        sample, *others = Reader(self.modality).person(probe, "probe")
        if others or sample.modality != self.modality:
            raise InputError(f"fuzzy quality is of one {self.modality} at a time")
        try:
            intensity, side = _measure(sample, cropped)
        except SampleError as error:
            return FuzzyQuality(0.0, 0.0, 0.0, str(error))
        light, size = illumination_quality(intensity, self.intensity), resolution_quality(side, self.side)
        return FuzzyQuality(float(fuzzy_quality(light, size)), float(light), float(size))


def _measure(sample: Sample, cropped: bool) -> tuple[float, float]:
    pixels, side = crop(sample, cropped)
    return float(pixels.mean()), side
