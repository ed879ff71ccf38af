"""What the service sends back. The models describe it for OpenAPI; the contents are the library's."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from multibio.matchers.liveness import Direction, Liveness
from multibio.pipeline.results import Decision, TraitResult
from multibio.pipeline.verbs.show import SampleInfo
from multibio.pipeline.verbs.tokens import Token

Role = Literal["full", "verify", "limited"]

_CODES = {
    400: "bad-request",
    401: "bad-token",
    403: "not-allowed",
    404: "not-found",
    405: "bad-request",
    408: "too-slow",
    413: "too-large",
    415: "bad-request",
    429: "locked-out",
    500: "failed",
    503: "out-of-service",
}


class Json(Response):
    """In ASCII, since a name that came from a file's need not be valid Unicode. It takes dataclasses too."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, default=vars).encode()


class Refusal(Exception):
    """Ends a request with a status and its cause.

    Args:
        retry_after: In seconds.
        code: The kind of cause, where the status does not say it.
        details: More fields of an ``Error``.
    """

    def __init__(
        self, status: int, reason: str, retry_after: float | None = None, *, code: str = "", **details: object
    ) -> None:
        super().__init__(reason)
        self.status, self.retry_after = status, retry_after
        self._details = {"code": code or _CODES.get(status, "bad-input"), **details}

    def response(self) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        if self.retry_after is not None:
            headers["Retry-After"] = str(math.ceil(self.retry_after))
        return Json({"decision": "error", "reason": str(self), **self._details}, self.status, headers)


def attachment(name: str) -> dict[str, str]:
    """The header of a download."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def coded(skipped: Iterable[tuple[str, str]], objections: Mapping[str, str]) -> list[dict[str, str]]:
    """An enrolment's files that were left out, each as a ``Refused``."""
    return [
        {"name": name, "cause": cause, "code": objections.get(name, "unusable-sample")}
        for name, cause in skipped
    ]


class Skipped(BaseModel):
    name: str
    cause: str


class Refused(Skipped):
    code: str


class Error(BaseModel):
    """Any answer but a 200. It reads as a decision, so that no client takes it for a match."""

    decision: Literal["error"]
    reason: str
    code: str = Field(description="The kind of cause. The reason's words may change; this stays.")
    field: str | None = Field(None, description="The form's field that is at fault.")
    skipped: list[Refused] = Field([], description="The samples that an enrolment refused.")


class Health(BaseModel):
    status: Literal["starting", "ready", "unavailable"]


class GalleryState(BaseModel):
    path: str
    exists: bool = Field(description="False until the first enrolment creates it.")
    people: int
    matchers: dict[str, list[str]] = Field(description="Of each trait that is enrolled.")


class About(BaseModel):
    role: Role = Field(description="`full` with the right `admin`, and `verify` with that right alone.")
    token: Token
    require: list[str] = Field(description="The traits that its claims need; empty if that is not fixed.")
    traits: list[str]
    max_upload: int = Field(description="In bytes.")
    gallery: GalleryState | None = Field(description="Null without `admin`.")


class Verification(BaseModel):
    """As `multibio verify --json` prints it. A token without `admin` gets just `decision` and `reason`."""

    decision: Decision
    reason: str
    code: str = Field("", description="The kind of reason, unless it is a match.")
    subject: str | None = Field(None, description="As enrolled, if a claim in another case matched.")
    attributes: dict[str, str] = {}
    soft: float | None = Field(None, description="What soft traits added to the score.")
    score: float | None = Field(None, description="-log10 of the false match rate at this similarity.")
    threshold: float | None = Field(None, description="The score that a match needs.")
    traits: dict[str, TraitResult] = {}
    next_trait: str | None = Field(None, description="What to capture next, if a serial claim is undecided.")
    liveness: list[Liveness] = Field([], description="The finding on each face, if that was checked.")


class Challenge(BaseModel):
    challenge: str = Field(description="To send with the clip.")
    turns: list[Direction] = Field(description="In order, each from the front to the person's own side.")
    seconds: float = Field(description="How long it holds.")


class Candidate(Verification):
    """An enrolled person, as compared with the probe. Only rank 1 can match."""

    rank: int
    subject: str


class Identification(Verification):
    """Its decision, score and traits are those of rank 1."""

    probe: str
    subject: str | None = Field(description="Null for a stranger.")
    box: list[int] | None = Field(description="Left, top, width and height of one face in a group photo.")
    times: list[list[float]] = Field(
        [], description="When one speaker speaks, or one face of a clip is seen, in seconds."
    )
    channel: int | None = Field(None, description="That speaker's channel, if the channels differ.")
    searched: int | None = Field(None, description="How many people.")
    fpir: float | None = Field(None, description="The share of strangers who score as high with any of them.")
    candidates: list[Candidate] = []


class Duplicate(BaseModel):
    """Two names that share a person. With `sample`, only that one shows `other`."""

    subject: str
    other: str
    modality: str
    score: float
    sample: str


class Finding(Duplicate):
    finding: Literal["duplicate", "misfiled", "mixed"]


class Enrolment(BaseModel):
    subject: str
    added: int = Field(description="How many samples.")
    unchanged: int = Field(description="How many were enrolled already.")
    created: bool = Field(description="Whether the person is new. If not, they were added to.")
    unconfirmed: bool = Field(description="Nothing new matches the person's earlier samples.")
    mixed: bool = Field(description="The new samples do not all match each other.")
    removed: list[str] = Field(description="The source names of the samples that `replace` erased.")
    new_traits: list[str] = Field(description="Those gained beside others. Claims now need them too.")
    advice: list[str] = Field(description="Of a better matcher.")
    namesakes: list[str] = Field(description="Warnings of names that differ only by case.")
    matchers: dict[str, list[str]]
    skipped: list[Refused]
    duplicates: list[Duplicate] = Field(description="Warnings: the samples are enrolled all the same.")
    liveness: list[Liveness] = Field([], description="The finding on each new face, if that was checked.")


class Person(BaseModel):
    subject: str
    id: str = Field(description="What the audit log calls this person.")
    attributes: dict[str, str]
    samples: list[SampleInfo]


class Removal(BaseModel):
    removed: list[str] = Field(description="The people who were erased whole.")
    samples: int | None = Field(None, description="How many were erased, if only some were chosen.")


class Restoration(BaseModel):
    back: list[str] = Field(description="Those erased since, or whose attributes had changed.")


class Upgrade(BaseModel):
    matchers: dict[str, list[str]] = Field(description="The new ones; empty if there is nothing to upgrade.")
    extracted: int = Field(description="How many samples this request did.")
    missing: dict[str, list[Skipped]] = Field(description="Each person's samples that are not done.")
    switched: bool
    suspended: list[str]


class NewToken(BaseModel):
    name: str
    token: str = Field(description="The secret.")


class Revocation(BaseModel):
    revoked: str


class Picture(BaseModel):
    title: str
    png: str = Field(description="In Base64.")
    span: int = Field(description="How many columns of a page it should take.")


class Inspection(BaseModel):
    """What one matcher makes of one sample."""

    name: str
    modality: str
    matcher: str
    quality: float | None = Field(description="From 0 to 1; under 0.5 is poor. Null if it is unusable.")
    advice: str = Field(description="How to improve a poor sample, or why it is unusable.")
    pictures: list[Picture]
