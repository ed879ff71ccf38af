"""The finding on the face from which a template was made."""

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers.face.alignment import Face
from multibio.matchers.face.liveness.minifasnet import Unjudgeable, live_odds
from multibio.matchers.liveness import LiveCheck, Liveness

PRINT_OR_SCREEN = "the face looks like a print or a screen"


def judge(sample: Sample, place: object, check: LiveCheck) -> Liveness:
    """``place`` is the template's, so that in a sample of several people it is the matched face that is judged."""
    if not isinstance(place, Face):
        return Liveness(sample.name, "unsure", "the matcher does not say which face it used")
    rgb = read_image(sample, "RGB").pixels
    try:
        score = live_odds(rgb, place.scaled(rgb.shape[1]))
    except Unjudgeable as cause:
        return Liveness(sample.name, "unsure", str(cause))
    if score < check.threshold:
        return Liveness(sample.name, "attack", PRINT_OR_SCREEN, score, check.threshold)
    if check.turn:
        return Liveness(sample.name, "unsure", "a photo shows no turn; record a clip", score, check.threshold)
    return Liveness(sample.name, "live", "", score, check.threshold)
