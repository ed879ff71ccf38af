"""Tell an agreement of marks from an agreement of fingers.

Whatever lies on a sensor or is printed on a form is in the pictures of everyone who used it, and some of it passes
for ridges: the latent mark of an earlier finger does. Such marks agree as skin never does, at the same place or at
exactly the same distances, while the two fingers among them disagree. Two copies of one picture agree as exactly,
but they agree everywhere. Two fingers of one type may hardly cross, so their ridges must also be in step. That is
asked only of the most exact agreements, as the ridges of mates, too, fall out of step far from their minutiae.

A mark that lies apart may pass for another finger, and then agrees everywhere too. So of a picture's fingers,
only the largest may agree exactly, unless the other picture is one finger that was cut out of it.
"""

import numpy as np
from numpy import float32

from multibio.matchers.fingerprint.alignment import Alignment
from multibio.matchers.fingerprint.overlap import Discord
from multibio.matchers.fingerprint.prints import (
    CORNER_X,
    CORNER_Y,
    LESSER,
    PERIOD,
    SEVERAL,
    Print,
    X,
    Y,
    flags_of,
)
from multibio.matchers.maths.compiled import inner

CROSSED = 0.07  # of the overlap; in more, ridges do not cross in two copies of one picture
ASTRAY = 0.25  # nor are they out of step in more, even if a copy was cropped, turned or saved as JPEG
SAME_SPACING = 1.1  # unless the copies were read at ridge spacings that are further apart than this ratio

SAME_PLACE = 3.0  # pixels
STILL = 0.12  # of the paired minutiae; 99 in 100 mates have fewer at the same place in both pictures
SAME_DISTANCE = 0.75  # pixels
APART = 40.0  # pixels; between nearer minutiae, skin is rigid too
RIGID = 0.2  # of the distances between paired minutiae; 98 in 100 mates have fewer that are the same in both
WHOLLY_RIGID = 0.4  # and none has as many as this
FEW = 5  # pairs or distances are added to their number, so that one or two prove nothing


@inner
def only_marks_agree(first: Print, second: Print, alignment: Alignment, discord: Discord) -> bool:
    """Whether an alignment is too exact for skin, although the pictures are no copies of each other."""
    lesser = (flags_of(first) | flags_of(second)) & LESSER > 0
    both_several = flags_of(first) & flags_of(second) & SEVERAL > 0
    crossed = discord.crossed >= CROSSED
    periods = first.frame[PERIOD], second.frame[PERIOD]
    astray = discord.astray >= ASTRAY and max(periods) < SAME_SPACING * min(periods)
    if not (crossed or lesser or astray):
        return False
    still, rigid = _exactness(first, second, alignment)
    if crossed or (lesser and both_several):
        return still > STILL or rigid > RIGID
    return still > STILL or (bool(astray) and rigid > WHOLLY_RIGID)


@inner
def _exactness(first: Print, second: Print, alignment: Alignment) -> tuple[float, float]:
    """The share of the paired minutiae that lie at the same place, and of their distances that are the same."""
    own, other, pins = first.minutiae, second.minutiae, len(alignment.first)
    shift_x = second.frame[CORNER_X] - first.frame[CORNER_X]
    shift_y = second.frame[CORNER_Y] - first.frame[CORNER_Y]
    still = rigid = distances = 0
    for pin in range(pins):
        i, j = alignment.first[pin], alignment.second[pin]
        moved = _length(other[j, X] + shift_x - own[i, X], other[j, Y] + shift_y - own[i, Y])
        still += int(moved < SAME_PLACE)
        for earlier in range(pin):
            k, n = alignment.first[earlier], alignment.second[earlier]
            here = _length(own[i, X] - own[k, X], own[i, Y] - own[k, Y])
            there = _length(other[j, X] - other[n, X], other[j, Y] - other[n, Y])
            distances += int(here > APART)
            rigid += int(here > APART and abs(here - there) < SAME_DISTANCE)
    return still / (pins + FEW), rigid / (distances + FEW)


@inner
def _length(x: float32, y: float32) -> float32:
    return np.sqrt(x * x + y * y)
