"""Which way the ridges run. Angles are in radians, from the x axis towards the y axis, which points down."""

from typing import NamedTuple

import cv2
import numpy as np

from multibio.matchers.fingerprint.cells import blur, disc, shrink

NEAR = 1.5  # cells of smoothing where the ridges are clear
FAR = 3.5  # and where they are not
CLEAR = 0.5  # the coherence around which one gives way to the other
BEND = 3.0  # cells, a little over one ridge: the sigma within which the directions of lines are compared
RIM = 4  # cells at the edge of a mask, where directions are unsure


class Tensor(NamedTuple):
    """Squared gradients by cell. ``cos`` and ``sin`` are of twice the ridges' angle, times their energy."""

    cos: np.ndarray
    sin: np.ndarray
    energy: np.ndarray

    @property
    def directed(self) -> np.ndarray:
        """The part of the energy that lies in one direction."""
        # The last bit of cv2.magnitude depends on where the arrays lie in memory.
        return np.sqrt(self.cos * self.cos + self.sin * self.sin)

    @property
    def coherence(self) -> np.ndarray:
        """From 0 for noise to 1 for parallel lines."""
        return self.directed / (self.energy + 1e-6)

    def blurred(self, sigma: float, weight: np.ndarray | float = 1.0) -> "Tensor":
        return Tensor(*(blur(part * weight, sigma) for part in self))


def structure_tensor(pixels: np.ndarray) -> Tensor:
    dx, dy = cv2.Sobel(pixels, cv2.CV_32F, 1, 0), cv2.Sobel(pixels, cv2.CV_32F, 0, 1)
    xx, yy = shrink(dx * dx), shrink(dy * dy)
    return Tensor(yy - xx, -2 * shrink(dx * dy), xx + yy)


def estimate_orientation(ridges: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's angle, from 0 to pi, and its coherence. Unclear cells follow the clear ones around them."""
    near = structure_tensor(ridges).blurred(NEAR, mask)
    coherence = near.coherence
    far = near.blurred(FAR, coherence)
    trust = np.clip(blur(coherence, 1.5) / CLEAR - 0.5, 0, 1) ** 2
    own, borrowed = trust / (near.energy + 1e-6), (1 - trust) / (far.energy + 1e-6)
    angle = cv2.phase(own * near.cos + borrowed * far.cos, own * near.sin + borrowed * far.sin) / 2
    return angle, coherence


def winding(angle: np.ndarray, mask: np.ndarray) -> float:
    """How far the lines around a typical cell of a mask differ in direction: 0 if parallel, and 1 at most."""
    weight = mask.astype(np.float32)
    cos, sin, total = (blur(part * weight, BEND) for part in (np.cos(2 * angle), np.sin(2 * angle), 1))
    inside = cv2.erode(mask, disc(RIM)) > 0
    cells = inside if inside.any() else mask > 0
    return 1 - float(np.median(np.hypot(cos, sin)[cells] / total[cells]))
