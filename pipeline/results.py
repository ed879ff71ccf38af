"""What the verbs give back. A result is true only for a match."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from multibio.matchers.liveness import Liveness

Decision = Literal["match", "no-match", "error"]


class Skipped(NamedTuple):
    """A file that was left out, and why."""

    name: str
    cause: str

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


@dataclass(frozen=True)
class TraitResult:
    """One trait's part in a result. The numbers are None where it could not be compared.

    Attributes:
        matcher: Its matcher's name, or several joined by ``+``.
        score: -log10 of the false match rate, for this trait alone.
        quality: Of the poorer side, from 0 to 1.
        raw: The score of its first matcher, on that matcher's own scale.
    """

    matcher: str
    score: float | None = None
    quality: float | None = None
    raw: float | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    """A decision on one comparison.

    Attributes:
        score: -log10 of the false match rate at this similarity; None for an error.
        reason: Why it is no match or an error. For a match, any samples that did not count.
        code: The kind of that reason, for programs; empty for a match.
        threshold: The score that a match needs.
        skipped: The samples that could not be used.
        soft: What soft traits added to the score, where any were given.
        next_trait: What to capture next, when a serial verification is undecided.
        attributes: Those of the enrolled person. A search has them for a match, and for each candidate.
        warnings: What made it weaker than it should be, such as a stand-in for a default matcher.
        liveness: The finding on each face, if that check was asked for. A match needs them all to be live.
    """

    decision: Decision
    score: float | None = None
    reason: str = ""
    code: str = ""
    traits: Mapping[str, TraitResult] = field(default_factory=dict)
    threshold: float | None = None
    skipped: Sequence[Skipped] = ()
    soft: float | None = None
    next_trait: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    liveness: Sequence[Liveness] = ()

    def __bool__(self) -> bool:
        return self.decision == "match"

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON's types."""
        return {
            "decision": self.decision,
            "score": self.score,
            "reason": self.reason,
            **({"code": self.code} if self.code else {}),
            "threshold": self.threshold,
            "traits": {modality: asdict(trait) for modality, trait in self.traits.items()},
            **{name: value for name in ("soft", "next_trait") if (value := getattr(self, name)) is not None},
            **({"attributes": dict(self.attributes)} if self.attributes else {}),
            **({"warnings": list(self.warnings)} if self.warnings else {}),
            **({"liveness": [*map(asdict, self.liveness)]} if self.liveness else {}),
        }


@dataclass(frozen=True, kw_only=True)
class Candidate(Result):
    """An enrolled person, as compared with a probe. Only rank 1 can match."""

    rank: int
    subject: str

    def to_dict(self) -> dict[str, Any]:
        return {"rank": self.rank, "subject": self.subject, **super().to_dict()}


@dataclass(frozen=True, kw_only=True)
class Identification(Result):
    """The search of one probe. Its decision, score and traits are those of rank 1.

    Attributes:
        candidates: The best people from rank 1, even when none matches.
        searched: How many people were searched.
        box: Left, top, width and height, when the probe is one face of a group photo.
        times, channel: When they speak, as starts and ends in seconds, and on which channel if that tells
            them apart, when the probe is one speaker of a recording. For one face of a clip, when it is seen.
    """

    probe: str
    candidates: Sequence[Candidate] = ()
    searched: int = 0
    box: tuple[int, int, int, int] | None = None
    times: Sequence[tuple[float, float]] = ()
    channel: int | None = None

    @property
    def subject(self) -> str | None:
        """Who it is; None for a stranger or an error."""
        return self.candidates[0].subject if self else None

    @property
    def fpir(self) -> float | None:
        """The share of strangers who score as high as this with someone, in a search of this size."""
        if self.score is None:
            return None
        fmr = 10.0**-self.score
        return -math.expm1(self.searched * math.log1p(-fmr)) if fmr < 1 else 1.0

    def to_dict(self) -> dict[str, Any]:
        candidates = [candidate.to_dict() for candidate in self.candidates]
        found = {"probe": self.probe, "subject": self.subject, "box": self.box}
        spoken = {"times": self.times, "channel": self.channel} if self.times else {}
        odds = {"searched": self.searched, "fpir": self.fpir}
        return {**found, **spoken, **super().to_dict(), **odds, "candidates": candidates}


class Identifications(list[Identification]):
    """The searches of a batch. Like any result it is true only for a match: here, of every probe."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)


class Pair(NamedTuple):
    """Two files of ``compare``."""

    a: str
    b: str
    score: float | None
    decision: Decision
    reason: str

    def __bool__(self) -> bool:
        return self.decision == "match"


@dataclass(frozen=True)
class Duplicate:
    """Two names that share a person, or one name that holds two.

    Attributes:
        other: Empty when ``sample`` shows someone else than the rest of ``subject``'s, who is not enrolled.
        sample: The one sample that is filed under ``subject`` but shows ``other``. It is empty when the two
            names are one person throughout.
    """

    subject: str
    other: str
    modality: str
    score: float
    sample: str = ""

    @property
    def finding(self) -> Literal["duplicate", "misfiled", "mixed"]:
        return "mixed" if not self.other else "misfiled" if self.sample else "duplicate"

    def __str__(self) -> str:
        what = {
            "duplicate": f"{self.subject} and {self.other} look like one person",
            "misfiled": f"{self.sample} is filed under {self.subject} but looks like {self.other}",
            "mixed": f"{self.sample} shows someone else than the other samples of {self.subject}",
        }
        return f"{what[self.finding]} ({self.modality}, score {self.score:.1f})"


@dataclass
class Enrolment:
    """What ``enroll`` did, or for a dry run would try to do.

    Attributes:
        reading: How the folder was read, in words.
        matchers: The matchers of each trait.
        added: How many samples each person gained.
        unchanged: How many samples were enrolled already.
        skipped: The files that were left out.
        objections: By their names, the kind of cause for those of them that are usable, but failed a check.
        duplicates: New people or samples that look like someone else in the gallery. They are enrolled.
        created: Those of ``added`` who were not in the gallery before. The others were added to.
        unconfirmed: Those who were added to, though nothing new matches their earlier samples: it may be
            another trait or finger, or else a namesake.
        mixed: Those whose new samples do not all match each other: hard samples, or else two people's.
        removed: The source names of each person's samples that ``replace`` erased.
        new_traits: For each trait, those who gained it beside others. Their claims now need it too.
        updated: Those enrolled before whose attributes a manifest or a merge changed.
        advice: Of a better matcher that is at hand.
        namesakes: A line for each new name that differs from another only by case.
        warnings, liveness: As in a ``Result``.
        people: With ``by_person``, a report for each name. What concerns one person is then in theirs alone.
    """

    reading: str = ""
    matchers: dict[str, list[str]] = field(default_factory=dict)
    added: dict[str, int] = field(default_factory=dict)
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    objections: dict[str, str] = field(default_factory=dict)
    duplicates: list[Duplicate] = field(default_factory=list)
    created: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    mixed: list[str] = field(default_factory=list)
    removed: dict[str, list[str]] = field(default_factory=dict)
    new_traits: dict[str, list[str]] = field(default_factory=dict)
    updated: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    namesakes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    liveness: list[Liveness] = field(default_factory=list)
    people: dict[str, "Enrolment"] = field(default_factory=dict)

    def of(self, subject: str) -> "Enrolment":
        """The report that tells of a person: their own if they have one, or else this one."""
        return self.people.get(subject, self)
