"""The speeds in docs/matchers/face.md and docs/models.md:

    python -m scripts.harness.avx2 scripts.benchmarks.face_speed [PART]...

``easy`` and ``hard`` need ``uv``, which installs the peer apart. ``runtimes`` needs ``onnxruntime`` and ``onnx``.
"""

import os
import time
import timeit
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers import get_matcher
from multibio.matchers.networks.models import model_path
from multibio.matchers.networks.runtime import PRECISION_VARIABLE, Network
from scripts.harness.parts import run_parts
from scripts.harness.peers import onnx_session, peer_seconds
from scripts.harness.picture_trials import spread
from scripts.harness.protocols import Extracted, cpu_seconds, extract_set, load_set, pairs

TIMED = 120  # photos of a set
REPEATS = 2  # of each photo, as for the peer; the quicker counts
PHONE = (3000, 4000)  # px
SETS = ("lfw", "orl", "yaleb", "cfp", "mfr2", "fgnet", "bollywood")


def seconds_a_photo(name: str, photos: Sequence[Sample]) -> float:
    """A matcher's mean processor time, hard photos and refusals included."""
    cv2.setNumThreads(1)
    works = [partial(extract_set, get_matcher("face", name), {"": [photo]}) for photo in photos]
    return np.mean(
        [min(timeit.repeat(work, timer=time.process_time, repeat=REPEATS, number=1)) for work in works]
    )


def against_opencv(name: str) -> None:
    photos = spread("face", name, TIMED)
    files = [model_path("yunet"), model_path("sface"), *(photo.source for photo in photos)]
    for setting in ("stock", "quick", "mirrored"):
        theirs = peer_seconds("peers/time_opencv_faces.py", ["opencv-python-headless<5"], setting, *files)
        ours = seconds_a_photo("sface", photos)
        print(
            f"{name}: OpenCV {setting} {theirs * 1e3:.1f} ms, sface {ours * 1e3:.1f} ms: {theirs / ours:.2f} times"
        )
    print(f"{name}: gabor {seconds_a_photo('gabor', photos[::4]) * 1e3:.1f} ms")


def easy() -> None:
    against_opencv("lfw")


def hard() -> None:
    against_opencv("cfp")


def phone_photo(sample: Sample, side: int) -> Sample:
    """A 12-megapixel JPEG with a camera's grain, in which a square photo is ``side`` px wide."""
    inset = cv2.resize(read_image(sample, "RGB").pixels, (side, side), interpolation=cv2.INTER_CUBIC)
    across, down = ((length - side) // 2 for length in PHONE)
    pixels = cv2.copyMakeBorder(inset, down, down, across, across, cv2.BORDER_REPLICATE)
    grainy = pixels + np.random.default_rng(0).integers(-5, 6, (*pixels.shape[:2], 1), np.int16)
    jpeg = cv2.imencode(
        ".jpg", grainy.clip(0, 255).astype(np.uint8)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90]
    )
    return replace(sample, source=jpeg[1].tobytes())


def phone() -> None:
    cv2.setNumThreads(1)
    for side in (3000, 1000, 400):
        photo = phone_photo(spread("face", "lfw", 1)[0], side)
        decoding = cpu_seconds(partial(cv2.imdecode, np.frombuffer(photo.source, np.uint8), cv2.IMREAD_COLOR))
        whole = cpu_seconds(partial(get_matcher("face", "sface").extract, photo))
        print(f"12 megapixels, the face {side * 0.4:.0f} px wide: {whole / decoding:.2f} times its decoding")


def runtimes() -> None:
    """The SFace network alone, in the runtime that we use and in its rival, which cannot be held to AVX2."""
    import onnx

    model = onnx.load(model_path("sface"))
    del model.graph.input[1:]  # the weights, which this export lists as inputs
    session = onnx_session(model.SerializeToString())
    batch = np.random.default_rng(0).uniform(0, 255, (1, 3, 112, 112)).astype(np.float32)
    print(f"ONNX Runtime: {cpu_seconds(lambda: session.run(None, {'data': batch}), 20) * 1e3:.1f} ms")
    for network in (
        Network("sface", batch.shape, exact=True),
        Network("sface", batch.shape, quantisable=True),
    ):
        print(f"OpenVINO, {network.precision}: {cpu_seconds(partial(network, batch), 20) * 1e3:.1f} ms")


def extracted_at(precision: str, name: str) -> Extracted:
    """A process keeps its first precision, so this needs a new one."""
    os.environ[PRECISION_VARIABLE] = precision
    return extract_set(get_matcher("face", "sface"), load_set("face", name))


def precisions() -> None:
    """What 8 bits cost in accuracy. It takes a few minutes."""
    for name in SETS:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
            both = [*apart.map(extracted_at, ("auto", "f32"), (name, name))]
        templates = [pair for person in both[0] for pair in zip(*(one[person] for one in both), strict=True)]
        quick, exact = np.array(
            [[one["vector"] for one in pair] for pair in templates if all(pair)]
        ).swapaxes(0, 1)
        print(
            f"{name}: cosines differ by {np.std(quick @ quick.T - exact @ exact.T):.4f} (standard deviation)"
        )
        for precision, extracted in zip(("auto", "f32"), both, strict=True):
            print(f"  {precision}: {pairs(get_matcher('face', 'sface'), extracted)}")


if __name__ == "__main__":
    run_parts(easy, hard, phone, runtimes, precisions)
