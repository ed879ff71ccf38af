"""The figures of docs/liveness.md: python -m scripts.benchmarks.liveness [stills|speed|turns|challenges|sheets]...

APCER is the share of attacks that pass, and BPCER that of live faces that do not (ISO/IEC 30107-3). A face that is
``unsure`` or unusable does not pass.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, product
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from scipy.special import softmax

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.datasets.video import read_frames
from multibio.matchers import get_matcher
from multibio.matchers.face.alignment import MIRRORED, Face
from multibio.matchers.face.liveness import check, turn
from multibio.matchers.face.liveness.camera import fit_camera
from multibio.matchers.face.liveness.parallax import Motion, pose
from multibio.matchers.face.matcher import portrait
from multibio.matchers.face.tracking import Track, retrace
from multibio.matchers.liveness import Direction, LiveCheck, Verdict
from multibio.matchers.networks.models import model_path
from multibio.matchers.networks.runtime import Network
from multibio.pipeline import liveness
from multibio.pipeline.service.challenges import TURNS
from scripts.harness.parts import run_parts
from scripts.harness.protocols import cpu_seconds, data_folder, load_set
from scripts.synthetic import sheets as attacks
from scripts.synthetic.answers import answer
from scripts.synthetic.clips import PHONE

SPLITS = 1000
PEER_QUANTILE = 0.05  # of a camera's live scores, at which the recipe is given a threshold too
SEEN_PEOPLE = 70  # of lfw, on whose photos the turn test was developed
SHEETS = {"flat": 160, "bent": 30, "glint": 30, "finger": 30}
POOR_VIDEO = replace(PHONE, video_options={"preset": "ultrafast", "crf": "32"})
CLEAR_TURN = 0.15  # distances between the eyes, by which the nose's landmark moves over a person's photos
FRONTAL = 0.04  # the same, from the middle, within which a face and its mirror image have one pose
WIDE_POSE = 0.12  # the same, that a head must reach to be put to a challenge

View = tuple[np.ndarray, Face]


@cache
def _recipe_networks() -> dict[float, Network]:
    names = {2.7: "minifasnet-v2", 4.0: "minifasnet-v1se"}
    return {zoom: Network(name, (1, 3, 80, 80), exact=True) for zoom, name in names.items()}


@cache
def _recipe_detector() -> cv2.FaceDetectorYN:
    return cv2.FaceDetectorYN.create(str(model_path("yunet")), "", (320, 320), 0.5)


def deepface_recipe(file: Path) -> float:
    """Its score, which passes from 0: OpenCV's YuNet, one crop for each network, and the sum of the softmaxes."""
    bgr = np.ascontiguousarray(read_image(Sample(file, "face"), "RGB").pixels[..., ::-1])
    limit = np.array(bgr.shape[1::-1]) - 1
    _recipe_detector().setInputSize(bgr.shape[1::-1])
    if (faces := _recipe_detector().detect(bgr)[1]) is None:
        return -np.inf
    box = min(faces[:, :4], key=lambda one: np.linalg.norm(one[:2] + one[2:] / 2 - limit / 2) / one[2])
    total = np.zeros(3)
    for zoom, network in _recipe_networks().items():
        size = box[2:] * min(zoom, *limit / box[2:])
        corner = np.clip(box[:2] + (box[2:] - size) / 2, 0, np.maximum(limit - size, 0))
        (left, top), (right, bottom) = corner.astype(int), (corner + size).astype(int)
        crop = cv2.resize(bgr[top : bottom + 1, left : right + 1], (80, 80))
        total += softmax(network(crop.transpose(2, 0, 1)[None])[0][0].astype(float))
    return float(np.log(total[1] / max(total[0], total[2])))


def _ours(files: Sequence[Path]) -> np.ndarray:
    return np.array([-np.inf if one.score is None else one.score for one in liveness(files)])


def _nuaa(kind: str) -> list[Path]:
    return sorted((data_folder() / "attacks" / "nuaa" / kind).iterdir())


def stills() -> None:
    """By default, and after learning from some people's live frames, with only the other people scored."""
    live, attack = _nuaa("bona-fide"), _nuaa("attack")
    news = [sorted(folder.iterdir())[0] for folder in sorted((data_folder() / "face" / "lfw").iterdir())]
    person = np.array([int(file.name[:4]) for file in live])
    methods = {
        "DeepFace's recipe": (
            lambda files: np.array([*map(deepface_recipe, files)]),
            lambda scores: np.quantile(scores, PEER_QUANTILE),
        ),
        "multibio": (_ours, lambda scores: fit_camera(scores.tolist()).threshold),
    }
    for name, (score, learn) in methods.items():
        bona_fide, attacked = score(live), score(attack)
        print(f"{name}: lfw BPCER {np.mean(score(news) < 0):.1%}")
        print(f"  nuaa: APCER {np.mean(attacked >= 0):.1%}, BPCER {np.mean(bona_fide < 0):.1%}")
        for people in (2, 5, 10):
            random, errors = np.random.default_rng(0), []
            for _ in range(SPLITS):
                taught = np.isin(person, random.choice(np.unique(person), people, replace=False))
                threshold = learn(bona_fide[taught & np.isfinite(bona_fide)])
                errors.append([np.mean(attacked >= threshold), np.mean(bona_fide[~taught] < threshold)])
            print(
                "  learnt from {} people: APCER {:.1%}, BPCER {:.1%}".format(people, *np.mean(errors, axis=0))
            )


def speed() -> None:
    """What the check adds to a photo and to a clip, in processor time."""
    matcher, clip = get_matcher("face", "sface"), sorted((data_folder() / "video").glob("*/002/*"))[0]
    for file in (_nuaa("bona-fide")[0], clip):
        sample = Sample(file, "face")
        place = matcher.extract(sample).place
        alone = cpu_seconds(lambda sample=sample: matcher.extract(sample))
        added = cpu_seconds(lambda sample=sample, place=place: check.judge(sample, place, LiveCheck()))
        print(f"{file.suffix}: {1000 * alone:.0f} ms to extract, and {1000 * added:.0f} ms more for liveness")


def _tally(name: str, extents: Iterable[float | None]) -> None:
    shifts = np.array([extent or 0 for extent in extents])
    passed, (least, middle, most) = np.sum(shifts >= turn.LEAST_TURN), np.percentile(shifts, [0, 50, 100])
    print(f"{name}: {passed} of {len(shifts)} pass the turn; shifts {least:.3f} / {middle:.3f} / {most:.3f}")


def _interviews() -> list[Sample]:
    return [Sample(file, "face") for file in sorted((data_folder() / "video").glob("*/*/*.mp4"))]


def _speaker(sample: Sample) -> Track:
    """Whoever is most present, as one of the interviews shows two people."""
    places = [one.template.place for one in get_matcher("face", "sface").extract_all(sample) if one.template]
    return max((place for place in places if isinstance(place, Track)), key=lambda one: one.presence)


def _turn_of(sample: Sample) -> float | None:
    return check.judge(sample, _speaker(sample), LiveCheck()).turn


def _by_pose() -> list[list[View]]:
    """The photos of each ORL person who turns, from their right to their left."""
    people = (
        sorted(map(portrait, some), key=lambda view: pose(view[1]))
        for some in load_set("face", "orl").values()
    )
    return [views for views in people if pose(views[-1][1]) - pose(views[0][1]) >= CLEAR_TURN]


def _motion(views: Iterable[View]) -> Motion:
    motion = Motion()
    for view in views:
        motion.add(*view)
    return motion


def _degraded(clip: Sample) -> Sample:
    frames = (frame.pixels() for frame in read_frames(clip))
    halved = (cv2.resize(rgb, [side // 4 * 2 for side in rgb.shape[1::-1]]) for rgb in frames)
    return Sample(POOR_VIDEO.record(halved), "face")


def turns() -> None:
    """Real heads: interviews, in which nobody was asked to turn, and each ORL person's photos by pose."""
    _tally("interviews", map(_turn_of, _interviews()))
    _tally("at half size, compressed hard", map(_turn_of, map(_degraded, _interviews())))
    _tally("orl's people who turn", map(turn.extent, map(_motion, _by_pose())))


def challenges() -> None:
    """Whether old recordings answer a challenge, and whether real turns do that are strung together to fit it."""
    every = [*product(get_args(Direction), repeat=TURNS)]
    recordings = [
        [(rgb, look.face) for look, rgb in retrace(clip, _speaker(clip), check.FRAMES_A_SECOND)]
        for clip in _interviews()
    ]
    fits = [not turn.objection(motion, asked) for motion in map(_motion, recordings) for asked in every]
    print(f"interviews as they are: {sum(fits)} of {len(fits)} pass")
    random = np.random.default_rng(0)
    for name, heads, tries in (("interviews", recordings, len(every)), ("orl", _by_pose(), 2)):
        swings = [*filter(None, map(_swing, heads))]
        passed = [
            not turn.objection(_motion(answer(every[drawn], swing, _mirrored)), every[drawn])
            for swing in swings
            for drawn in random.permutation(len(every))[:tries]
        ]
        print(f"{name}, strung together: {sum(passed)} of {len(passed)} pass, of {len(swings)} heads")


def _swing(views: list[View]) -> list[View]:
    """Those from the most frontal to the most turned, as a turn to the right; none unless they span a turn."""
    poses = np.array([pose(face) for _, face in views])
    front, widest = np.abs(poses).argmin(), np.abs(poses).argmax()
    if abs(poses[front]) > FRONTAL or abs(poses[widest] - poses[front]) < WIDE_POSE:
        return []
    swing = views[front : widest + 1] if front < widest else views[widest : front + 1][::-1]
    return swing if poses[widest] < 0 else [*map(_mirrored, swing)]


def _mirrored(view: View) -> View:
    rgb, face = view
    landmarks = face.landmarks[MIRRORED] * [-1, 1] + [rgb.shape[1] - 1, 0]
    return np.ascontiguousarray(rgb[:, ::-1]), replace(face, landmarks=landmarks)


def sheets() -> None:
    """Photos of people whom the test was not developed on, as clips of a tilting sheet. These are synthetic."""
    people = list(load_set("face", "lfw").values())[SEEN_PEOPLE:]
    for kind in get_args(attacks.Kind):
        findings = []
        for seed in range(SHEETS[kind]):
            photo, face = portrait(people[seed % len(people)][seed // len(people)])
            frames, saver = attacks.tilted(photo, face, kind, seed), (PHONE, POOR_VIDEO)[seed % 2]
            findings += liveness(Sample(saver.record(frames, times=count(0, 1 / attacks.FRAME_RATE)), "face"))
        _tally(f"{kind} sheets", (one.turn for one in findings if one.turn is not None))
        print(
            " ", {verdict: sum(one.decision == verdict for one in findings) for verdict in get_args(Verdict)}
        )


if __name__ == "__main__":
    run_parts(stills, speed, turns, challenges, sheets)
