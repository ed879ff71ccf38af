"""The figures of docs/matchers/face.md: python -m scripts.benchmarks.face [PART]...

``peer`` and ``speed`` need ``uv``, which installs the peer apart. ``runtimes`` needs ``onnxruntime`` and ``onnx``.
"""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.fusion.rates import eer
from multibio.matchers import get_matcher
from multibio.matchers.face import sighting
from multibio.matchers.networks.models import model_path
from multibio.matchers.networks.runtime import PRECISION_VARIABLE, Network, precision
from multibio.matchers.vectors import unit_rows
from multibio.pipeline import Gallery
from scripts.benchmarks.face_conditions import Scores, face_matcher
from scripts.fitting.face_cohort import cohort_of
from scripts.harness.face_groups import held_out, party, people_of
from scripts.harness.parts import run_parts
from scripts.harness.peers import onnx_session, peer_seconds
from scripts.harness.picture_trials import report_refusals, spread
from scripts.harness.protocols import REJECTED, cpu_seconds, extract_set, gallery, load_set, pairs

SETS = ("lfw", "orl", "yaleb")
HARD_SETS = ("cfp", "mfr2", "fgnet", "bollywood")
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


def peer() -> None:
    """All pairs of the hard sets and of lfw, by a cohort that has not seen the set, and by OpenCV."""
    matcher = face_matcher("sface")
    for name in (*HARD_SETS, "lfw"):
        extracted = extract_set(matcher, people_of(name))
        unseen = Scores.of(matcher, [extracted], cohort_of(matcher, without=[name]))
        shipped = Scores.of(matcher, [extracted])
        print(f"{name}: EER {unseen.eers} (as shipped {shipped.eers}), refused {unseen.refused:.1%}")
        if name in HARD_SETS:
            print("  OpenCV 4, without and with the mirror image:", *(f"{e:.2%}" for e in opencv_eers(name)))


def opencv_eers(name: str) -> list[float]:
    people = load_set("face", name)
    photos = [sample.source for own in people.values() for sample in own]
    with tempfile.TemporaryDirectory() as folder:
        files = [model_path("yunet"), model_path("sface"), out := Path(folder) / "out.npy", *photos]
        peer_seconds("benchmarks/embed_opencv_faces.py", ["opencv-python-headless<5"], *files)
        views = np.load(out)
    person = np.repeat(np.arange(len(people)), [len(own) for own in people.values()])
    first, second = np.triu_indices(len(person), 1)
    mates, found, eers = person[first] == person[second], views.any(axis=(1, 2)), []
    for vectors in map(unit_rows, (views[:, 0], views.sum(axis=1))):
        scores = np.where(found[first] & found[second], (vectors @ vectors.T)[first, second], REJECTED)
        eers.append(eer(scores[mates], scores[~mates]))
    return eers


def small_faces() -> None:
    people = dict(list(held_out("lfw").items())[:12])
    with tempfile.TemporaryDirectory() as folder:
        enrolled = Gallery(Path(folder) / "gallery")
        enrolled.enroll({person.partition("/")[2]: {"face": own[1:]} for person, own in people.items()})
        for width in (64, 48, 36, 24, 16):
            photo = party([own[0] for own in people.values()], width)[0]
            named = {one.subject for one in enrolled.identify([photo], all_faces=True)} - {None}
            print(f"faces {width} px wide in 12 megapixels: {len(named)} of {len(people)} named")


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
    theirs = peer_seconds("benchmarks/time_opencv_faces.py", ["opencv-python-headless<5"], *files)
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        exact, exact_scores = apart.submit(timed_scores, "sface", "f32").result()
    quick, scores = timed_scores("sface")
    print(f"OpenCV 4: {theirs * 1e3:.1f} ms")
    for name, seconds in ((precision(), quick), ("f32", exact)):
        print(f"sface, {name}: {seconds * 1e3:.1f} ms, {theirs / seconds:.1f} times as fast")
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
    run_parts(accuracy, peer, refusals, small_faces, speed, runtimes)
