"""The API. Names travel only in bodies, which no proxy or server logs. The docstrings go into OpenAPI."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from fastapi import APIRouter, Request, Response

from multibio.pipeline.inputs import Reader
from multibio.pipeline.results import Result
from multibio.pipeline.service import schemas
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.forms import Form, Kind, describe_form, read_form
from multibio.pipeline.service.inspection import inspect_samples
from multibio.pipeline.service.options import (
    ClaimOptions,
    EnrolOptions,
    InspectOptions,
    Options,
    PairOptions,
    RemoveOptions,
    SearchOptions,
)
from multibio.pipeline.service.redaction import bare, redacted_claim
from multibio.pipeline.service.schemas import Json, Refusal
from multibio.pipeline.service.throttle import Throttle


class Routes:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._throttle = Throttle()
        self.router = APIRouter(responses={"4XX": {"model": schemas.Error}, 503: {"model": schemas.Error}})
        self._add(self.enroll, schemas.Enrolment, EnrolOptions)
        self._add(self.verify, schemas.Verification, ClaimOptions)
        self._add(self.verify_pair, schemas.Verification, PairOptions)
        self._add(self.identify, schemas.Identification, SearchOptions)
        self._add(self.identify_faces, list[schemas.Identification], SearchOptions)
        self._add(self.identify_speakers, list[schemas.Identification], SearchOptions)
        self._add(self.inspect, list[schemas.Inspection], InspectOptions)
        self._add(self.people, list[schemas.Person])
        self._add(self.remove, schemas.Removal, RemoveOptions)
        self._add(self.about, schemas.About)

    async def enroll(self, request: Request) -> Response:
        """Add a person, or samples to a person. It is a 422 if no sample could be used."""
        form = await self._read(request, EnrolOptions)
        report, subject = await self._backend.enroll(form), form.options.subject
        counts = {"added": report.added.get(subject, 0), "unchanged": report.unchanged}
        await self._note(request, [subject], **counts, replace=form.options.replace, force=form.options.force)
        if not any(counts.values()):
            raise Refusal(422, "; ".join(map(str, report.skipped)))
        return Json(
            {
                "subject": subject,
                **counts,
                "created": subject in report.created,
                "unconfirmed": subject in report.unconfirmed,
                "removed": report.removed.get(subject, []),
                "namesakes": report.namesakes,
                "matchers": report.matchers,
                "skipped": [one._asdict() for one in report.skipped],
                "duplicates": [asdict(one) for one in report.duplicates],
            }
        )

    async def verify(self, request: Request) -> Response:
        """Whether the samples are of the person enrolled as `claim`. Repeated failures give a 429."""
        form = await self._read(request, ClaimOptions)
        await self._note(request, [form.options.claim])
        key = request.state.role, hash(form.options.claim)
        async with self._throttle.turn(key):
            if request.state.role == "full":
                decided = told = await self._backend.read(lambda: self._backend.verify_claim(form))
            else:
                decided, told = await redacted_claim(self._backend, form)
            # An error is a try too, unless no sample at all was usable.
            tried = told.decision == "error" and 0 < len(told.skipped) < len(form.samples)
            self._throttle.record(key, "no-match" if tried else told.decision)
        return _verification(request, decided, told)

    async def verify_pair(self, request: Request) -> Response:
        """Whether the samples `a.TRAIT` and `b.TRAIT` show one person."""
        form = await self._read(request, PairOptions)
        result = await self._backend.read(lambda: self._backend.verify_pair(form))
        return _verification(request, result, result)

    async def identify(self, request: Request) -> Response:
        """Search the gallery for the one person whose samples these are."""
        found = await self._backend.identify(await self._read(request, SearchOptions))
        await self._note(request, [found.subject] if found.subject else [], **_outcome(found))
        return Json(replace(found, probe="upload").to_dict(), _status(found))

    async def identify_faces(self, request: Request) -> Response:
        """Search for every face of each photo. An unusable photo has one result, an error."""
        return await self._identify_everyone(request, all_faces=True)

    async def identify_speakers(self, request: Request) -> Response:
        """Search for every speaker of each recording. An unusable recording has one result, an error."""
        return await self._identify_everyone(request, all_speakers=True)

    async def _identify_everyone(self, request: Request, **crowd: bool) -> Response:
        form = await self._read(request, SearchOptions)
        found = await self._backend.read(lambda: self._backend.identify_everyone(form, crowd))
        await self._note(request, [one.subject for one in found if one.subject], probes=len(found))
        if all(one.decision == "error" for one in found):
            raise Refusal(422, "; ".join(one.reason for one in found))
        return Json([one.to_dict() for one in found])

    async def inspect(self, request: Request) -> Response:
        """Each sample's quality, advice on it, and pictures of the matcher's stages."""
        form, backend = await self._read(request, InspectOptions), self._backend
        samples = Reader(dpi=form.options.dpi, channel=form.options.channel).person(form.samples)
        found = await backend.read(
            lambda: inspect_samples(samples, backend.matchers(form.traits, form.options.matcher))
        )
        return Json([one.model_dump() for one in found])

    async def people(self) -> Response:
        """Everyone, in the order of their names."""
        people = (
            await self._backend.read(self._backend.gallery.people) if self._backend.gallery.exists() else {}
        )
        rows = zip(people.items(), await self._backend.ids(people), strict=True)
        return Json([{"subject": name, "id": id_, "samples": samples} for (name, samples), id_ in rows])

    async def remove(self, request: Request) -> Response:
        """Erase people. If any name is unknown, it is a 404 and nobody is removed."""
        subjects = list(dict.fromkeys((await self._read(request, RemoveOptions)).options.subject))
        await self._note(request, subjects)
        await self._backend.remove(subjects)
        return Json({"removed": subjects})

    async def about(self, request: Request) -> Response:
        """What this token may do, and what is served."""
        backend, role = self._backend, request.state.role
        gallery = await backend.read(self._gallery_state) if role == "full" else None
        about = schemas.About(
            role=role, traits=backend.traits, max_upload=backend.settings.max_upload, gallery=gallery
        )
        return Json(about.model_dump())

    def _gallery_state(self) -> schemas.GalleryState:
        gallery, exists = self._backend.gallery, self._backend.gallery.exists()
        people = len(gallery) if exists else 0
        return schemas.GalleryState(
            path=str(gallery.path), exists=exists, people=people, matchers=self._backend.enrolled()
        )

    def _add(self, handler: Callable[..., Any], answer: Any, form: type[Options] | None = None) -> None:
        self.router.add_api_route(
            "/" + handler.__name__.replace("_", "-"),
            handler,
            methods=["POST" if form else "GET"],
            operation_id=handler.__name__,
            response_model=answer,
            openapi_extra={"security": [{"token": []}]}
            | (describe_form(form, self._backend.traits) if form else {}),
        )

    async def _read(self, request: Request, kind: type[Kind]) -> Form[Kind]:
        form = await read_form(request, kind, self._backend.traits)
        if form.traits:
            request.state.audit["traits"] = form.traits
        return form

    async def _note(self, request: Request, subjects: list[str], **facts: object) -> None:
        request.state.audit.update(people=await self._backend.ids(subjects), **facts)


def _verification(request: Request, decided: Result, told: Result) -> Response:
    request.state.audit.update(_outcome(decided))
    return Json(told.to_dict() if request.state.role == "full" else bare(told), _status(told))


def _outcome(result: Result) -> dict[str, object]:
    """What the audit log may hold of a result. A reason may name people and files."""
    return {"decision": result.decision, "score": result.score, "threshold": result.threshold}


def _status(result: Result) -> int:
    return 422 if result.decision == "error" else 200
