"""Enrolling a person, and trying that first."""

from dataclasses import asdict
from typing import Any

from multibio.pipeline.results import Enrolment
from multibio.pipeline.service import schemas
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.newcomers import enroll_newcomer
from multibio.pipeline.service.options import EnrolOptions
from multibio.pipeline.service.routing import Call, Routes
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.service.throttle import alone_among_servers

_LONGEST_ENROLMENT = 60  # seconds for which a server that has died holds up others' newcomers

routes = Routes()


@routes.add("enroll", schemas.Enrolment, EnrolOptions)
async def enroll(call: Call, form: Form[EnrolOptions]) -> object:
    """Add a person, or samples to a person. It is a 422 if no sample could be used."""
    options = form.options
    await call.note([options.subject], replace=options.replace, force=options.force)
    if call.token.is_admin:
        report = await call.backend.enroll_in_turn(call.token, form)
    else:
        report = await call.backend.write(call.token, lambda: _enroll_alone(call, form))
    answer = _described(report, options.subject)
    await call.note([options.subject], added=answer["added"], unchanged=report.unchanged)
    if not answer["added"] and not report.unchanged:
        reason, skipped = "; ".join(map(str, report.skipped)), answer["skipped"]
        raise Refusal(422, reason, code="nothing-enrolled", skipped=skipped)
    return answer


@routes.add("enroll", schemas.Enrolment, EnrolOptions, rehearsal=True)
async def enroll_check(call: Call, form: Form[EnrolOptions]) -> object:
    """What `/enroll` would answer, with nothing saved. It is a 200 even if every sample would be refused."""
    await call.note([form.options.subject])
    report = await call.backend.read(lambda: _check(call, form))
    return _described(report, form.options.subject)


def _check(call: Call, form: Form[EnrolOptions]) -> Enrolment:
    if call.token.is_admin:
        return call.backend.enroll([form], check=True)
    return enroll_newcomer(call.backend, call.token, form, check=True)


def _enroll_alone(call: Call, form: Form[EnrolOptions]) -> Enrolment:
    """Two servers that checked one person at once would each find them new."""
    with alone_among_servers(call.backend.gallery, "newcomers", _LONGEST_ENROLMENT):
        return enroll_newcomer(call.backend, call.token, form, check=False)


def _described(report: Enrolment, subject: str) -> dict[str, Any]:
    return {
        "subject": subject,
        "added": report.added.get(subject, 0),
        "unchanged": report.unchanged,
        "created": subject in report.created,
        "unconfirmed": subject in report.unconfirmed,
        "mixed": subject in report.mixed,
        "removed": report.removed.get(subject, []),
        "new_traits": list(report.new_traits),
        "namesakes": report.namesakes,
        "matchers": report.matchers,
        "advice": [*report.advice, *report.warnings],
        "skipped": schemas.coded(report.skipped, report.objections),
        "duplicates": [asdict(one) for one in report.duplicates],
        **({"liveness": [*map(asdict, report.liveness)]} if report.liveness else {}),
    }
