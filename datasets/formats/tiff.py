"""TIFF images. Pillow reads the common ones; tifffile finds the picture among pages, and reads deep pixels."""

import struct
from contextlib import suppress
from io import SEEK_END, BytesIO
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from multibio.datasets.formats.pixels import from_array, require_packed_size, require_size
from multibio.datasets.notices import without_records

MAGICS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = range(3)  # photometric interpretations
_UNSPECIFIED, _PREMULTIPLIED = range(2)  # kinds of extra sample
_UNITS_AN_INCH = {2: 1.0, 3: 2.54}  # by ResolutionUnit: inches and centimetres
_MOST_PAGES = 16  # that are searched for the picture
_THUMBNAIL_SIDE = 320  # pixels; a first page up to this size may be a thumbnail that is not marked as one
_THUMBNAIL_SHARE = 1 / 3  # of the picture's area, at most: half of each side, with room for rounding


def open_tiff(file: BinaryIO) -> Image.Image:
    """The first page, or the picture of which that is a thumbnail."""
    big = b"+" in file.read(4)  # Pillow does not see a BigTIFF's subpages
    with suppress(UnidentifiedImageError), without_records("PIL.TiffImagePlugin"):
        image: Any = Image.open(file, formats=["TIFF"])
        alone = not (big or image.is_animated or Tag.SubIFDs in image.tag_v2)
        if alone and max(image.tag_v2.get(Tag.BitsPerSample, [1])) <= 8:
            return _whole(image, file)
    import tifffile

    file.seek(0)
    with without_records("tifffile"), tifffile.TiffFile(file, name="image") as tiff:
        page = _main_page(tiff)
        require_size(page.imagewidth, page.imagelength)
        if np.max(page.bitspersample) > 8 and page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB):
            _require_strips(page.dataoffsets, page.databytecounts, file)
            return _deep(page)
        if page.offset != tiff.pages.first.offset:
            file = _starting_at(file, page.offset, tiff.tiff.offsetformat)
    return _whole(Image.open(file, formats=["TIFF"]), file)


def _main_page(tiff: Any) -> Any:
    first = tiff.pages.first
    small = max(first.imagewidth, first.imagelength) <= _THUMBNAIL_SIDE
    if not (first.is_reduced or small):
        return first
    others = [*islice(first.pages or (), _MOST_PAGES), *islice(tiff.pages, _MOST_PAGES)]
    least = first.imagewidth * first.imagelength / _THUMBNAIL_SHARE
    full = (page for page in others if not (page.is_reduced or page.is_mask))
    return next((p for p in full if first.is_reduced or p.imagewidth * p.imagelength >= least), first)


def _deep(page: Any) -> Image.Image:
    """A page of integers or floats of over 8 bits, in 8, with its resolution and orientation."""
    if page.samplesperpixel > 4 or page.imagedepth > 1:
        raise ValueError("it is a stack of planes, not one picture")
    require_size(page.tilewidth, page.tilelength)
    array = page.asarray(maxworkers=1)
    array = np.moveaxis(array, page.axes.index("S"), -1) if "S" in page.axes else array[..., None]
    colours = 3 if page.photometric == _RGB else 1
    extra = page.extrasamples[0] if page.extrasamples else None
    image = from_array(array[..., : colours + (extra != _UNSPECIFIED)])
    bands = [*image.split()]
    if page.photometric == _WHITE_IS_ZERO:
        bands[0] = bands[0].point(lambda level: 255 - level)
    stored = image.mode.replace("A", "a") if extra == _PREMULTIPLIED else image.mode
    image = Image.merge(stored, bands).convert(image.mode)
    image.getexif()[Tag.Orientation] = int(page.tags.valueof(Tag.Orientation, 1))
    if Tag.XResolution in page.tags and page.resolutionunit in _UNITS_AN_INCH:
        image.info["dpi"] = (page.resolution[0] * _UNITS_AN_INCH[page.resolutionunit],) * 2
    return image


def _starting_at(file: BinaryIO, page: int, pointer: str) -> BinaryIO:
    """A copy whose header points to another page. ``pointer`` is the ``struct`` format of an offset."""
    require_packed_size(file)
    copy = BytesIO(file.read())
    copy.seek(struct.calcsize(pointer))  # the header is as long as two offsets, and ends in one
    copy.write(struct.pack(pointer, page))
    return copy


def _whole(image: Any, file: BinaryIO) -> Image.Image:
    """The image, unless it is cut short, of which libtiff would print a line."""
    if image.info.get("compression") != "raw":
        tags = image.tag_v2
        _require_strips(tags.get(Tag.StripOffsets, ()), tags.get(Tag.StripByteCounts, ()), file)
    return image


def _require_strips(starts: Any, sizes: Any, file: BinaryIO) -> None:
    if max(map(sum, zip(starts, sizes, strict=False)), default=0) > file.seek(0, SEEK_END):
        raise EOFError("its last rows are missing")
