"""What a token without ``admin`` is told: match or no match, whom a search found, and a capture's faults.

All else would help an impostor. A score or a quality shows the way to a better forgery, and an unknown name
or a missing trait shows who is enrolled, and by what.
"""

import asyncio
import time
from collections.abc import Awaitable, Iterable
from dataclasses import asdict, replace
from typing import Any

from multibio.datasets import InputError
from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.liveness import LiveCheck, Liveness
from multibio.pipeline.engine import liveness
from multibio.pipeline.engine.extraction import Probe, extract_probes
from multibio.pipeline.results import Identification, Result
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.options import ClaimOptions
from multibio.pipeline.store.errors import GalleryError

# A failed claim reads its samples twice if the name is enrolled, and else once. Its answer is held for longer
# than either takes: so many readings, and a time for the comparison.
_HELD_READINGS = 3
_HELD_SECONDS = 0.25


def bare(result: Result) -> dict[str, Any]:
    told: dict[str, Any] = {"decision": result.decision, "reason": ""}
    if result.decision == "error" or result.code in liveness.CODES:
        told |= {"reason": result.reason, "code": result.code}
    if result.liveness:
        told["liveness"] = [*map(asdict, without_scores(result.liveness))]
    if isinstance(result, Identification):
        places = ("probe", "subject", "box", "times", "channel")
        told |= {name: value for name, value in result.to_dict().items() if name in places}
    return told


def without_scores(findings: Iterable[Liveness]) -> list[Liveness]:
    return [Liveness(one.file, one.decision, one.reason) for one in findings]


async def quietly(search: Awaitable[list[Identification]]) -> list[Identification]:
    """A search in which nobody has the traits or the attributes is like any other that finds nobody."""
    try:
        return await search
    except InputError as error:
        if error.code not in ("trait-not-enrolled", "nobody-fits"):
            raise
        return [Identification(probe="upload", decision="no-match")]


def redacted_search(found: Identification) -> Identification:
    """An error stays one only if it is about unusable captures, since others depend on who is enrolled."""
    if found.decision == "error" and found.code != "unusable-sample":
        return replace(found, decision="no-match")
    return found


async def redacted_claim(backend: Backend, form: Form[ClaimOptions]) -> tuple[Result, Result]:
    """What was really decided, and what to say. But for a match, that depends on the samples alone."""
    start = time.monotonic()
    decided = await backend.read(lambda: _decide(backend, form))
    if decided:
        return decided, decided
    probe, seconds = await backend.read(lambda: _read(backend, form))
    await asyncio.sleep(start + _HELD_READINGS * seconds + _HELD_SECONDS - time.monotonic())
    told = Result(decision="no-match")
    if probe.modalities != set(form.traits) or any(one.decision == "error" for one in probe.liveness):
        reason = "capture again: " + "; ".join(map(str, probe.skipped))
        told = Result(decision="error", reason=reason, code="unusable-sample", skipped=probe.skipped)
    return decided, liveness.overruled(told, probe.liveness)


def _decide(backend: Backend, form: Form[ClaimOptions]) -> Result:
    try:
        return backend.verify_claim(form) if backend.gallery.exists() else Result(decision="error")
    except (GalleryError, ModelUnavailable):
        raise
    except InputError:
        return Result(decision="error")


def _read(backend: Backend, form: Form[ClaimOptions]) -> tuple[Probe, float]:
    """All the samples, whatever the claimed person enrolled, and how many seconds they take to read."""
    start = time.monotonic()
    [probe] = extract_probes(
        [("probe", form.samples)], backend.matchers(form.traits), live=LiveCheck.of(form.live)
    )
    return probe, time.monotonic() - start
