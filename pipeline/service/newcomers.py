"""Enrolment by a token without ``admin``. It brings in new people, and can neither change nor name anyone else.

It adds nothing to an enrolled name, since a photo of someone would then be enough to put one's own finger beside
it. Nor does it enrol a known person anew, which would undo a suspension, or make them too close to tell apart.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from multibio.datasets.attributes import EXPIRES, clean_attributes, meets
from multibio.pipeline.results import Enrolment
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.options import EnrolOptions
from multibio.pipeline.service.redaction import without_scores
from multibio.pipeline.service.schemas import Refusal, coded
from multibio.pipeline.verbs.choice import required_traits
from multibio.pipeline.verbs.tokens import Token


def enroll_newcomer(backend: Backend, token: Token, form: Form[EnrolOptions], check: bool) -> Enrolment:
    """As ``Backend.enroll``, with a report that tells nothing of the gallery."""
    attributes = _attributes(token, clean_attributes(form.options.attribute))
    pairs = [f"{name}={value}" for name, value in attributes.items()]
    form = replace(form, options=form.options.model_copy(update={"attribute": pairs}))
    report = backend.enroll([form], check=check, new_only=True, only_if=partial(_admitted, token, form))
    # Another server may have enrolled one of the files since the check, and the cause would say for whom.
    skipped = [
        one._replace(cause="it is enrolled already")
        if report.objections.get(one.name) in ("file-taken", "misfiled")
        else one
        for one in report.skipped
    ]
    return Enrolment(
        added=report.added,
        created=report.created,
        skipped=skipped,
        objections=report.objections,
        liveness=without_scores(report.liveness),
    )


def _admitted(token: Token, form: Form[EnrolOptions], report: Enrolment) -> bool:
    """Whether a check found anything to enrol. It refuses someone who is known, or who lacks a trait."""
    if report.duplicates or "file-taken" in report.objections.values():
        raise Refusal(409, "this person seems to be enrolled already; ask an admin", code="already-enrolled")
    refused = {one.name for one in report.skipped}
    accepted = {sample.modality for sample in form.samples if sample.name not in refused}
    if absent := sorted(required_traits(token.require) - accepted):
        reason = f"this enrolment also needs a usable sample of: {', '.join(absent)}"
        raise Refusal(422, reason, code="missing-trait", skipped=coded(report.skipped, report.objections))
    return bool(report.added)


def _attributes(token: Token, given: Mapping[str, str]) -> Mapping[str, str]:
    """A token that admits only some people enrols only such people, and with nothing that opens other doors."""
    if not token.where:
        return given
    if barred := sorted(given.keys() - {*token.where, EXPIRES}):
        raise Refusal(403, f"this token cannot set the attribute {barred[0]}")
    attributes = {name: values[0] for name, values in token.where.items() if len(values) == 1} | dict(given)
    for name, values in token.where.items():
        if not meets(attributes, {name: set(values)}):
            raise Refusal(403, f"this token enrols only people whose {name} is {' or '.join(values)}")
    return attributes
