"""The one image reader: any format and mode to upright 8-bit pixels."""

import struct
from dataclasses import dataclass
from importlib import import_module
from numbers import Real
from typing import BinaryIO, Literal

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from multibio.datasets.formats import tiff, wsq
from multibio.datasets.formats.containers import starts_clip
from multibio.datasets.formats.pixels import (
    TOO_LARGE,
    eight_bit,
    from_array,
    require_packed_size,
    require_size,
)
from multibio.datasets.notices import without_warnings
from multibio.datasets.sample import Sample, SampleError

# Raster formats only: others, such as EPS, run programs. The first five need none of Pillow's other modules.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "JPEG2000")
_UPRIGHT = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Pillow keeps the high byte of a PNG's 16-bit colour. Where that stays under this, OpenCV reads both bytes.
_HIGH_BYTE_OF_14_BITS = 64
_DPI_ROUNDING = 0.03  # PNG and BMP store whole pixels a metre, which makes 500 come back as 499.999
_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    ArithmeticError,
    struct.error,
)


@dataclass(frozen=True)
class Picture:
    """Decoded pixels.

    Attributes:
        pixels: ``uint8``, (height, width) for grey or (height, width, 3) for RGB. Contiguous and read-only.
        dpi: The resolution that the file claims for its full size, if any. It may be absurd.
        scale: The size of ``pixels`` over the full size; under 1 when ``enough`` let the decoder shrink it.
    """

    pixels: np.ndarray
    dpi: float | None = None
    scale: float = 1.0


def read_image(sample: Sample, mode: Literal["L", "RGB"], enough: int | None = None) -> Picture:
    """Decode a sample as grey or RGB. Its shorter side may be cut down to ``enough``, where that is quicker."""
    if isinstance(sample.source, np.ndarray):
        return Picture(_pixels(from_array(sample.source), mode))
    try:
        # Pillow warns of odd metadata, and of sizes that are under our own limit.
        with sample.open() as file, without_warnings():
            image = _open(file)
            require_size(*image.size)
            dpi, width = _dpi(image), image.width
            image.draft(mode, (enough, enough) if enough else None)
            scale = image.width / width
            return Picture(_pixels(_decode(image, file), mode), dpi, scale)
    except Image.DecompressionBombError as error:
        raise SampleError(TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise SampleError("not an image in a known format, or damaged; save it as JPEG or PNG") from error
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise SampleError(f"the image is damaged or cut short ({cause}); copy or save it again") from error


def _open(file: BinaryIO) -> Image.Image:
    """Open an image by its content, and load a plug-in only when that needs it."""
    start = file.read(32)
    file.seek(0)
    if not start:
        raise SampleError("the file is empty")
    if starts_clip(start):
        raise SampleError("this is a video or a recording, not an image; save one frame as JPEG or PNG")
    boxed = start[4:8] == b"ftyp"  # HEIC or AVIF
    if boxed or start.startswith(wsq.MAGIC) or start[8:12] == b"WEBP":
        require_packed_size(file)
    if start.startswith(wsq.MAGIC):
        return wsq.decode_wsq(file.read())
    if start.startswith(tiff.MAGICS):
        return tiff.open_tiff(file)
    if boxed and b"avi" not in start:
        return import_module("pi_heif").HeifImageFile(file)
    return Image.open(file, formats=["AVIF"] if boxed else _FORMATS)


def _dpi(image: Image.Image) -> float | None:
    """The resolution that a file states. Pillow makes up 72 for JPEG and 1 for TIFF where there is none."""
    dpi = image.info.get("dpi", (None,))[0]
    if image.format == "TIFF" or (
        image.format in ("JPEG", "MPO") and image.info.get("jfif_unit") not in (1, 2)
    ):
        dpi = dpi if ExifTags.Base.XResolution in _exif(image) else None
    value = float(dpi) if isinstance(dpi, Real) else 0.0
    if not 0 < value < np.inf:
        return None
    return float(round(value)) if abs(value - round(value)) < _DPI_ROUNDING else value


def _exif(image: Image.Image) -> Image.Exif:
    """Damaged metadata does not spoil the picture."""
    try:
        return image.getexif()
    except _DAMAGE:
        return Image.Exif()


def _decode(image: Image.Image, file: BinaryIO) -> Image.Image:
    """The pixels, turned upright."""
    deep_colour = (
        isinstance(image, PngImageFile) and image.mode.startswith("RGB") and ";16" in str(image.tile)
    )
    image.load()
    if deep_colour and np.asarray(image)[..., :3].max() < _HIGH_BYTE_OF_14_BITS:
        import cv2

        file.seek(0)
        deep = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
        if deep is not None:
            return from_array(deep[..., ::-1])
    turn = _UPRIGHT.get(_exif(image).get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def _pixels(image: Image.Image, mode: str) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(eight_bit(np.asarray(image)))
    elif image.mode == "LAB":  # has no direct way to grey
        image = image.convert("RGB")
    if image.has_transparency_data:
        image = _on_white(image.convert("RGBA"))
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _on_white(image: Image.Image) -> Image.Image:
    """The picture on white paper. One that is drawn in white alone would vanish there, so it turns black."""
    shown = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    if shown.getextrema() == ((255, 255),) * 4 and image.getchannel("A").getextrema()[0] != 255:
        shown.paste("black", mask=image.getchannel("A"))
    return shown
