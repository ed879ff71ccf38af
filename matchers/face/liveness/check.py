"""The finding on the face from which a template was made."""

from dataclasses import replace
from statistics import median

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers.face.alignment import Face
from multibio.matchers.face.liveness import turn
from multibio.matchers.face.liveness.minifasnet import Unjudgeable, live_odds
from multibio.matchers.face.liveness.parallax import Motion
from multibio.matchers.face.tracking import Track, retrace
from multibio.matchers.liveness import LiveCheck, Liveness

FRAMES_A_SECOND = 8  # at which a brisk turn moves the head by under 10° a frame
MOST_FRAMES = 120  # a longer clip is followed more sparsely, which bounds the work


def judge(sample: Sample, place: object, check: LiveCheck) -> Liveness:
    """``place`` is the template's, so that in a sample of several people it is the matched face that is judged."""
    if isinstance(place, Track):
        return _judge_clip(sample, place, check)
    if not isinstance(place, Face):
        return Liveness(sample.name, "unsure", "the matcher does not say which face it used")
    rgb = read_image(sample, "RGB").pixels
    finding = _by_appearance(sample, [_score(rgb, place.scaled(rgb.shape[1]))], check)
    if finding and check.turns:
        return replace(finding, decision="unsure", reason="a photo shows no turn; record a clip")
    return finding


def _judge_clip(sample: Sample, track: Track, check: LiveCheck) -> Liveness:
    """The networks see the frames that are matched, and the turn is sought in those of the same person.

    A track also takes in unclear faces. ``retrace`` leaves those out, or a blurred head could turn for a photo.
    """
    matched = {look.number for look in track.best}
    seconds = sum(end - start for start, end in track.times)
    per_second = FRAMES_A_SECOND if seconds * FRAMES_A_SECOND <= MOST_FRAMES else MOST_FRAMES / seconds
    motion, scores = Motion(), []
    for look, rgb in retrace(sample, track, per_second):
        motion.add(rgb, look.face)
        if look.number in matched:
            scores.append(_score(rgb, look.face))
    finding = replace(_by_appearance(sample, scores, check), turn=turn.extent(motion))
    if (against := turn.objection(motion, check.turns)) and (finding or against[0] == "attack"):
        return replace(finding, decision=against[0], reason=against[1])
    return finding


def _score(rgb: np.ndarray, face: Face) -> float | str:
    """A frame's score, or why it has none."""
    try:
        return live_odds(rgb, face)
    except Unjudgeable as cause:
        return str(cause)


def _by_appearance(sample: Sample, outcomes: list[float | str], check: LiveCheck) -> Liveness:
    """Most frames must have a score, or a photo held too close could hide among a few live ones."""
    scores = [one for one in outcomes if isinstance(one, float)]
    causes = [one for one in outcomes if isinstance(one, str)]
    if len(causes) >= len(scores):
        return Liveness(sample.name, "unsure", max(causes, key=causes.count))
    finding = Liveness(sample.name, "live", "", score := median(scores), check.threshold, frames=scores)
    if score >= check.threshold:
        return finding
    return replace(finding, decision="attack", reason="the face looks like a print or a screen")
