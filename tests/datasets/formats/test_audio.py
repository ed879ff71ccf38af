import struct
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.formats import audio
from multibio.datasets.formats.audio import MAX_SECONDS, RATE, read_audio, wav_bytes
from scripts.conditions.audio_formats import BROWSER, FORMATS, Format, decoded


def tone(rate=RATE, seconds=1):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)


def read(source, rate=None):
    return decoded(Sample(source, "voice", rate=rate))


def assert_is_the_tone(found):
    """Lossy codecs add a little silence at the ends."""
    assert found.dtype == np.float32
    assert len(found) == pytest.approx(RATE, rel=0.06)
    middle = found[RATE // 4 : 3 * RATE // 4]
    assert 2 * np.abs(np.fft.rfft(middle)).argmax() == 440
    assert middle.std() == pytest.approx(tone().std(), rel=0.1)
    assert abs(middle.mean()) < 0.01


def wav_header(size, rate=8000):
    """Of so many 8-bit mono samples."""
    fields = (b"RIFF", 36 + size, b"WAVEfmt ", 16, 1, 1, rate, rate, 1, 8, b"data", size)
    return struct.pack("<4sI8sIHHIIHH4sI", *fields)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_16_khz(name):
    assert_is_the_tone(read(FORMATS[name].encode(tone())))


def test_16_bit_values_in_a_wider_type_are_not_silence():
    assert_is_the_tone(read((tone() * 2**15).astype(np.int64), RATE))


@given(
    rate=st.integers(8000, 192_000),
    gains=st.sampled_from([(1,), (1, 1), (0, 1), (1, -1), (0, 0.1, 1)]),
    dtype=st.sampled_from(["f4", "f8", "i2", ">i2", "i4", "u1"]),
    transposed=st.booleans(),
)
def test_any_array_gives_16_khz(rate, gains, dtype, transposed):
    values, kind = np.outer(tone(rate), gains), np.dtype(dtype)
    if kind.kind != "f":
        values = (values + (kind.kind == "u")) * 2.0 ** (8 * kind.itemsize - 1)
    assert_is_the_tone(read((values.T if transposed else values).astype(kind), rate))


@given(length=st.integers(1, 5000), size=st.integers(50, 2000))
def test_blocks_hold_everything_once(length, size):
    values = np.linspace(-1, 1, length, dtype=np.float32)
    *whole, last = (block for (block,) in read_audio(Sample(values, "voice", rate=RATE), size / RATE))
    assert all(len(block) == size for block in whole)
    assert min(size, length) <= len(last) < 2 * size
    assert np.array_equal(np.concatenate([*whole, last]), values)


def test_the_content_tells_the_format(tmp_path):
    (path := tmp_path / "Zoë 声 %d.wav").write_bytes(FORMATS["MP3"].encode(tone()))
    assert_is_the_tone(read(path))


def test_tags_need_not_be_utf_8():
    whole = wav_bytes(tone())
    tag = b"LIST" + struct.pack("<I", 16) + b"INFOINAM" + struct.pack("<I", 4) + b"Zo\xeb\0"
    assert_is_the_tone(read(whole[:36] + tag + whole[36:]))


@pytest.mark.parametrize("size", [0, 2**32 - 37])
def test_a_streamed_wav_need_not_know_its_size(size):
    assert_is_the_tone(read(wav_header(size) + (tone(8000) * 128 + 128).astype(np.uint8).tobytes()))


def test_channels_are_kept_apart():
    [block] = read_audio(Sample(Format("wav", "pcm_s16le", 44_100, (1, 0.5)).encode(tone()), "voice"))
    assert block.std(axis=1) == pytest.approx(tone().std() * np.array([1, 0.5]), rel=0.01)


def test_the_rate_may_change():
    parts = [Format("adts", "aac", rate, bits=64_000).encode(tone()) for rate in (22_050, 48_000)]
    assert len(read(b"".join(parts))) == pytest.approx(2 * RATE, rel=0.1)


@pytest.mark.parametrize("name", ["FLAC, 5.1", "MP3", "WebM Opus, no duration", "WAV, 24 bits, 96 kHz"])
def test_a_file_cut_short_gives_its_start(name):
    whole = FORMATS[name].encode(tone(seconds=3))
    assert RATE < len(read(whole[: len(whole) // 2 + 1])) < 2 * RATE


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_is_read_or_refused(name):
    whole, rng = FORMATS[name].encode(tone()[:4000]), np.random.default_rng(0)
    for reach in [60, 600, len(whole)] * 4:
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(0, reach, 5)] = rng.integers(0, 256, 5)
        try:
            assert np.isfinite(read(damaged.tobytes())).all()
        except SampleError as error:
            assert str(error)


@pytest.mark.parametrize(
    ("source", "rate", "cause"),
    [
        (b"", None, "empty"),
        (wav_header(0), None, "empty"),
        (b"not a recording\n" * 99, None, "not a recording"),
        (wav_header(999, rate=1000) + bytes(999), None, "rate of 1000"),
        (np.empty(0), RATE, "empty"),
        (np.full(99, np.nan), RATE, "not numbers"),
        (np.array(["a"]), RATE, "array of numbers"),
        (np.zeros((99, 99, 3)), RATE, "second axis"),
        (tone(), 0, "rate of 0"),
        (tone(), np.nan, "rate of nan"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(source, rate, cause):
    with pytest.raises(SampleError, match=cause):
        read(source, rate)


def test_an_array_needs_its_rate():
    with pytest.raises(InputError, match="rate"):
        read(tone())


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(wav_bytes(tone()))
    with pytest.raises(SampleError, match="not a recording"):
        read(b"ffconcat version 1.0\nfile other.wav\n")


def test_past_the_limit_nothing_is_decoded(tmp_path):
    size = 8000 * (MAX_SECONDS + 1)
    with (path := tmp_path / "long.wav").open("wb") as file:
        file.write(wav_header(size))
        file.truncate(44 + size)
    for source in (path, np.broadcast_to(np.uint8(0), size)):
        with pytest.raises(SampleError, match="limit of 4 hours"):
            next(read_audio(Sample(source, "voice", rate=8000)))


def test_the_limit_holds_with_no_duration_in_the_header(monkeypatch):
    monkeypatch.setattr(audio, "MAX_SECONDS", 2)
    blocks = read_audio(Sample(replace(BROWSER, rate=RATE).encode(tone(), repeats=3), "voice"))
    with pytest.raises(SampleError, match="limit"):
        list(blocks)


def test_an_hour_takes_bounded_memory(tmp_path):
    with (path := tmp_path / "hour.wav").open("wb") as file:
        file.write(wav_header(RATE * 3600, RATE))
        file.truncate(44 + RATE * 3600)
    tracemalloc.start()
    length = sum(block.size for block in read_audio(Sample(path, "voice")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 3600 * RATE
    assert peak < 30e6  # the hour is 230 MB
