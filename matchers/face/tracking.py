"""Following people through a clip: a few frames a second are searched as photos are, and their faces linked.

Where a face is does not tell whose it is, as after a cut or when two people cross. So each face is also compared
with the people seen so far, which finds those who leave and come back as well.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.pacing import Change, Frame, Pace, stretches
from multibio.matchers.cohort import read_cohort
from multibio.matchers.face.alignment import Face, SeveralFaces, prominence
from multibio.matchers.quality import ramp
from multibio.matchers.templates import Template
from multibio.matchers.vectors import unit_rows

# A look costs what a photo does, so this keeps a clip at about a tenth of the cost of all its frames.
PACE = Pace(seconds=0.4, frames=10, longest=1.0, least_mean=8)
GAP = 1.0  # s for which a face may be missed and still count as there
BEST = 8  # looks that are kept of each person
WEIGHT_POWER = 4  # a look weighs as this power of its merit, so that a blurred one counts for little
UNEVEN = (0.45, 0.9)  # ratios of merit at which two looks cannot be compared, as blurred with sharp, and can


class Look(NamedTuple):
    """A face in one frame: the frame's ``number`` and ``time``, and the ``face`` in its upright pixels."""

    number: int
    time: float
    face: Face


@dataclass(frozen=True)
class Glimpse:
    """What a detector makes of one face in one frame.

    Attributes:
        likeness: A vector of length 1 at most. Its dot product with another's is high for the same person.
        merit: Above 0, and higher for a face that matches better.
        clarity: From 0 for a face whose likeness says nothing, to 1 for one that is sure.
        cause: Why it cannot be recognised, if so.
        seen: What the matcher makes a template of.
    """

    face: Face
    likeness: np.ndarray
    merit: float
    clarity: float
    cause: str
    seen: Any


@dataclass(frozen=True)
class Observer:
    """One detector's way to look at frames.

    Attributes:
        look: From RGB pixels to the faces that are to be followed. It may refuse them, as it would a photo.
        same: The likeness from which two faces are one person's, wherever and whenever they are.
        in_place: The same for a face that is where the other just was, at a clarity of 0 and of 1.
    """

    look: Callable[[np.ndarray], list[Glimpse]]
    same: float
    in_place: tuple[float, float]

    def needed_in_place(self, clarity: float) -> float:
        return float(np.interp(clarity, (0, 1), self.in_place))


class Choice(NamedTuple):
    """One of a person's best looks."""

    look: Look
    likeness: np.ndarray
    merit: float
    template: Template


@dataclass(eq=False)
class Track:
    """One person in a clip. It holds no pixels.

    Attributes:
        shape: That of the frames.
        looks: In order of time.
        spans: The start and end, in seconds, of the stretch that each look stands for.
        kept: The usable looks of most merit, the best first.
        presence: How much of the clip they fill: the square of their prominence, summed over time.
        clarity, merit: The highest of any look.
        shot: That of the latest look.
        causes: Why each unusable look was so.
    """

    observer: Observer
    shape: tuple[int, ...]
    looks: list[Look] = field(default_factory=list)
    spans: list[tuple[float, float]] = field(default_factory=list)
    kept: list[Choice] = field(default_factory=list)
    presence: float = 0.0
    clarity: float = 0.0
    merit: float = 0.0
    shot: int = 0
    causes: list[str] = field(default_factory=list)
    _weighted: np.ndarray | float = 0.0  # the sum of the likenesses, each times its weight
    _lengths: float = 0.0  # the same of their lengths
    _weights: float = 0.0

    @property
    def best(self) -> list[Look]:
        """The looks that the template is made from."""
        return [one.look for one in self.kept]

    @property
    def likeness(self) -> np.ndarray:
        """The looks' mean direction, at their mean length."""
        return np.asarray(self._weighted / np.linalg.norm(self._weighted) * self._lengths / self._weights)

    @property
    def times(self) -> tuple[tuple[float, float], ...]:
        """When they are in view, as starts and ends in seconds."""
        joined: list[tuple[float, float]] = []
        for start, end in self.spans:
            joined.append((joined.pop()[0] if joined and start - joined[-1][1] < GAP else start, end))
        return tuple((round(start, 2), round(end, 2)) for start, end in joined)

    def meets(self, other: "Track") -> bool:
        """Whether both are in one frame, which makes them two people however alike they are."""
        return not {look.number for look in self.looks}.isdisjoint(look.number for look in other.looks)

    def is_surely(self, likeness: np.ndarray) -> bool:
        """Whether a face is that of the best look by its likeness alone, and not just for taking its place."""
        return bool(likeness @ self.kept[0].likeness >= self.observer.needed_in_place(clarity=1))

    def lead(self, glimpse: Glimpse, shot: int, time: float) -> float:
        """By how much a face is more like this person than it must be, to continue the track."""
        last, needed = self.looks[-1], self.observer.same
        if time - last.time <= GAP + PACE.longest and _overlap(glimpse.face, last.face):
            evenness = min(glimpse.merit, self.merit) / max(glimpse.merit, self.merit)
            clarity = min(glimpse.clarity, self.clarity, ramp(evenness, *UNEVEN)) if shot == self.shot else 1
            needed = self.observer.needed_in_place(clarity)
        return float(glimpse.likeness @ self.likeness - needed)

    def add(self, look: Look, glimpse: Glimpse, describe: Callable[[Any], Template]) -> None:
        weight = glimpse.merit**WEIGHT_POWER
        self._weighted = self._weighted + weight * glimpse.likeness
        self._lengths += weight * float(np.linalg.norm(glimpse.likeness))
        self._weights += weight
        self.looks.append(look)
        self.clarity, self.merit = max(self.clarity, glimpse.clarity), max(self.merit, glimpse.merit)
        if glimpse.cause:
            self.causes.append(glimpse.cause)
        elif len(self.kept) < BEST or glimpse.merit > self.kept[-1].merit:
            try:
                self._keep([Choice(look, glimpse.likeness, glimpse.merit, describe(glimpse.seen))])
            except SampleError as error:
                self.causes.append(str(error))

    def absorb(self, other: "Track") -> None:
        """Take in another track of the same person."""
        self.looks = sorted(self.looks + other.looks, key=lambda look: look.number)
        self.spans = sorted(self.spans + other.spans)
        self.presence += other.presence
        self.clarity, self.merit = max(self.clarity, other.clarity), max(self.merit, other.merit)
        self.causes += other.causes
        self._weighted = self._weighted + other._weighted
        self._lengths += other._lengths
        self._weights += other._weights
        self._keep(other.kept)

    def _keep(self, more: list[Choice]) -> None:
        self.kept = sorted(self.kept + more, key=lambda one: -one.merit)[:BEST]


class Cast(NamedTuple):
    """Who is in a clip.

    Attributes:
        tracks: In order of appearance.
        ties: For each look in which no face was clearly the subject, their presence and the faces.
    """

    tracks: list[Track]
    ties: list[tuple[float, Sequence[Face]]]


def follow(sample: Sample, observer: Observer, describe: Callable[[Any], Template]) -> Cast:
    """Everyone that the observer sees in a clip. ``describe`` takes ``Glimpse.seen``."""
    from multibio.datasets.video import read_frames

    tracks, ties = Cast([], [])
    vacant = None  # the sketch of the latest frame in which nobody was found, as that search takes longest
    for frame, shot, start, end in stretches(read_frames(sample), PACE):
        if vacant and frame.sketch.change_from(vacant) == Change.NONE:
            continue
        rgb = frame.pixels()
        try:
            glimpses = observer.look(rgb)
        except SeveralFaces as tie:
            ties.append((_presence(tie.rivals, rgb.shape, end - start), tie.rivals))
            continue
        except SampleError:
            glimpses = []
        vacant = None if glimpses else frame.sketch
        owners = _owners(glimpses, tracks, shot, frame.time)
        for position, glimpse in enumerate(glimpses):
            if position not in owners:
                tracks.append(owners.setdefault(position, Track(observer, rgb.shape)))
            track = owners[position]
            track.add(Look(frame.number, frame.time, glimpse.face), glimpse, describe)
            track.shot = shot
            track.spans.append((start, end))
            track.presence += _presence([glimpse.face], rgb.shape, end - start)
    return Cast(_joined(tracks), ties)


def retrace(sample: Sample, track: Track, per_second: float = 12) -> Iterator[tuple[Look, np.ndarray]]:
    """A person in more of a clip's frames, and in all of ``track.best``, each with its RGB pixels.

    Any other frame is left out unless it surely shows that person.
    """
    from multibio.datasets.video import read_frames

    best, times = {look.number: look for look in track.best}, np.array([look.time for look in track.looks])
    latest = 0
    for frame in read_frames(sample):
        step = int(frame.time * per_second) + bool(per_second)
        if frame.number in best:
            yield best[frame.number], frame.pixels()
        elif step > latest and np.abs(times - frame.time).min() <= GAP:
            yield from _looked_for(track, frame)
        latest = step


def likeness_of(embedding: np.ndarray, quality: float, cohort: Path) -> np.ndarray:
    """An embedding as a cohort corrects it, so that blurred strangers, or children, are not alike for that."""
    [vector], [factor] = read_cohort(cohort)(unit_rows(embedding[None]), np.array([quality]))
    return np.asarray(factor * vector)


def pixels_of(sample: Sample, look: Look) -> np.ndarray:
    """The frame of a look, decoded again."""
    from multibio.datasets.video import read_frames

    return next(frame for frame in read_frames(sample) if frame.number == look.number).pixels()


def _presence(faces: Sequence[Face], shape: tuple[int, ...], seconds: float) -> float:
    return seconds * float(prominence(faces, shape).max()) ** 2


def _looked_for(track: Track, frame: Frame) -> Iterator[tuple[Look, np.ndarray]]:
    rgb = frame.pixels()
    try:
        glimpses = track.observer.look(rgb)
    except SampleError:
        return
    best = max(glimpses, key=lambda one: one.likeness @ track.likeness, default=None)
    if best and track.is_surely(best.likeness):
        yield Look(frame.number, frame.time, best.face), rgb


def _owners(glimpses: Sequence[Glimpse], tracks: Sequence[Track], shot: int, time: float) -> dict[int, Track]:
    """The track that each of a frame's faces continues, by its position. The surest pairs are taken first."""
    leads = [
        (lead, position, track)
        for position, glimpse in enumerate(glimpses)
        for track in tracks
        if (lead := track.lead(glimpse, shot, time)) >= 0
    ]
    owners: dict[int, Track] = {}
    for _, position, track in sorted(leads, key=lambda one: -one[0]):
        if position not in owners and track not in owners.values():
            owners[position] = track
    return owners


def _joined(tracks: list[Track]) -> list[Track]:
    """Join the tracks of one person. Two whole tracks may be clearly alike where their first looks were not."""
    people: list[Track] = []
    for track in tracks:
        likeness = track.likeness
        alike = [(float(likeness @ one.likeness), one) for one in people]
        same = [pair for pair in alike if pair[0] >= track.observer.same and not pair[1].meets(track)]
        if same:
            max(same, key=lambda pair: pair[0])[1].absorb(track)
        else:
            people.append(track)
    return people


def _overlap(one: Face, other: Face) -> bool:
    """Whether two boxes share any part."""
    apart = np.abs(one.box[:2] + one.box[2:] / 2 - other.box[:2] - other.box[2:] / 2)
    return bool((apart < (one.box[2:] + other.box[2:]) / 2).all())
