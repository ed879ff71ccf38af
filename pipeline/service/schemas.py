"""What the service sends back. The models describe it for OpenAPI; the contents are the library's."""

import json
import math
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from multibio.pipeline.results import Decision, TraitResult
from multibio.pipeline.service.access import Role


class Json(Response):
    """In ASCII, since a name that came from a file's need not be valid Unicode."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False).encode()


class Refusal(Exception):
    """Ends a request with a status and its cause. ``retry_after`` is in seconds."""

    def __init__(self, status: int, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.status, self.retry_after = status, retry_after

    def response(self) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        if self.retry_after is not None:
            headers["Retry-After"] = str(math.ceil(self.retry_after))
        return Json({"decision": "error", "reason": str(self)}, self.status, headers)


class Error(BaseModel):
    """Any answer but a 200. It reads as a decision, so that no client takes it for a match."""

    decision: Literal["error"]
    reason: str


class Health(BaseModel):
    status: Literal["starting", "ready"]


class GalleryState(BaseModel):
    path: str
    exists: bool = Field(description="False until the first enrolment creates it.")
    people: int
    matchers: dict[str, list[str]] = Field(description="Of each trait that is enrolled.")


class About(BaseModel):
    role: Role
    traits: list[str]
    max_upload: int = Field(description="In bytes.")
    gallery: GalleryState | None = Field(description="Null for the verify-only token.")


class Verification(BaseModel):
    """As `multibio verify --json` prints it. The verify-only token gets just `decision` and `reason`."""

    decision: Decision
    reason: str
    score: float | None = Field(None, description="-log10 of the false match rate at this similarity.")
    threshold: float | None = Field(None, description="The score that a match needs.")
    traits: dict[str, TraitResult] = {}
    next_trait: str | None = Field(None, description="What to capture next, if a serial claim is undecided.")


class Candidate(Verification):
    """An enrolled person, as compared with the probe. Only rank 1 can match."""

    rank: int
    subject: str


class Identification(Verification):
    """Its decision, score and traits are those of rank 1."""

    probe: str
    subject: str | None = Field(description="Null for a stranger.")
    box: list[int] | None = Field(description="Left, top, width and height of one face in a group photo.")
    times: list[list[float]] = Field([], description="When one speaker of a recording speaks, in seconds.")
    channel: int | None = Field(None, description="That speaker's channel, if the channels differ.")
    candidates: list[Candidate]


class Skipped(BaseModel):
    name: str
    cause: str


class Duplicate(BaseModel):
    """Two names that share a person. With `sample`, only that one shows `other`."""

    subject: str
    other: str
    modality: str
    score: float
    sample: str


class Enrolment(BaseModel):
    subject: str
    added: int = Field(description="How many samples.")
    unchanged: int = Field(description="How many were enrolled already.")
    created: bool = Field(description="Whether the person is new. If not, they were added to.")
    unconfirmed: bool = Field(description="Nothing new matches the person's earlier samples.")
    removed: list[str] = Field(description="The source names of the samples that `replace` erased.")
    namesakes: list[str] = Field(description="Warnings of names that differ only by case.")
    matchers: dict[str, list[str]]
    skipped: list[Skipped]
    duplicates: list[Duplicate] = Field(description="Warnings: the samples are enrolled all the same.")


class Person(BaseModel):
    subject: str
    id: str = Field(description="What the audit log calls this person.")
    samples: dict[str, int] = Field(description="How many of each trait.")


class Removal(BaseModel):
    removed: list[str]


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
