"""Which faces are live? And a camera's profile, from its own live frames."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from multibio.datasets import InputError
from multibio.datasets.notices import progress
from multibio.matchers.face.liveness.camera import fit_camera
from multibio.matchers.liveness import CHECKED_TRAIT, Camera, Direction, LiveCheck, Liveness
from multibio.pipeline.engine.extraction import extract_samples
from multibio.pipeline.inputs import Reader, Source
from multibio.pipeline.verbs.choice import choose_matchers


class Findings(list[Liveness]):
    """Those of a batch. It is true only if every face is live."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)


def liveness(
    samples: Source | Sequence[Source], *, camera: Camera | None = None, turns: Sequence[Direction] = ()
) -> Findings:
    """The finding on the subject of each photo or clip: a file, bytes or an array, or a folder or list of them.

    Args:
        camera: The profile of the camera that took them, from ``learn_camera``.
        turns: Those that the head must make, in order: each the person's own ``left`` or ``right``.
    """
    return Findings(_findings(samples, LiveCheck(camera, turns)))


def learn_camera(samples: Source | Sequence[Source]) -> Camera:
    """A camera's profile, from photos or clips that it took of live faces. It needs no attacks."""
    return camera_of(liveness(samples))


def camera_of(findings: Iterable[Liveness]) -> Camera:
    """The profile by which most of these faces are live."""
    return fit_camera([score for one in findings for score in one.frames])


def _findings(given: Source | Sequence[Source], check: LiveCheck) -> Iterator[Liveness]:
    reader = Reader(CHECKED_TRAIT)
    samples = reader.files(given)
    if other := next((sample for sample in samples if sample.modality != CHECKED_TRAIT), None):
        raise InputError(f"{other.name}: only faces are checked for liveness, and this is a {other.modality}")
    extracted = extract_samples(samples, choose_matchers([CHECKED_TRAIT], None, {}), live=check)
    found = (one.liveness for one in extracted if one.liveness is not None)
    unread = (Liveness(name, "error", cause) for name, cause in reader.skipped)
    for done, finding in enumerate(chain(found, unread), 1):
        progress("Checking", done, len(samples) + len(reader.skipped))
        yield finding
