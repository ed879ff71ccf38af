"""How far a picture of a hand can be trusted, and what would improve it."""

from multibio.matchers.hand.creases import Creases
from multibio.matchers.hand.fingers import MOST_MISFIT, Hand
from multibio.matchers.image_quality import ramp

POOR = 0.5
RADII = (15, 45)  # px: of a palm that is too small to tell anything, and of one that is large enough
USUAL_MISFIT = 15
CLARITIES = (0.04, 0.2)  # of creases that are lost in noise, and of clear ones
BLURS = (0.35, -0.15)  # of blurred creases, and of sharp ones
MARGIN = 1.5  # px: a tip nearer to the frame than this is cut off
CUT_OFF = 0.4  # the quality then


def assess(hand: Hand, creases: Creases | None = None) -> tuple[float, str]:
    """The quality, which is that of the worst respect, and advice if it is poor."""
    respects = [
        (ramp(hand.figure.radius, *RADII), "the hand is small; move it closer to the camera"),
        (
            ramp(hand.misfit, MOST_MISFIT, USUAL_MISFIT),
            "the fingers are hard to make out; spread your fingers, hold the hand flat and avoid shadows",
        ),
        (CUT_OFF if _cut_off(hand) else 1.0, "a fingertip is cut off; keep the whole hand in the picture"),
    ]
    if creases:
        respects += [
            (ramp(creases.clarity, *CLARITIES), "the skin's creases are faint; use brighter, even light"),
            (ramp(creases.blur, *BLURS), "the hand is blurred; hold it still and focus"),
        ]
    quality, advice = min(respects)
    return quality, advice if quality < POOR else ""


def _cut_off(hand: Hand) -> bool:
    height, width = hand.figure.cover.shape
    x, y = hand.fingers.tip.real, hand.fingers.tip.imag
    return bool(min(*x, *y, *(width - 1 - x), *(height - 1 - y)) < MARGIN)
