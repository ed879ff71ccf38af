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

from multibio.matchers.fingerprint.alignment import Alignment
from multibio.matchers.fingerprint.overlap import Overlap
from multibio.matchers.fingerprint.prints import CORNER_X, CORNER_Y, LESSER, PERIOD, SEVERAL, SKETCH, Print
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
def only_marks_agree(first: Print, second: Print, alignment: Alignment, overlap: Overlap) -> bool:
    """Whether an alignment is too exact for skin, although the pictures are no copies of each other."""
    lesser, both_several = (first.flags | second.flags) & LESSER > 0, first.flags & second.flags & SEVERAL > 0
    crossed, ratio = overlap.crossed >= CROSSED, first.frame[PERIOD] / second.frame[PERIOD]
    astray = (overlap.astray >= ASTRAY) & (ratio > 1 / SAME_SPACING) & (ratio < SAME_SPACING)
    if first.flags & SKETCH or not crossed | lesser | astray:  # a sketch's angles are too coarse to tell
        return False
    shift_x = second.frame[CORNER_X] - first.frame[CORNER_X]
    shift_y = second.frame[CORNER_Y] - first.frame[CORNER_Y]
    unmoved = unstretched = distances = 0
    for pin in range(alignment.count):
        i, j = alignment.first[pin], alignment.second[pin]
        x, y, u, v = first.x[i], first.y[i], second.x[j], second.y[j]
        unmoved += (u + shift_x - x) ** 2 + (v + shift_y - y) ** 2 < SAME_PLACE**2
        for earlier in range(pin):
            i, j = alignment.first[earlier], alignment.second[earlier]
            here = np.sqrt((x - first.x[i]) ** 2 + (y - first.y[i]) ** 2)
            there = np.sqrt((u - second.x[j]) ** 2 + (v - second.y[j]) ** 2)
            distances += here > APART
            unstretched += (here > APART) & (abs(here - there) < SAME_DISTANCE)
    still, rigid = unmoved / (alignment.count + FEW), unstretched / (distances + FEW)
    if crossed | (lesser & both_several):
        return (still > STILL) | (rigid > RIGID)
    return (still > STILL) | (astray & (rigid > WHOLLY_RIGID))
