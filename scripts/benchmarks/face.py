"""The figures of docs/matchers/face.md: python -m scripts.benchmarks.face [accuracy|refusals|speed|runtimes]...

``speed`` needs ``uv``, which installs the peer apart. ``runtimes`` needs ``onnxruntime`` and ``onnx``.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers import get_matcher
from multibio.matchers.face import sighting
from multibio.matchers.networks.models import model_path
from multibio.matchers.networks.runtime import PRECISION_VARIABLE, Network, precision
from scripts.harness.parts import run_parts
from scripts.harness.peers import onnx_session, peer_seconds
from scripts.harness.picture_trials import report_refusals, spread
from scripts.harness.protocols import cpu_seconds, extract_set, gallery, load_set, pairs

SETS = ("lfw", "orl", "yaleb")
MATCHERS = ("sface", "gabor", "eigenface", "fisherface", "dtcwt")
TIMED = 60  # photos
PHONE = (3000, 4000)  # px


def accuracy() -> None:
    for matcher in (get_matcher("face", name) for name in MATCHERS):
        for name in SETS:
            extracted = extract_set(matcher, load_set("face", name))
            print(f"{matcher.name}, {name}, gallery: {gallery(matcher, extracted)}")
            if not matcher.needs_training:
                print(f"{matcher.name}, {name}, pairs: {pairs(matcher, extracted)}")


def refusals() -> None:
    for name in ("sface", "gabor"):
        report_refusals(get_matcher("face", name))


def timed_scores(name: str, chosen_precision: str = "auto") -> tuple[float, np.ndarray]:
    """A matcher's seconds for a photo, and the cosines of its templates. A process keeps its first precision."""
    os.environ[PRECISION_VARIABLE] = chosen_precision
    cv2.setNumThreads(1)
    matcher, photos = get_matcher("face", name), spread("face", "lfw", TIMED)
    templates = filter(None, extract_set(matcher, {"": photos})[""])
    vectors = np.array([template.arrays.get("vector", [0]) for template in templates])
    return cpu_seconds(lambda: extract_set(matcher, {"": photos})) / len(photos), vectors @ vectors.T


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


def speed() -> None:
    files = [model_path("yunet"), model_path("sface"), *(s.source for s in spread("face", "lfw", TIMED))]
    peer = peer_seconds("benchmarks/time_opencv_faces.py", ["opencv-python-headless<5"], *files)
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        exact, exact_scores = apart.submit(timed_scores, "sface", "f32").result()
    quick, scores = timed_scores("sface")
    print(f"OpenCV 4: {peer * 1e3:.1f} ms")
    for name, seconds in ((precision(), quick), ("f32", exact)):
        print(f"sface, {name}: {seconds * 1e3:.1f} ms, {peer / seconds:.1f} times as fast")
    print(f"  cosines differ by at most {np.abs(scores - exact_scores).max():.3f}")
    print(f"gabor: {timed_scores('gabor')[0] * 1e3:.1f} ms")
    for side in (3000, 1000, 400):
        report_phone(phone_photo(spread("face", "lfw", 1)[0], side), f"the face {side * 0.4:.0f} px wide")


def report_phone(photo: Sample, described: str) -> None:
    decoding = cpu_seconds(lambda: cv2.imdecode(np.frombuffer(photo.source, np.uint8), cv2.IMREAD_COLOR))
    whole = cpu_seconds(lambda: get_matcher("face", "sface").extract(photo))
    print(f"12 megapixels, {described}: {whole * 1e3:.0f} ms, {whole / decoding:.2f} times its decoding")


def runtimes() -> None:
    """The SFace network alone, in the runtime that we use and in its rival."""
    import onnx

    model = onnx.load(model_path("sface"))
    del model.graph.input[1:]  # the weights, which this export lists as inputs
    session = onnx_session(model.SerializeToString())
    batch = np.random.default_rng(0).uniform(0, 255, (1, 3, 112, 112)).astype(np.float32)
    exact = Network("sface", batch.shape, exact=True)
    for name, run in {
        "ONNX Runtime": lambda: session.run(None, {"data": batch}),
        "OpenVINO, f32": lambda: exact(batch),
        f"OpenVINO, {precision()}": lambda: sighting.NETWORK(batch),
    }.items():
        print(f"{name}: {cpu_seconds(run, 20) * 1e3:.1f} ms")


if __name__ == "__main__":
    run_parts(accuracy, refusals, speed, runtimes)
