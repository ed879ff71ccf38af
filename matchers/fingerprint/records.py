"""Minutiae to and from the standard records that other systems exchange."""

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.minutiae_records import (
    BIFURCATION,
    ENDING,
    FingerView,
    read_record,
    write_record,
)
from multibio.datasets.notices import log
from multibio.matchers.fingerprint.minutiae import Minutiae, doubt_crowds
from multibio.matchers.fingerprint.prints import HEIGHT, WIDTH, Source, minutiae_of
from multibio.matchers.fingerprint.resolution import DPI, SIDES
from multibio.matchers.templates import Template

LEAST_MINUTIAE = 6  # apart from each other; fewer would match strangers
APART = 6  # pixels
TRUST = 0.8  # the quality given to a record's best minutiae, which is that of a clear image's
EXPORTED = 0.3  # of the best minutia's quality; other matchers may not weigh the poor ones down

_FINGERS = ("thumb", "index", "middle", "ring", "little")
_POSITIONS = dict(enumerate((f"{side}-{finger}" for side in ("right", "left") for finger in _FINGERS), 1))


def import_record(sample: Sample) -> tuple[Minutiae, Source]:
    """The minutiae of a record at 500 dpi."""
    view = _choose(read_record(sample), sample)
    zoom = DPI / (sample.dpi or view.dpi)
    x, y = view.x * zoom, view.y * zoom
    if (count := len(np.unique(x // APART + 1j * (y // APART)))) < LEAST_MINUTIAE:
        raise SampleError(
            f"the record has {count} minutiae, and {LEAST_MINUTIAE} are needed; capture it again"
        )
    if max(np.ptp(x), np.ptp(y)) > SIDES[1]:
        raise SampleError(
            "the record's minutiae lie over 13 cm apart; check its resolution, or export it again"
        )
    # Makers rate on scales of their own, so only the ratios count.
    rating = np.nan_to_num(view.quality / np.fmax.reduce(view.quality), nan=1)
    minutiae = Minutiae(x, y, view.angle, TRUST * (1 + rating) / 2, view.type == BIFURCATION)
    return doubt_crowds(minutiae), Source(0, 0, view.size[0] * zoom, view.size[1] * zoom)


def export_record(template: Template) -> bytes:
    """A template's clearer minutiae as an ISO/IEC 19794-2:2005 record at 500 dpi."""
    found = minutiae_of(template)
    found = found.best(max(int(np.sum(found.quality >= EXPORTED * found.quality[0])), 2 * LEAST_MINUTIAE))
    width, height = np.rint(template["frame"][0, [WIDTH, HEIGHT]]).clip(0, 2**16 - 1).astype(int).tolist()
    types = np.where(found.forks, BIFURCATION, ENDING)
    return write_record(FingerView(found.x, found.y, found.angle, types, found.quality, DPI, (width, height)))


def _choose(views: list[FingerView], sample: Sample) -> FingerView:
    """A sample is one finger: the one that it names, or else the record's first. Its fullest view serves."""
    if not views:
        raise SampleError("the record holds no finger; export it again")
    fingers = [_POSITIONS.get(view.position, "") for view in views]
    finger = sample.unit if sample.unit in set(fingers) - {""} else fingers[0]
    if len(set(fingers)) > 1 and finger != sample.unit:
        log.warning(
            "%s holds several fingers, and only its first is used. To use another, name it in the file's name, "
            "as in right-index_1.iso.",
            sample.name,
        )
    return max((v for v, own in zip(views, fingers, strict=True) if own == finger), key=lambda v: len(v.x))
