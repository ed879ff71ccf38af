"""From the people in a clip to its subject, and from a person's best frames to one template."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from multibio.datasets import SampleError
from multibio.matchers.contract import NoSubject
from multibio.matchers.face.tracking import WEIGHT_POWER, Cast, Track
from multibio.matchers.templates import Template

NO_FACE = "the clip has no usable face; record one in which the face is upright, lit and seen from the front"

DOMINANCE = 4.0  # how many times the presence of everyone else the subject must have
SURELY_A_FACE = 0.8  # the detector's usual confidence in a face that cannot be recognised, for it to count
SURELY_CLEAR = 0.75  # clarity from which one usable look is enough, however many others were not
NEARLY_BEST = 0.8  # share of the best look's merit that another needs to be merged with it


def people_among(cast: Cast) -> list[Track]:
    """Everyone in a clip. Someone who cannot be recognised counts only if they are seen more than once."""
    people = [track for track in _people(cast) if track.kept or len(track.looks) > 1]
    if not people:
        raise SampleError(NO_FACE)
    return people


def subject_among(cast: Cast) -> Track:
    """The person who stands out through the clip, from the tracks of those who stand out in its frames."""
    people = _people(cast)
    ties = [(own, faces) for own, faces in cast.ties if max(f.confidence for f in faces) >= SURELY_A_FACE]
    if not people and not ties:
        raise SampleError(NO_FACE)
    tied = sum(presence for presence, _ in ties)
    most = max([tied, *(track.presence for track in people)])
    rivals = [track for track in people if DOMINANCE * track.presence > most]
    count = max([len(rivals), *(len(faces) for _, faces in ties if DOMINANCE * tied > most)])
    if count > 1:
        raise NoSubject(
            f"{count} faces, and none is clearly the subject; cut or crop the clip to one person, "
            "or search for each with identify --all-faces"
        )
    return rivals[0]


def merge(track: Track, most: int | None = None) -> Template:
    """One template from a person's ``most`` best looks, which are all that the track then keeps.

    Looks are chosen by their own merit and never by a score, so a long clip has no more chances than a photo.
    Each must be like the best one, so that a wrong link cannot blend two people.
    """
    if not _is_usable(track):
        raise SampleError(f"the clip has no usable face: {Counter(track.causes).most_common(1)[0][0]}")
    best, *others = track.kept[:most]
    track.kept = [
        best,
        *(
            one
            for one in others
            if one.merit >= NEARLY_BEST * best.merit and one.likeness @ best.likeness >= track.observer.same
        ),
    ]
    weights = np.array([one.merit for one in track.kept]) ** WEIGHT_POWER
    arrays = {
        name: _mean([one.template[name] for one in track.kept], weights) for name in best.template.arrays
    }
    return replace(best.template, arrays=arrays, place=track)


def _people(cast: Cast) -> list[Track]:
    """The tracks that are people, and not what the detector took for one now and then."""
    return [track for track in cast.tracks if _is_usable(track) or _is_surely_a_face(track)]


def _is_usable(track: Track) -> bool:
    """Among hundreds of frames of junk, one may pass the checks. So a doubtful face must pass them mostly."""
    return bool(track.kept) and (track.clarity >= SURELY_CLEAR or 2 * len(track.causes) <= len(track.looks))


def _is_surely_a_face(track: Track) -> bool:
    return bool(np.median([look.face.confidence for look in track.looks]) >= SURELY_A_FACE)


def _mean(arrays: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The weighted mean, in the arrays' own type."""
    mean = np.average(arrays, axis=0, weights=weights)
    return np.asarray(mean if arrays[0].dtype.kind == "f" else np.rint(mean), arrays[0].dtype)
