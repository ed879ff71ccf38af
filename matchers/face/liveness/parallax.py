"""How a face moves through a clip. On a head that turns, the nose shifts against the cheeks; on a photo it cannot.

Five landmarks alone do not show that: the detector moves the nose of a tilted photo as far as a small turn would.
So they only line two frames up. The optical flow between those is fitted with a quadratic field, which covers a
plane under perspective and a bent sheet, and with a bump on the nose. The bump's shift is the parallax.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import median_filter

from multibio.matchers.face.alignment import STANDARD, Face, Frame, apply, warp

# Lengths are in distances between the eyes, unless they are in px.
FRAME = Frame(8, 20, 1, (96, 96))
EYES = float(STANDARD[1, 0] - STANDARD[0, 0])  # px in that frame
NOSE, FLAT = 2, [0, 1, 3, 4]  # landmarks: the eyes and the mouth's corners lie nearly in one plane

FACE_RADIUS = 0.85  # of the disc that is fitted, which has no hair and no background
FACE_RISE = 0.12  # of its centre over that of the flat landmarks
NOSE_WIDTHS = np.array([0.22, 0.28])  # standard deviations of the bump, across and along
NOSE_RISE = 0.05  # of its top over the tip

BAND = (0.8, 6.0)  # px: the blurs between which detail is kept, so that neither noise nor lighting counts
CONTRAST_BLUR = 8.0  # px over which its contrast is evened out
CONTRAST_FLOOR = 0.3  # of the mean contrast, so that noise on smooth skin is not raised to full strength
LEVELS = 45  # grey levels for one standard deviation of detail
PATCH, PATCH_STRIDE = 12, 4  # px of the flow's search
REWEIGHTINGS = 3  # of the fit, which let it pass over a blink or a moving mouth

ON_NOSE = 0.3  # of the bump's height, over which a pixel belongs to the nose
FOLLOWED = 0.85  # correlation of two frames' noses after the flow, under which the flow means nothing
EXPLAINED = 0.95  # the same after the fitted field, from which the bump's shift is taken as it is
ALIKE = 0.96  # the same after the flow, under which the reference is renewed
FAR = 0.06  # a shift from which it is renewed too, before the flow loses the nose
LONGEST_STEP = 0.02  # that counts from one frame to the next

_PIXELS = np.indices(FRAME.size[::-1], np.float32)[::-1].transpose(1, 2, 0)
_X, _Y = ((_PIXELS - FRAME.landmarks[FLAT].mean(axis=0)) / EYES + [0, FACE_RISE]).transpose(2, 0, 1)
_QUADRATIC = np.stack([np.ones_like(_X), _X, _Y, _X * _X, _X * _Y, _Y * _Y], axis=2)
_FITTED = (np.hypot(_X, _Y) < FACE_RADIUS) & (_PIXELS % 2 == 0).all(axis=2)  # every other pixel is enough


class _Reference(NamedTuple):
    """What later frames are measured against: detail and landmarks in ``FRAME``, and the movement so far."""

    detail: np.ndarray
    landmarks: np.ndarray
    shift: np.ndarray
    squeeze: float


class _Step(NamedTuple):
    """The nose's shift since the reference, (2,), or None if it was lost; and whether the reference is too old."""

    shift: np.ndarray | None
    outdated: bool


@dataclass
class Motion:
    """One face's movement, from its frames in order. Only one of them is kept."""

    _shifts: list[np.ndarray] = field(default_factory=list)
    _poses: list[float] = field(default_factory=list)
    _squeezes: list[float] = field(default_factory=list)
    _reference: _Reference | None = None

    def add(self, rgb: np.ndarray, face: Face) -> None:
        """Frames share a reference for as long as they can, so that errors do not add up along a photo's clip."""
        grey, to_picture = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), FRAME.to_picture(face)
        landmarks = apply(cv2.invertAffineTransform(to_picture), face.landmarks)
        shift, squeeze, renew = np.zeros(2), 0.0, True
        if reference := self._reference:
            step, renew = _step(reference, grey, face)
            if step is None:
                # Nothing is known of the nose, so a change of shape tells of no flat picture either.
                shift, squeeze = self._shifts[-1], self._squeezes[-1]
            else:
                shift = reference.shift + step
                squeeze = reference.squeeze + _aspect(landmarks) - _aspect(reference.landmarks)
        if renew:
            detail = _detail(warp(grey, to_picture, FRAME.size, cv2.BORDER_REPLICATE))
            self._reference = _Reference(detail, landmarks, shift, squeeze)
        self._shifts.append(shift)
        self._squeezes.append(squeeze)
        self._poses.append(pose(face))

    @property
    def shifts(self) -> np.ndarray:
        """(frames, 2): how far the nose has moved to the picture's right, and down.

        One odd frame does not count, and a cut from one photo to another counts only as ``LONGEST_STEP``.
        """
        steps = np.diff(median_filter(np.array(self._shifts), (3, 1), mode="nearest"), axis=0, prepend=0)
        return np.clip(steps, -LONGEST_STEP, LONGEST_STEP).cumsum(axis=0)

    @property
    def poses(self) -> np.ndarray:
        """Each frame's ``pose``, less that at the start. A tilted photo changes it too."""
        return median_filter(np.array(self._poses), 3, mode="nearest") - np.median(self._poses[:3])

    @property
    def foreshortening(self) -> float:
        """By what share the face grew narrower or wider for its height, as anything does that tilts."""
        return float(np.ptp(median_filter(np.array(self._squeezes), 3, mode="nearest")))


def pose(face: Face) -> float:
    """How far the nose's landmark is to the picture's right of the middle of the eyes and the mouth."""
    points = face.landmarks @ [1, 1j]
    return float(((points[NOSE] - points[FLAT].mean()) / (points[1] - points[0])).real)


def _aspect(landmarks: np.ndarray) -> float:
    width, height = landmarks[FLAT].std(axis=0)
    return float(np.log(width / height))


def _step(reference: _Reference, grey: np.ndarray, face: Face) -> _Step:
    flat = np.column_stack([reference.landmarks[FLAT], np.ones(len(FLAT))])
    to_picture = np.linalg.lstsq(flat, face.landmarks[FLAT], rcond=None)[0].T
    detail = _detail(warp(grey, to_picture, FRAME.size, cv2.BORDER_REPLICATE))
    from_nose = ((_PIXELS - reference.landmarks[NOSE]) / EYES + [0, NOSE_RISE]) / NOSE_WIDTHS
    bump = np.exp(-0.5 * (from_nose**2).sum(axis=2))
    terms, nose = np.dstack([_QUADRATIC, bump]), _FITTED & (bump > ON_NOSE)
    # The flow moves small patches but cannot stretch them, so it is found again once the stretch is undone.
    rough = _fit(terms, _flow(reference.detail, detail, halvings=1))
    detail = _moved(detail, _QUADRATIC @ rough[:-1])
    flow = _flow(reference.detail, detail)
    rest = _fit(terms, flow)
    shift = rest[-1] / EYES

    followed, explained = (
        _correlation(reference.detail[nose], _moved(detail, movement)[nose])
        for movement in (flow, terms @ rest)
    )
    outdated = followed < ALIKE or bool(np.linalg.norm(shift) > FAR)
    if followed < FOLLOWED:
        return _Step(None, outdated)
    if explained >= EXPLAINED:
        return _Step(shift, outdated)
    # A finger or a glint that crosses a photo's nose drags the flow too. So here a turn needs two more signs: the
    # nose's landmark follows, and the middle of the face runs ahead of its sides, as on no plane.
    tip = apply(cv2.invertAffineTransform(to_picture), face.landmarks[NOSE]) - reference.landmarks[NOSE]
    *_, (xx_across, _), (_, xy_down), _ = rough[:-1] + rest[:-1]  # for a plane, these two are equal
    signs = np.array([shift[0], tip[0] / EYES, (xy_down - xx_across) / EYES])
    agreed = max(signs.min(), 0) + min(signs.max(), 0)  # the least, if they all go one way
    return _Step(np.array([agreed, 0]), outdated)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if first.size and np.ptp(first) and np.ptp(second) else 0.0


def _detail(grey: np.ndarray) -> np.ndarray:
    fine, coarse = (cv2.GaussianBlur(grey.astype(np.float32), (0, 0), blur) for blur in BAND)
    contrast = np.sqrt(cv2.GaussianBlur((fine - coarse) ** 2, (0, 0), CONTRAST_BLUR))
    even = (fine - coarse) / (contrast + CONTRAST_FLOOR * contrast.mean() + np.finfo(np.float32).eps)
    return np.clip(128 + LEVELS * even, 0, 255).astype(np.uint8)


def _flow(first: np.ndarray, second: np.ndarray, halvings: int = 0) -> np.ndarray:
    """Dense inverse search (Kroeger et al., 2016): where each pixel went, (height, width, 2).

    ``halvings`` of the resolution make it rougher and quicker.
    """
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(halvings)
    search.setPatchSize(PATCH)
    search.setPatchStride(PATCH_STRIDE)
    return search.calc(first, second, None)  # type: ignore[call-overload]


def _moved(picture: np.ndarray, flow: np.ndarray) -> np.ndarray:
    xs, ys = (_PIXELS + flow).astype(np.float32).transpose(2, 0, 1)
    return cv2.remap(picture, xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _fit(terms: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Each term's coefficients over the face, (terms, 2), by least squares with Cauchy's weights."""
    terms, flow = terms[_FITTED], flow[_FITTED]
    weights = np.ones((len(flow), 1))
    for _ in range(REWEIGHTINGS):
        coefficients = np.linalg.lstsq(terms * weights, flow * weights, rcond=None)[0]
        errors = np.linalg.norm(flow - terms @ coefficients, axis=1, keepdims=True)
        weights = 1 / np.hypot(1, errors / (2 * np.median(errors) + np.finfo(float).eps))
    return coefficients
