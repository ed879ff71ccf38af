"""Claims, pairs and searches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from multibio.pipeline.results import Identification, Result
from multibio.pipeline.service import redaction, schemas
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.options import ClaimOptions, Options, PairOptions, SearchOptions
from multibio.pipeline.service.routing import Call, Routes
from multibio.pipeline.service.schemas import Json, Refusal
from multibio.pipeline.verbs.choice import listed, required_traits

routes = Routes()


@routes.add("verify", schemas.Verification, ClaimOptions)
async def verify(call: Call, form: Form[ClaimOptions]) -> object:
    """Whether the samples are of the person enrolled as `claim`. Repeated failures give a 429."""
    backend, claim = call.backend, form.options.claim
    subject = claim if call.token.is_admin else await backend.spelling_of(claim, form.options.where)
    form = replace(form, options=form.options.model_copy(update={"claim": subject}))
    await call.note([subject])
    _require_traits(call.token.require, form.traits)
    # Every spelling shares one count, whether or not anyone has the name.
    key = call.token.name, claim.casefold()
    async with call.throttle.turn(key):
        if call.token.is_admin:
            decided = told = await backend.read(lambda: backend.verify_claim(form))
        else:
            decided, told = await redaction.redacted_claim(backend, form)
        # An error is a try too, unless no sample at all was usable.
        tried = told.decision == "error" and 0 < len(told.skipped) < len(form.samples)
        call.throttle.record(key, "no-match" if tried else told.decision)
    call.facts.update(_outcome(decided))
    respelt = {"subject": subject} if told and subject != claim else {}
    return Json(_described(call, told) | respelt, _status(told))


@routes.add("verify", schemas.Verification, PairOptions)
async def verify_pair(call: Call, form: Form[PairOptions]) -> object:
    """Whether the samples `a.TRAIT` and `b.TRAIT` show one person."""
    result = await call.backend.read(lambda: call.backend.verify_pair(form))
    call.facts.update(_outcome(result))
    return Json(_described(call, result), _status(result))


@routes.add("identify", schemas.Identification, SearchOptions)
async def identify(call: Call, form: Form[SearchOptions]) -> object:
    """Search the gallery for the one person whose samples these are."""
    form = _searchable(call, form)

    async def search() -> list[Identification]:
        return [replace(await call.backend.identify(form), probe="upload")]

    [found] = await (search() if call.token.is_admin else redaction.quietly(search()))
    await call.note([found.subject] if found.subject else [], **_outcome(found))
    told = _told(call, found)
    return Json(_described(call, told), _status(told))


@routes.add("identify", list[schemas.Identification], SearchOptions)
async def identify_faces(call: Call, form: Form[SearchOptions]) -> object:
    """Search for every face of each photo or clip. An unusable photo has one result, an error."""
    return await _identify_everyone(call, _searchable(call, form.narrowed("face")), all_faces=True)


@routes.add("identify", list[schemas.Identification], SearchOptions)
async def identify_speakers(call: Call, form: Form[SearchOptions]) -> object:
    """Search for every speaker of each recording. An unusable recording has one result, an error."""
    return await _identify_everyone(call, _searchable(call, form.narrowed("voice")), all_speakers=True)


@routes.add(None, schemas.Challenge, Options)
async def challenge(call: Call, _: Form[Options]) -> object:
    """Which ways the person is to turn their head. Send `challenge` with the clip: once, and in time."""
    return await call.challenges.issue(call.token)


async def _identify_everyone(call: Call, form: Form[SearchOptions], **crowd: bool) -> object:
    search = call.backend.read(lambda: call.backend.identify_everyone(form, crowd))
    found = await (search if call.token.is_admin else redaction.quietly(search))
    await call.note([one.subject for one in found if one.subject], probes=len(found))
    told = [_told(call, one) for one in found]
    if all(one.decision == "error" for one in told):
        raise Refusal(422, "; ".join(one.reason for one in told), code="unusable-sample")
    return [_described(call, one) for one in told]


def _searchable(call: Call, form: Form[SearchOptions]) -> Form[SearchOptions]:
    """A door must not ask less of a search than of a claim, so the operator's ``require`` holds for both."""
    require = form.options.require or ([] if call.token.is_admin else listed(call.backend.settings.require))
    _require_traits(require, form.traits)
    return replace(form, options=form.options.model_copy(update={"require": require}))


def _require_traits(require: Sequence[str], given: Sequence[str]) -> None:
    if absent := sorted(required_traits(require).difference(given)):
        raise Refusal(422, f"this request also needs: {', '.join(absent)}", code="missing-trait")


def _told(call: Call, found: Identification) -> Identification:
    return found if call.token.is_admin else redaction.redacted_search(found)


def _described(call: Call, result: Result) -> dict[str, Any]:
    return result.to_dict() if call.token.is_admin else redaction.bare(result)


def _outcome(result: Result) -> dict[str, object]:
    """What the audit log may hold of a result. A reason may name people and files."""
    findings = {"liveness": [one.decision for one in result.liveness]} if result.liveness else {}
    return {"decision": result.decision, "score": result.score, "threshold": result.threshold, **findings}


def _status(result: Result) -> int:
    return 422 if result.decision == "error" else 200
