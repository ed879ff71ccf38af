"""How far a picture of a hand can be trusted, and what would improve it."""

from multibio.matchers.hand.creases import Creases
from multibio.matchers.hand.fingers import MOST_MISFIT, Hand
from multibio.matchers.hand.stripes import rim_roughness
from multibio.matchers.quality import Assessment, ramp, worst

RADII = (15, 45)  # px: of a palm that is too small to tell anything, and of one that is large enough
USUAL_MISFIT = 15
CLARITIES = (0.02, 0.15)  # of creases that are lost in noise, and of clear ones
BLURS = (0.35, -0.15)  # of blurred creases, and of sharp ones
ROUGHNESSES = (
    0.14,
    0.04,
)  # of a background whose pattern would drown creases, and of one that is plain enough
STREAKS = (0.55, 0.2)  # of striped skin, and of plain skin
CUT_OFF = 0.4  # the quality when a fingertip is

PATTERNED = "the picture has a pattern; use a plain background and steady, even light, and clean the glass"


def assess(hand: Hand, creases: Creases | None = None) -> Assessment:
    """The quality of a hand, which is that of its worst aspect, and advice if it is poor."""
    unclear = "the fingers are hard to make out; spread your fingers, hold the hand flat and avoid shadows"
    aspects = {
        "a fingertip is cut off; keep the whole hand in the picture": CUT_OFF if hand.cut_off else 1.0,
        unclear: ramp(hand.misfit, MOST_MISFIT, USUAL_MISFIT),
        "the hand is small; move it closer to the camera": ramp(hand.figure.radius, *RADII),
    }
    if creases:
        aspects["the hand is blurred; hold it still and focus"] = ramp(creases.blur, *BLURS)
        aspects["the skin's creases are faint; use brighter, even light"] = ramp(creases.clarity, *CLARITIES)
        plain = ramp(rim_roughness(hand.figure.pixels), *ROUGHNESSES)
        aspects[PATTERNED] = min(plain, ramp(creases.streaks, *STREAKS))
    return worst(aspects)
