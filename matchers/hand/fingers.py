"""The four fingers of a figure, whether they are spread or touch. Points are complex: x + iy."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.matchers.hand.digits import Digits, find_tips, traced, without_seams
from multibio.matchers.hand.layout import beside_thumb, run_misfits
from multibio.matchers.hand.segmentation import NO_HAND, Figure, find_figures

ROUGH_TURNS = np.radians(np.arange(-50, 51, 5))  # about the direction in which a tip points
FINE_TURNS = np.radians(np.arange(-6, 7, 1.5))
ROUGH_SPAN = np.linspace(0.1, 0.9, 6)  # palm radii behind a tip's centre, where its sides are looked for
FINE_SPAN = np.linspace(0.1, 1.0, 14)
LEAST_EDGE = 0.12  # the mean drop at a candidate's weaker side, where the background gives 1
CLEAR_EDGE = 0.2  # the same for the four that are chosen
NARROWEST = 0.22  # palm radii: the fingers of real hands measure 0.24 to 0.55, and a print's ridges less
MARGIN = 1.5  # px: a tip nearer to the frame than this is cut off
MOST_CUT_OFF = 2  # tips: with more, any bars that leave the picture would pass for fingers
MOST_DIGITS = 9  # candidates
NO_THUMB = 6  # the misfit of an index finger with no thumb beside it
THUMB_PREFERENCE = (
    20  # misfit: a wide-spread hand is nearly symmetrical, and only its thumb tells the sides apart
)
CLEAR_MISFIT = 27  # up to this, no other cut of the picture is tried
MOST_MISFIT = 45  # beyond it, a thumb or a shadow was mostly taken for a finger


@dataclass(frozen=True)
class Hand:
    """A figure whose fingers were found.

    Attributes:
        fingers: The index, middle, ring and little finger.
        turn: 1 if they follow the outline in that order, and -1 for the other hand.
        misfit: How unlike fingers they lie: a sum of 15 squared standard deviations.
    """

    figure: Figure
    fingers: Digits
    turn: int
    misfit: float

    @property
    def cut_off(self) -> int:
        """How many fingertips the frame cuts off."""
        height, width = self.figure.cover.shape
        x, y = self.fingers.tip.real, self.fingers.tip.imag
        return int(np.sum(np.min([x, y, width - 1 - x, height - 1 - y], axis=0) < MARGIN))

    def points(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """A grid on each finger, (4, along, across): pixels from its tip, and towards the little finger."""
        frame = along[..., :, None] + 1j * self.turn * across[..., None, :]
        return self.fingers.tip[:, None, None] + self.fingers.inward[:, None, None] * frame


def find_hand(sample: Sample, striped: bool = False) -> Hand:
    """The hand in the first cut of a picture that clearly shows one, or else in the best."""
    hands = []
    for figure in find_figures(sample, striped):
        if hand := _read(figure):
            if hand.misfit <= CLEAR_MISFIT:
                return hand
            hands.append(hand)
    if not hands or (best := min(hands, key=lambda hand: hand.misfit)).misfit > MOST_MISFIT:
        raise SampleError(NO_HAND)
    return best


def _read(figure: Figure) -> Hand | None:
    body = without_seams(figure)
    tips = find_tips(figure)
    if len(tips.tip) < 4:
        return None
    digits = traced(figure, body, tips, ROUGH_TURNS, ROUGH_SPAN)
    clearest = np.sort(np.argsort(-digits.edge)[: min(MOST_DIGITS, np.sum(digits.edge >= LEAST_EDGE))])
    if len(clearest) < 4:
        return None
    # Four in a row, either way round, but a nick in the outline may put a false tip among them.
    steps = np.array([(0, *later) for later in combinations(range(1, min(len(clearest), 6)), 3)])
    runs = clearest[(np.arange(len(clearest))[:, None, None] + steps).reshape(-1, 4) % len(clearest)]
    runs, turns = np.vstack([runs, runs[:, ::-1]]), np.repeat([1, -1], len(runs))
    misfits = run_misfits(digits.take(runs), turns[:, None], figure.centre)
    thumbless = ~beside_thumb(digits.take(runs), turns[:, None], digits.take(clearest))
    best = np.argmin(misfits + THUMB_PREFERENCE * thumbless)
    misfits += NO_THUMB * thumbless
    fingers = traced(figure, body, digits.take(runs[best]), FINE_TURNS, FINE_SPAN)
    hand = Hand(figure, fingers, int(turns[best]), float(misfits[best]))
    stout = fingers.width.mean() >= NARROWEST * figure.radius
    return hand if fingers.edge.min() >= CLEAR_EDGE and stout and hand.cut_off <= MOST_CUT_OFF else None
