"""The one image reader: any format and mode to upright 8-bit pixels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from multibio.datasets.sample import Sample, SampleError

MAX_PIXELS = 120_000_000  # above a 108-megapixel phone photo


@dataclass(frozen=True)
class Picture:
    """Decoded pixels.

    Attributes:
        pixels: ``uint8``, (height, width) for grey or (height, width, 3) for RGB.
        dpi: The resolution that the file claims for its full size, if any. It may be absurd.
        scale: The size of ``pixels`` over the full size; under 1 when ``enough`` let the decoder shrink it.
    """

    pixels: np.ndarray
    dpi: float | None = None
    scale: float = 1.0


def read_image(sample: Sample, mode: Literal["L", "RGB"], enough: int | None = None) -> Picture:
    """Decode a sample as grey or RGB. Its shorter side may be cut down to ``enough``, where that is quicker."""
    try:
        if isinstance(sample.source, np.ndarray):
            return Picture(np.asarray(_flatten(Image.fromarray(sample.source)).convert(mode)))
        with sample.open() as file, Image.open(file) as image:
            width = image.width
            if width * image.height > MAX_PIXELS:
                raise SampleError(f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels")
            if enough:
                image.draft(None, (enough, enough))
            scale, dpi = image.width / width, image.info.get("dpi", (None,))[0]
            ImageOps.exif_transpose(image, in_place=True)
            return Picture(np.asarray(_flatten(image).convert(mode)), dpi and float(dpi), scale)
    except UnidentifiedImageError as error:
        raise SampleError("not an image in a known format") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise SampleError(f"the image is damaged: {error}") from error


def _flatten(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
