import struct
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from io import BytesIO

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from multibio.datasets import Sample, SampleError
from multibio.datasets.images import read_image

_Y, _X = np.mgrid[:128, :160]
_RIDGES = 128 + 100 * np.sin(np.hypot(_X - 50, _Y - 40) / 4)
RGB = np.dstack([_X * 255 // 159, _RIDGES, _Y * 2]).astype(np.uint8)
COLOUR = Image.fromarray(RGB)
GREY = np.asarray(COLOUR.convert("L"))

FORMATS = ["JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "HEIF", "WSQ"]


def saved(image, kind, **options):
    file = BytesIO()
    if kind == "WSQ":  # the plug-in's way to save does not work with Pillow 13
        pytest.importorskip("wsq", reason="NIST's WSQ encoder has no wheel for ARM")
        return image.tobytes("wsq", 12)
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, quality=90, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


@cache
def grey_file(kind):
    return saved(COLOUR.convert("L"), kind)


def read(source, mode="L", enough=None):
    return read_image(Sample(source, "face"), mode, enough)


def assert_close(source, expected, tolerance=5):
    """The default tolerance, in grey levels on average, allows for lossy formats."""
    pixels = read(source, "RGB" if expected.ndim == 3 else "L").pixels
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    assert np.abs(pixels.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_is_read_by_its_content(tmp_path, kind):
    path = tmp_path / "wrong.JPG"
    path.write_bytes(grey_file(kind))
    assert_close(path, GREY)
    assert_close(path, np.dstack([GREY] * 3))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("P", "PNG"),
        ("P", "GIF"),
        ("RGBA", "PNG"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("LAB", "TIFF"),
        ("RGB", "HEIF"),
    ],
)
def test_every_colour_mode_gives_the_same_colours(mode, kind):
    image = COLOUR.quantize() if mode == "P" else COLOUR.convert(mode)
    assert_close(saved(image, kind), np.asarray(image.convert("RGB")) if mode == "P" else RGB)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, RGB[:, ::-1]), (6, np.rot90(RGB)), (8, np.rot90(RGB, -1))]
)
def test_exif_rotation_is_applied_once(kind, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_close(saved(Image.fromarray(stored), kind, exif=exif.tobytes()), RGB)


def test_damaged_exif_does_not_spoil_the_picture():
    assert_close(saved(COLOUR, "PNG", exif=b"Exif\0\0nonsense"), RGB)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_grey_is_scaled_by_the_bits_it_uses(suffix, bits):
    deep = np.rint(GREY * ((2**bits - 1) / 255)).astype(np.uint16)
    assert_close(cv2.imencode(suffix, deep)[1].tobytes(), GREY, 0)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour_is_scaled_by_the_bits_it_uses(suffix, bits):
    deep = np.rint(RGB[..., ::-1] * ((2**bits - 1) / 255)).astype(np.uint16)
    assert_close(cv2.imencode(suffix, deep)[1].tobytes(), RGB, 0.5)


def test_a_float_tiff_is_scaled():
    assert_close(saved(Image.fromarray(GREY / np.float32(255)), "TIFF"), GREY, 0)


def tiff_of(*pages, **options):
    """Each page is its pixels and its options."""
    with tifffile.TiffWriter(file := BytesIO(), **options) as writer:
        for pixels, own in pages:
            writer.write(pixels, metadata=None, **own)
    return file.getvalue()


def at_depth(pixels, dtype):
    white = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
    return (pixels / 255 * white).astype(dtype)


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
def test_a_tiff_of_any_depth_gives_the_same_picture(dtype, compression):
    whole = {"compression": compression, "predictor": bool(compression), "resolution": (500, 500)}
    for stored, options, expected in [
        (GREY, {}, GREY),
        (255 - GREY, {"photometric": "miniswhite"}, GREY),
        (RGB, {"photometric": "rgb", "tile": (32, 32)}, RGB),
        (RGB.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (np.rot90(RGB), {"photometric": "rgb", "extratags": [(274, "H", 1, 6)]}, RGB),
        (np.dstack([0 * RGB, 255 - GREY]), {"photometric": "rgb", "extrasamples": ["assocalpha"]}, GREY),
    ]:
        content = tiff_of((at_depth(stored, dtype), whole | options))
        assert_close(content, expected, 0.5)
        assert read(content).dpi == 500


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("form", [{}, {"bigtiff": True}, {"byteorder": ">"}])
@pytest.mark.parametrize("marks", [{}, {"subfiletype": 1}, {"subfiletype": 1, "subifds": 1}])
def test_a_thumbnail_on_the_first_page_is_passed_over(marks, form, dtype):
    picture = at_depth(GREY, dtype), {"resolution": (500, 500), "compression": "lzw"}
    content = tiff_of((RGB[::4, ::4], marks), picture, **form)
    assert_close(content, GREY, 0)
    assert read(content).dpi == 500


def test_a_common_tiff_does_not_wait_for_tifffile(monkeypatch):
    monkeypatch.setitem(sys.modules, "tifffile", None)
    assert_close(grey_file("TIFF"), GREY, 0)


def test_of_several_full_pages_the_first_is_read():
    assert_close(tiff_of((GREY[:100], {}), (255 - GREY, {})), GREY[:100], 0)


@given(st.floats(0, 0.999), st.integers(0, 255))
def test_a_damaged_deep_tiff_gives_a_picture_or_an_error(where, value):
    content = bytearray(tiff_of((RGB[::4, ::4], {}), (GREY / 255, {"compression": "lzw"})))
    with pytest.raises(SampleError, match="cut short"):
        read(bytes(content[:-9]))
    content[int(where**4 * len(content))] = value
    with suppress(SampleError):
        assert read(bytes(content)).pixels.ndim == 2


@pytest.mark.parametrize("shade", [0, 255])
def test_black_or_white_ink_on_nothing_is_black_on_white(shade):
    ink = np.dstack([np.full_like(GREY, shade), 255 - GREY])
    assert_close(saved(Image.fromarray(ink), "PNG"), GREY, 0)


def test_opaque_white_stays_white():
    assert read(np.full((9, 9, 4), 255, np.uint8)).pixels.min() == 255


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (GREY[..., None], GREY),
        (RGB[::-1, ::2], RGB[::-1, ::2]),
        (np.dstack([RGB, np.full_like(GREY, 255)]), RGB),
        (np.dstack([RGB * np.uint16(16), np.full(GREY.shape, 65535, np.uint16)]), RGB),
        (RGB * np.uint16(257), RGB),
        (RGB / 255, RGB),
        (RGB / 255 * 1.002 - 0.001, RGB),
        (RGB.astype(np.float32), RGB),
        (GREY.astype(np.int64), GREY),
        (GREY > 128, (GREY > 128) * 255),
    ],
)
def test_arrays_of_any_usual_type(array, expected):
    assert_close(array, expected, 0.5)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "empty"),
        (b"some text", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (np.zeros(9), "height, width"),
        (np.zeros((0, 9)), "height, width"),
        (RGB.transpose(2, 0, 1), "last axis"),
        (np.full((9, 9), np.nan), "finite"),
        (np.full((9, 9), "a"), "numbers"),
        (GREY / 128 - 1, "scale them"),
        (np.broadcast_to(0.0, (20_000, 20_000)), "limit"),
    ],
)
def test_a_bad_image_names_the_cause(source, message):
    with pytest.raises(SampleError, match=message):
        read(source)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cut_file_is_an_error_and_prints_nothing(kind, capfd):
    content = grey_file(kind)
    for size in (3, 20, len(content) // 2, len(content) * 9 // 10):
        with pytest.raises(SampleError, match=r"damaged|not an image"):
            read(content[:size])
    assert capfd.readouterr() == ("", "")


def test_a_cut_compressed_tiff_prints_nothing(capfd):
    tifffile.imwrite(file := BytesIO(), RGB, compression="zlib")  # with its tags before its pixels
    assert_close(file.getvalue(), RGB, 0)
    with pytest.raises(SampleError, match="cut short"):
        read(file.getvalue()[:-100])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", FORMATS)
@given(st.floats(0, 0.999), st.integers(0, 255))
def test_a_changed_byte_gives_a_picture_or_an_error(kind, where, value):
    content = bytearray(grey_file(kind))
    content[int(where**3 * len(content))] = value
    with suppress(SampleError):
        assert read(bytes(content)).pixels.ndim == 2


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF"])
def test_the_resolution_is_the_one_stated(kind):
    assert read(saved(COLOUR, kind, dpi=(500, 500))).dpi == 500


def test_no_resolution_is_made_up():
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "camera"
    files = [saved(COLOUR, "JPEG", exif=exif), *map(grey_file, ["JPEG", "PNG", "TIFF", "GIF"])]
    assert [read(file).dpi for file in files] == [None] * 5


def test_a_large_jpeg_is_decoded_no_larger_than_needed():
    picture = read(saved(COLOUR.resize((1600, 1280)), "JPEG", dpi=(300, 300)), "RGB", enough=300)
    assert (picture.pixels.shape, picture.scale, picture.dpi) == ((320, 400, 3), 0.25, 300)


@pytest.mark.parametrize(("comment", "dpi"), [(b"NIST_COM 2\nPPI 1000", 1000), (b"NIST_COM 1", None)])
def test_wsq_gives_the_resolution_of_its_comment(comment, dpi):
    content = grey_file("WSQ")
    tables = content[content.index(b"\xff\xa4") :]
    assert read(b"\xff\xa0\xff\xa8" + (len(comment) + 2).to_bytes(2) + comment + tables).dpi == dpi


def test_wsq_of_any_size_decodes_alike_in_threads():
    files = [saved(Image.fromarray(GREY[: 128 - n, : 160 - 3 * n]), "WSQ") for n in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for file, picture in zip(files, pool.map(read, files), strict=True):
            assert_close(file, picture.pixels, 0)


@pytest.mark.parametrize("size", [(160, 128), (157, 127), (130, 121)])
@pytest.mark.parametrize(
    ("lengths", "taps"),
    [
        ((5, 3), [1.06, 0.35, -0.18, 0.71, -0.35]),
        ((6, 10), [0.79, 0.05, -0.13, 0.62, -0.13, -0.07, -0.01, 0.02]),
    ],
)
def test_wsq_decodes_as_in_nists_decoder_with_any_filters(size, lengths, taps):
    usual = saved(Image.fromarray(GREY).crop((0, 0, *size)), "WSQ")
    table = bytes(lengths) + b"".join(struct.pack(">?BI", tap < 0, 2, round(100 * abs(tap))) for tap in taps)
    before, after = usual[: usual.index(b"\xff\xa4") + 2], usual[usual.index(b"\xff\xa5") :]
    for content in (usual, before + (len(table) + 2).to_bytes(2) + table + after):
        assert_close(content, np.asarray(Image.frombytes("L", size, content, "wsq")), 0)


def test_wsq_with_a_piece_missing_is_not_decoded(capfd):
    content = grey_file("WSQ")
    for damaged in (content[:-200] + content[-100:], content[:-100] + content[-2:]):
        with pytest.raises(SampleError, match="damaged"):
            read(damaged)
    assert capfd.readouterr() == ("", "")


def test_wsq_from_another_encoder_decodes_exactly(data):
    folder = data / "formats/fingerprint"
    assert_close(folder / "sample.wsq", read(folder / "sample-wsq-decoded.png").pixels, 0)
    assert read(folder / "sample.wsq").dpi == 500
