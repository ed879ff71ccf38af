"""Pixels of any depth as 8 bits, and the limits on an image's size."""

from io import SEEK_END
from typing import BinaryIO

import numpy as np
from PIL import Image

from multibio.datasets.sample import SampleError

MAX_PIXELS = 120_000_000  # above a 108-megapixel phone photo
MAX_PACKED_BYTES = 2**28  # of WSQ, HEIC, AVIF and WebP, whose decoders hold the whole file in memory
TOO_LARGE = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"

_WHITES = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16, 32)]
_FLOAT_SLACK = 1.5  # times the range: resampling overshoots both of its ends a little


def require_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise SampleError(TOO_LARGE)


def require_packed_size(file: BinaryIO) -> None:
    """Refuse a file that is too large to read into memory, or else go back to its start."""
    if file.seek(0, SEEK_END) > MAX_PACKED_BYTES:
        raise SampleError(f"the file is over the limit of {MAX_PACKED_BYTES >> 20} MiB; scale the image down")
    file.seek(0)


def from_array(array: np.ndarray) -> Image.Image:
    """An 8-bit image of (height, width) numbers, or of such with grey, RGB and alpha on a last axis."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise SampleError(f"an image is (height, width), with RGB or RGBA on a last axis, not {array.shape}")
    require_size(*array.shape[:2])
    if array.dtype.kind not in "buif":
        raise SampleError(f"an image is an array of numbers, not of {array.dtype}")
    if array.dtype != np.uint8 and array.shape[2:] in ((2,), (4,)):  # alpha may have a range of its own
        array = np.dstack([eight_bit(array[..., :-1]), eight_bit(array[..., -1])])
    return Image.fromarray(eight_bit(array))


def eight_bit(array: np.ndarray) -> np.ndarray:
    """Scale deeper pixels by the narrowest usual range that holds them: 12-bit data is often stored in 16."""
    if array.dtype == np.uint8:
        return array
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise SampleError("the image has pixels that are not finite numbers")
    slack = _FLOAT_SLACK if array.dtype.kind == "f" else 1
    white = next((white for white in _WHITES if high <= white * slack), high)
    if low < -white * (slack - 1) / 2:
        raise SampleError(f"the pixels run from {low:g} to {high:g}; scale them to 0..1 or 0..255")
    scaled = np.multiply(array, 255 / white, dtype=np.float32)
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
