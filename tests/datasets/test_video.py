"""Clips as cameras save them: upright frames at the right times, or a message that names the fault."""

import pickle
import tracemalloc
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from itertools import count, repeat

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.formats.containers import MAX_SECONDS, is_clip
from multibio.datasets.formats.pacing import Frame, Pace, Sketch, stretches
from multibio.datasets.frames import Frames
from multibio.datasets.layouts.folders import read_files, read_people
from multibio.datasets.traits import clip_traits
from multibio.datasets.video import read_frames
from scripts.conditions import audio_formats
from scripts.synthetic.clips import BROWSER, PHONE, STREAMED, WEBM, filmed, with_matrix

PICTURE = np.kron(
    [[[220, 30, 30], [30, 220, 30]], [[30, 30, 220], [220, 220, 220]]], np.ones((24, 32, 1))
).astype(np.uint8)
HUM = np.sin(np.arange(16_000) / 10) / 2
CAMERAS = {
    "MP4": PHONE,
    "MP4 in fragments": STREAMED,
    "MP4 with its index first": replace(PHONE, options={"movflags": "faststart"}),
    "MOV in 10 bits": replace(PHONE, container="mov", pixel_format="yuv420p10le"),
    "WebM": WEBM,
    "WebM with no duration": BROWSER,
}


def frames(source):
    return list(read_frames(Sample(source, "face")))


def assert_shows(frame, picture):
    assert frame.pixels().shape == picture.shape
    assert np.abs(frame.pixels().astype(int) - picture).mean() < 12


@pytest.mark.parametrize("camera", CAMERAS)
def test_frames_keep_their_colours_and_their_uneven_times(camera):
    times = [0, 0.04, 0.08, 0.5, 0.54, 3]
    read = frames(CAMERAS[camera].record(repeat(PICTURE), HUM, times))
    assert [frame.time for frame in read] == pytest.approx(times, abs=0.03)
    assert_shows(read[-1], PICTURE)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ([[0, 1], [-1, 0]], np.rot90(PICTURE, -1)),
        ([[0, -1], [1, 0]], np.rot90(PICTURE)),
        ([[-1, 0], [0, -1]], np.rot90(PICTURE, 2)),
        ([[-1, 0], [0, 1]], np.fliplr(PICTURE)),
        ([[1, 0], [0, -1]], np.flipud(PICTURE)),
        ([[0, 1], [1, 0]], PICTURE.swapaxes(0, 1)),
        ([[0, -1], [-1, 0]], np.rot90(PICTURE, 2).swapaxes(0, 1)),
    ],
)
def test_frames_are_turned_and_mirrored_as_the_header_says(matrix, shown):
    assert_shows(frames(with_matrix(PHONE.record([PICTURE] * 2), matrix))[-1], shown)


def test_pixels_are_made_square_before_they_are_turned():
    squeezed = replace(PHONE, aspect=Fraction(2)).record([PICTURE[:, ::2]] * 2)
    assert_shows(frames(squeezed)[0], PICTURE)
    assert_shows(frames(with_matrix(squeezed, [[0, 1], [-1, 0]]))[0], np.rot90(PICTURE, -1))
    assert_shows(frames(replace(PHONE, aspect=Fraction(1, 2)).record([PICTURE[::2]]))[0], PICTURE)


@pytest.mark.parametrize("share", [0.01, 0.4, 0.85])
@pytest.mark.parametrize("camera", CAMERAS)
def test_a_clip_that_is_cut_short_says_so(camera, share):
    whole = CAMERAS[camera].record(filmed(PICTURE, 75), np.tile(HUM, 3))
    with pytest.raises(SampleError, match="cut short"):
        frames(whole[: int(share * len(whole))])


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_clip_over_the_limit_is_refused_before_any_frame(camera):
    long = CAMERAS[camera].record(repeat(PICTURE), times=range(0, MAX_SECONDS + 30, 10))
    with pytest.raises(SampleError, match="limit of 10 minutes"):
        next(read_frames(Sample(long, "face")))


@given(
    st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=20), st.booleans()
)
def test_damage_gives_frames_or_a_cause(changes, is_webm):
    damaged = bytearray((WEBM if is_webm else PHONE).record([PICTURE] * 3))
    for place, value in changes:
        damaged[place % len(damaged)] = value
    try:
        assert all(frame.pixels().ndim == 3 for frame in frames(bytes(damaged)))
    except SampleError as error:
        assert "clip" in str(error) or "video" in str(error)


def test_frames_from_an_iterator_can_be_read_again_and_sent_to_a_worker():
    def camera(buffer):
        for level in range(0, 250, 50):
            buffer[:] = level
            yield buffer

    kept = Frames(camera(np.empty((32, 32), np.uint8)), rate=2)
    for copy in (kept, kept, pickle.loads(pickle.dumps(kept))):
        assert [(f.time, f.pixels().mean()) for f in frames(copy)] == [(n / 2, 50 * n) for n in range(5)]
        assert copy.digest() == kept.digest() != Frames([PICTURE]).digest()


def test_an_iterator_is_not_held_in_memory():
    random = np.random.default_rng(0)
    Frames([PICTURE])
    tracemalloc.start()
    kept = Frames((random.integers(0, 256, (360, 640, 3), np.uint8) for _ in range(120)), rate=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6 < len(pickle.dumps(kept)) / 2


def test_bad_iterators():
    with pytest.raises(SampleError, match="limit of 10 minutes"):
        frames(Frames(zip(count(0, 100), repeat(PICTURE))))
    with pytest.raises(SampleError, match="no frames"):
        frames(Frames([]))
    with pytest.raises(SampleError, match=r"not \(5,\)"):
        frames(Frames([np.zeros(5)]))
    with pytest.raises(InputError, match="in order"):
        Frames([(1, PICTURE), (0, PICTURE)])
    with pytest.raises(TypeError, match="not str"):
        Frames(["a.jpg"])


@given(
    st.lists(st.tuples(st.floats(0, 2), st.floats(0, 1), st.sampled_from([0, 200])), min_size=1, max_size=80)
)
def test_stretches_cover_a_clip_and_give_their_sharpest_frames(steps):
    times = np.cumsum([0, *(0.01 + wait for wait, _, _ in steps[1:])])
    given_frames = [
        Frame(n, time, Sketch(sharpness, np.array([level])), None)
        for n, (time, (_, sharpness, level)) in enumerate(zip(times, steps, strict=True))
    ]
    chosen, _, starts, ends = zip(*stretches(given_frames, Pace(0.4, 10, 1, 8)), strict=True)
    assert starts == (0, *ends[:-1])
    assert ends[-1] > times[-1]
    for frame, start, end in zip(chosen, starts, ends, strict=True):
        assert frame.sketch.sharpness == max(
            f.sketch.sharpness for f in given_frames if start <= f.time < end
        )


def with_cover_art():
    with av.open(file := BytesIO(), "w", "mp4") as container:
        audio, cover = container.add_stream("aac", 16_000, layout="mono"), container.add_stream("mjpeg")
        cover.codec_context.pix_fmt, cover.disposition = "yuvj420p", av.stream.Disposition.attached_pic.value
        block = av.AudioFrame.from_ndarray(HUM[None].astype(np.float32), "fltp", "mono")
        block.rate = 16_000
        container.mux([*cover.encode(av.VideoFrame.from_ndarray(PICTURE, "rgb24")), *audio.encode(block)])
    return file.getvalue()


def test_a_clip_gives_the_traits_of_its_tracks():
    both, art = PHONE.record([PICTURE], HUM), with_cover_art()
    assert av.open(BytesIO(art)).streams.video
    sources = (both, PHONE.record([PICTURE]), audio_formats.BROWSER.encode(HUM), art, both[:40], b"junk")
    expected = [["face", "voice"], ["face"], ["voice"], ["voice"], ["face"], []]
    assert [clip_traits(Sample(source, "")) for source in sources] == expected
    assert clip_traits(Sample(PHONE.record([PICTURE] * 2, HUM, [0, MAX_SECONDS + 1]), "")) == ["face"]
    assert not is_clip(Sample(b"\0\0\0\x18ftypheic", ""))


def test_names_and_options_narrow_a_clip_to_one_trait(tmp_path):
    both, sound = PHONE.record([PICTURE], HUM), audio_formats.BROWSER.encode(HUM)
    files = {
        "1.MOV": both,
        "face/2.mp4": both,
        "selfie.mp4": both,
        "talk.webm": sound,
        "upload": both,
        "voice_3.mp4": both,
    }
    for name, contents in files.items():
        (path := tmp_path / "people" / "ada" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)

    def read(modality, trait):
        found = read_people(tmp_path / "people", modality).people["ada"]
        return [sample.name.removeprefix("ada/") for sample in found if sample.modality == trait]

    assert read(None, "face") == read("face", "face") == ["1.MOV", "face/2.mp4", "selfie.mp4", "upload"]
    assert (
        read(None, "voice")
        == read("voice", "voice")
        == ["1.MOV", "selfie.mp4", "talk.webm", "upload", "voice_3.mp4"]
    )
    assert read("face", "voice") == read("voice", "face") == []

    (tmp_path / "list.csv").write_text(
        "subject,modality,path\na,,people/ada/1.MOV\nb,video,people/ada/upload\nc,voice,people/ada/selfie.mp4"
    )
    listed = read_people(tmp_path / "list.csv").people
    assert [[s.modality for s in own] for own in listed.values()] == [["face", "voice"]] * 2 + [["voice"]]
    assert [sample.modality for sample in read_files(tmp_path / "people/ada/talk.webm")] == ["voice"]


@pytest.mark.parametrize("layout", ["{}/video/1.mp4", "videos/{}/1.mp4", "{}/clips/VID_1.mp4", "{}.mp4"])
def test_a_folder_of_videos_is_no_person(tmp_path, layout):
    for name in ("ada", "bo"):
        (path := tmp_path / layout.format(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(PHONE.record([PICTURE], HUM))
    assert {name: len(own) for name, own in read_people(tmp_path).people.items()} == {"ada": 2, "bo": 2}
