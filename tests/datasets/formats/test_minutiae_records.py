"""The reader and writer of ISO and ANSI minutiae records."""

import json
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.minutiae_records import MAX_BYTES, is_record, read_record, write_record

# Type, x, y, angle in steps that both kinds of standard can hold (a quarter turn), and quality.
MINUTIA = st.tuples(
    st.integers(0, 2),
    st.integers(0, 2**14 - 1),
    st.integers(0, 2**14 - 1),
    st.integers(0, 3),
    st.integers(1, 100),
)
FINGERS = st.lists(st.lists(MINUTIA, max_size=12), min_size=1, max_size=3)


def block(minutiae, quarter, rated=True, extension=b""):
    rows = [struct.pack(">HHBB", kind << 14 | x, y, turn * quarter, q) for kind, x, y, turn, q in minutiae]
    body = b"".join(row if rated else row[:-1] for row in rows)
    return bytes([len(rows)]) + body + struct.pack(">H", len(extension)) + extension


def one_frame(fingers, quarter, across=197, down=197):
    views = b"".join(bytes([7, 0, 60]) + block(own, quarter, extension=b"\1\2\0\5x") for own in fingers)
    return struct.pack(">H4HBx", 0, 300, 400, across, down, len(fingers)) + views


def iso_2005(fingers, **frame):
    body = one_frame(fingers, 64, **frame)
    return b"FMR\0 20\0" + struct.pack(">I", 12 + len(body)) + body


def ansi_2004(fingers):
    body = one_frame(fingers, 45)
    return b"FMR\0 20\0" + struct.pack(">HI", 14 + len(body), 0x00420011) + body


def ansi_2004_long(fingers):
    body = one_frame(fingers, 45)
    return b"FMR\0 20\0" + struct.pack(">HII", 0, 18 + len(body), 0x00420011) + body


def iso_2011(fingers, rated=True):
    body = struct.pack(">HB", len(fingers), 1)
    for own in fingers:
        view = bytes(14) + b"\2" + bytes(10) + b"\1" + bytes(3)  # two quality blocks and a certificate
        view += struct.pack(">Bx2Hx2HB", 7, 197, 197, 300, 400, (5 + rated) << 4) + block(own, 64, rated)
        body += struct.pack(">I", 4 + len(view)) + view
    return b"FMR\x00030\0" + struct.pack(">I", 12 + len(body)) + body


def ansi_2009(fingers):
    body = struct.pack(">7xBx", len(fingers))
    body += b"".join(struct.pack(">B7x4H", 7, 300, 400, 197, 197) + block(own, 45) for own in fingers)
    return b"FMR\x00030\0" + struct.pack(">I", 12 + len(body)) + body


def ansi_2009_am1(fingers):
    return b"FMR\x00035\0" + ansi_2009(fingers)[8:]


STANDARDS = pytest.mark.parametrize(
    "encode", [iso_2005, ansi_2004, ansi_2004_long, iso_2011, ansi_2009, ansi_2009_am1]
)
SOME = [[(1, 10, 20, 1, 50), (2, 30, 40, 2, 100)]]


def read(content):
    return read_record(Sample(content, "fingerprint"))


@STANDARDS
@given(fingers=FINGERS, padding=st.integers(0, 9))
def test_every_standard_reads_alike(encode, fingers, padding):
    for view, minutiae in zip(read(encode(fingers) + bytes(padding)), fingers, strict=True):
        quarters = np.rint(-view.angle / (np.pi / 2)) % 4
        assert (
            list(zip(view.type, view.x, view.y, quarters, np.rint(100 * view.quality), strict=True))
            == minutiae
        )
        assert (round(view.dpi), view.size, view.position) == (500, (300, 400), 7)


@given(fingers=FINGERS)
def test_what_is_written_reads_back(fingers):
    view = read(iso_2005(fingers))[0]
    (again,) = read(write_record(view))
    for field, value in vars(view).items():
        assert getattr(again, field) == pytest.approx(value)


@STANDARDS
def test_every_cut_is_an_error(encode):
    content = encode(SOME)
    for length in range(len(content)):
        with pytest.raises(SampleError, match="export it again"):
            read(content[:length])


@STANDARDS
@settings(max_examples=100)
@given(changes=st.lists(st.tuples(st.integers(0, 99), st.integers(0, 255)), min_size=1, max_size=4))
def test_changed_bytes_give_sound_minutiae_or_a_sample_error(encode, changes):
    content = bytearray(encode(SOME))
    for place, value in changes:
        content[place % len(content)] = value
    with suppress(SampleError):
        for view in read(bytes(content)):
            assert np.isfinite([view.x, view.y, view.angle]).all()
            assert 99 <= view.dpi <= 5080


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (5, ord("9"), "version"),
        (11, 200, "misstates its length"),
        (11, 20, "misstates its length"),
        (19, 0, "resolution"),
        (22, 2, "ends before"),
        (22, 0, "holds more"),
        (27, 200, "ends before"),
        (28, 0xC0, "type"),
    ],
)
def test_a_lie_is_named(place, value, cause):
    content = bytearray(iso_2005(SOME))
    content[place] = value
    with pytest.raises(SampleError, match=cause):
        read(bytes(content))


def test_minutiae_without_quality():
    (view,) = read(iso_2011(SOME, rated=False))
    assert view.x.tolist() == [10, 30]
    assert np.isnan(view.quality).all()


def test_oblong_pixels_are_made_square():
    (view,) = read(iso_2005(SOME, across=200, down=100))
    assert (view.x.tolist(), view.y.tolist()) == ([10, 30], [40, 80])


def test_a_huge_file_is_refused():
    with pytest.raises(SampleError, match="limit"):
        read(iso_2005(SOME) + bytes(MAX_BYTES))


def test_records_are_told_by_content():
    assert is_record(Sample(iso_2005(SOME), "fingerprint", "finger.png"))
    assert not is_record(Sample(b"\x89PNG", "fingerprint", "finger.iso"))


@pytest.mark.parametrize(
    "name", ["ansi378v2004", "ansi378v2009", "ansi378v2009am1", "iso19794p2v2005", "iso19794p2v2011"]
)
def test_the_fields_are_those_that_another_parser_finds(data, name):
    file = data / "formats" / "fingerprint" / f"{name}.fmr"
    fingers = json.loads(file.with_suffix(".json").read_text())["fingerprints"]
    for view, finger in zip(read(file.read_bytes()), fingers, strict=True):
        assert list(zip(view.x, view.y, strict=True)) == [
            (m["positionX"], m["positionY"]) for m in finger["minutiae"]
        ]


def test_nists_two_examples_hold_the_same_angles(data):
    folder = data / "formats" / "fingerprint"
    ansi, iso = (
        read((folder / f"nist-{n}.fmr").read_bytes())[0] for n in ("ansi378-2004", "iso19794-2-2005")
    )
    assert np.median(np.abs(ansi.angle - iso.angle)) < 0.03
