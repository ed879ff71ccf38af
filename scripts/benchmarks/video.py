"""The figures of docs/video.md: python -m scripts.benchmarks.video [PART]..."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise, repeat
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.frames import Frames
from multibio.datasets.images import read_image
from multibio.datasets.video import read_frames
from multibio.matchers import Matcher, Template, get_matcher
from multibio.pipeline.engine.entries import Entries
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from scripts.harness.parts import run_parts
from scripts.harness.protocols import cpu_seconds, data_folder, load_set
from scripts.synthetic.clips import FRAME_RATE, PHONE, filmed

MATCHERS = ("sface", "gabor")
MATCH = 3.0  # the score for the default rate of 0.1%
STILL_SETS = (("sface", "lfw"), ("sface", "cfp"), ("sface", "fgnet"), ("gabor", "lfw"))
CUT_SETS = ("lfw", "orl", "fgnet", "mfr2")
JUNK_SETS = (("ear", "ami"), ("ear", "awe"), ("hand", "dorsal"))
TWO_PEOPLE = "001/03"  # the clip in which neither of two is the subject
PEOPLE = 100  # of each still set, at most


def real_clips() -> list[Sample]:
    files = sorted((data_folder() / "video" / "voxceleb").glob("*/*"))
    return [Sample(file, "face", f"{file.parent.name}/{file.name[:2]}") for file in files]


def frames_of(clip: Sample) -> list[Sample]:
    return [Sample(frame.pixels(), "face") for frame in read_frames(clip)]


def attempt(matcher: Matcher, sample: Sample) -> Template | None:
    with suppress(SampleError):
        return matcher.extract(sample)
    return None


def scores(
    matcher: Matcher, probes: Sequence[Template | None], others: Sequence[Template | None]
) -> np.ndarray:
    """(probes, others) on the product's scale, and NaN where one was refused."""
    scorers = [scorer := Scorer.unfitted(matcher)]
    first, second = (
        {scorer.key: Entries.of([(n, "", n, one) for n, one in enumerate(side) if one])}
        for side in (probes, others)
    )
    table, matrix = (
        score(scorers, first, references_of(scorers, second)),
        np.full((len(probes), len(others)), np.nan),
    )
    matrix[table.probe, table.person] = table.score
    return matrix


def speed() -> None:
    """Processor time against the bound: 1.5 times the decoding, plus a fifth of extracting every frame."""
    for matcher in map(partial(get_matcher, "face"), MATCHERS):
        for clip in [*real_clips(), _enlarged(real_clips()[4])]:
            frames = frames_of(clip)
            timed = frames[:: len(frames) // 8]
            every = cpu_seconds(partial(_each, matcher, timed), 1) * len(frames) / len(timed)
            decoding, converting = (cpu_seconds(partial(_decode, clip, rgb), 1) for rgb in (False, True))
            from_file = cpu_seconds(partial(attempt, matcher, clip), 1)
            from_iterator = cpu_seconds(partial(_iterated, matcher, clip), 1)
            print(
                f"{matcher.name}, {clip.name}: decoding {decoding:.2f} s, every frame {every:.2f} s; "
                f"the file {from_file:.2f} s, {from_file / (1.5 * decoding + every / 5):.0%} of the bound; "
                f"an iterator {from_iterator / (1.5 * converting + every / 5):.0%}"
            )


def accuracy() -> None:
    """Each real clip, and single frames of it, against a fixed frame of each other clip of its person."""
    clips = [clip for clip in real_clips() if clip.name != TWO_PEOPLE]
    people = np.array([clip.name[:3] for clip in clips])
    mates = (people[:, None] == people) & ~np.eye(len(clips), dtype=bool)
    for matcher in map(partial(get_matcher, "face"), MATCHERS):
        whole = [attempt(matcher, clip) for clip in clips]
        singles = [[*filter(None, _each(matcher, frames_of(clip)))] for clip in clips]
        best = [max(own, key=lambda one: one.quality) for own in singles]
        stills = [own[len(own) // 2] for own in singles]
        each = [scores(matcher, own, stills) for own in singles]
        merged = scores(matcher, whole, stills)
        usable = mates & np.outer(*[[one is not None for one in whole]] * 2)
        ways = {
            "the clip": merged,
            "its frame of best quality": scores(matcher, best, stills),
            "its median frame": np.array([np.median(own, axis=0) for own in each]),
            "its luckiest frame for each pair": np.array([own.max(axis=0) for own in each]),
            "clip against clip": scores(matcher, whole, whole),
            "best frame against best frame": scores(matcher, best, best),
        }
        print(
            f"{matcher.name}: {whole.count(None)} of {len(clips)} clips refused; {usable.sum()} pairs of mates"
        )
        for way, own in ways.items():
            strangers = np.nanmax(own[people[:, None] != people])
            ahead = (merged >= own)[usable].sum()
            print(
                f"  {way}: mates {own[usable].mean():.2f}, the clip ahead in {ahead}; top stranger {strangers:.2f}"
            )


def strangers() -> None:
    """Clips composed from each person's first photo, or first three, against everyone's last photos."""
    for matcher_name, name in STILL_SETS:
        people = list(load_set("face", name).values())[:PEOPLE]
        photos = [[read_image(one, "RGB").pixels for one in own[:3]] for own in people]
        matcher = get_matcher("face", matcher_name)
        others = _each(matcher, [one for own in people for one in own[3:]])
        same = np.arange(len(people))[:, None] == np.repeat(
            range(len(people)), [len(own) - 3 for own in people]
        )
        ways: dict[str, Callable[[list[np.ndarray]], np.ndarray | Frames]] = {
            "the photo": lambda own: own[0],
            "1 s of it": lambda own: Frames(filmed(own[0], FRAME_RATE)),
            "12 s of it": lambda own: Frames(filmed(own[0], 12, rate=1), rate=1),
            "6 s of three photos": lambda own: Frames(
                chain(*(filmed(one, 2, rate=1) for one in own)), rate=1
            ),
        }
        for way, compose in ways.items():
            probes = _each(matcher, [Sample(compose(own), "face") for own in photos])
            own = scores(matcher, probes, others)
            compared = own[~same & ~np.isnan(own)]
            print(
                f"{matcher.name}, {name}, {way}: strangers {np.mean(compared >= MATCH):.3%} of {compared.size}, "
                f"mates {np.mean(own[same] >= MATCH):.1%}, refused {probes.count(None)} of {len(probes)}"
            )


def cuts() -> None:
    """Two strangers, one after the other in the same place: the clip must be refused, and give two people."""
    matcher = get_matcher("face", "sface")
    for name in CUT_SETS:
        photos = [_squared(own[0]) for own in load_set("face", name).values()][:40]
        clips = [
            Sample(Frames(chain(filmed(first, 4, rate=2), filmed(second, 4, rate=2)), rate=2), "face")
            for first, second in pairwise(photos)
        ]
        refused = _each(matcher, clips).count(None)
        told = sum(len(matcher.extract_all(clip)) >= 2 for clip in clips)
        print(f"{name}: of {len(clips)} clips, {refused} are refused and {told} give both people")


def junk() -> None:
    """Pictures with no face, and 12 s clips of them: how many give a template, and how many of those match."""
    matcher = get_matcher("face", "sface")
    photos = [_squared(own[0]) for kind in JUNK_SETS for own in list(load_set(*kind).values())[:20]]
    clips = [Frames(filmed(photo, 12, rate=1), rate=1) for photo in photos]
    for way, sources in (("photos", photos), ("clips", clips)):
        taken = [*filter(None, _each(matcher, [Sample(source, "face") for source in sources]))]
        matches = np.triu(scores(matcher, taken, taken) >= MATCH, 1).sum() if taken else 0
        print(f"{way}: {len(taken)} of {len(photos)} are taken for a face, and {matches} pairs of them match")


def memory() -> None:
    """The peak memory of a new process that reads a real clip, looped, from a file or an iterator. Linux only."""
    for seconds in (10, 200):
        with TemporaryDirectory() as folder:
            (file := Path(folder, "looped.mp4")).write_bytes(PHONE.record(_looped(seconds)))
            for way, source in (("file", file), ("iterator", None)):
                with ProcessPoolExecutor(1, get_context("spawn")) as process:
                    print(
                        f"{seconds} s, {way}: {process.submit(_peak_megabytes, source, seconds).result():.0f} MB"
                    )


def _peak_megabytes(file: Path | None, seconds: int) -> float:
    get_matcher("face", "sface").extract(Sample(file or Frames(_looped(seconds)), "face"))
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def _looped(seconds: int) -> Iterator[np.ndarray]:
    frames = chain.from_iterable(read_frames(clip) for clip in repeat(real_clips()[4]))
    return (frame.pixels() for frame in islice(frames, seconds * FRAME_RATE))


def _squared(sample: Sample) -> np.ndarray:
    return cv2.resize(read_image(sample, "RGB").pixels, (250, 250), interpolation=cv2.INTER_AREA)


def _enlarged(clip: Sample) -> Sample:
    frames = (cv2.resize(frame.pixels(), (1920, 1080)) for frame in islice(read_frames(clip), 3 * FRAME_RATE))
    return Sample(PHONE.record(frames), "face", f"{clip.name} in 1080p")


def _decoded(clip: Sample, to_rgb: bool) -> Iterator[object]:
    """By PyAV alone, as a program would that hands us an iterator."""
    with clip.open() as file, av.open(file, "r") as container:
        container.streams.video[0].codec_context.thread_count = 1
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24") if to_rgb else frame


def _decode(clip: Sample, to_rgb: bool) -> None:
    deque(_decoded(clip, to_rgb), maxlen=0)


def _iterated(matcher: Matcher, clip: Sample) -> None:
    attempt(matcher, Sample(Frames(_decoded(clip, to_rgb=True)), "face"))


def _each(matcher: Matcher, samples: Sequence[Sample]) -> list[Template | None]:
    return [attempt(matcher, sample) for sample in samples]


if __name__ == "__main__":
    run_parts(speed, accuracy, strangers, cuts, junk, memory)
