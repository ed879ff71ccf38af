"""A face or an ear as the published wavelet matcher frames it, and how much detail the picture gave it."""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.datasets import InputError, Sample
from multibio.datasets.images import read_image
from multibio.matchers.ear import detection as ears
from multibio.matchers.ear.dtcwt import EAR
from multibio.matchers.ear.framing import magnification
from multibio.matchers.face.alignment import STANDARD_SIDE
from multibio.matchers.face.built_in import portrait
from multibio.matchers.face.dtcwt import HEAD


class Crop(NamedTuple):
    """Grey ``pixels`` at the matcher's size, and their ``side`` in the picture as a share of it, up to 1."""

    pixels: np.ndarray
    side: float


def crop(sample: Sample, cropped: bool = False) -> Crop:
    """Find the trait and cut it out. A picture that is ``cropped`` already is only resized."""
    if sample.modality not in _FRAMINGS:
        raise InputError(f"only {' and '.join(_FRAMINGS)} have a crop, not {sample.modality}")
    size, find = _FRAMINGS[sample.modality]
    pixels, side = _resized(read_image(sample, "L").pixels, size) if cropped else find(sample)
    return Crop(pixels.astype(np.float32), min(side, 1.0))


def _resized(grey: np.ndarray, size: tuple[int, int]) -> Crop:
    side = float(np.sqrt(grey.size / np.prod(size)))
    return Crop(cv2.resize(grey, size, interpolation=cv2.INTER_AREA if side > 1 else cv2.INTER_CUBIC), side)


def _face(sample: Sample) -> Crop:
    grey, face = portrait(sample)
    return Crop(HEAD.cut(grey, face), face.span / STANDARD_SIDE / HEAD.scale)


def _ear(sample: Sample) -> Crop:
    ear = ears.locate(sample)
    return Crop(ear.cut(EAR).pixels, magnification(ear.pose) / EAR.scale)


_FRAMINGS = {"face": (HEAD.size, _face), "ear": (EAR.size, _ear)}
