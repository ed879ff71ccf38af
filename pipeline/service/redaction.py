"""What the verify-only token is told: match or no match, and why a capture is unusable.

All else would help an impostor. A score or a quality shows the way to a better forgery, and an unknown name
or a missing trait shows who is enrolled, and by what.
"""

import asyncio
import time
from typing import Any

from multibio.datasets import InputError
from multibio.pipeline.engine.extraction import Probe, extract_probes
from multibio.pipeline.results import Result
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.options import ClaimOptions
from multibio.pipeline.store.errors import GalleryError

# A failed claim reads its samples twice if the name is enrolled, and else once. Its answer is held for longer
# than either takes: so many readings, and a time for the comparison.
_HELD_READINGS = 3
_HELD_SECONDS = 0.25


def bare(result: Result) -> dict[str, Any]:
    return {"decision": result.decision, "reason": result.reason if result.decision == "error" else ""}


async def redacted_claim(backend: Backend, form: Form[ClaimOptions]) -> tuple[Result, Result]:
    """What was really decided, and what to say. But for a match, that depends on the samples alone."""
    start = time.monotonic()
    decided = await backend.read(lambda: _decide(backend, form))
    if decided:
        return decided, decided
    probe, seconds = await backend.read(lambda: _read(backend, form))
    await asyncio.sleep(start + _HELD_READINGS * seconds + _HELD_SECONDS - time.monotonic())
    if probe.modalities == set(form.traits):
        return decided, Result(decision="no-match")
    reason = "capture again: " + "; ".join(map(str, probe.skipped))
    return decided, Result(decision="error", reason=reason, skipped=probe.skipped)


def _decide(backend: Backend, form: Form[ClaimOptions]) -> Result:
    try:
        return backend.verify_claim(form) if backend.gallery.exists() else Result(decision="error")
    except GalleryError:
        raise
    except InputError:
        return Result(decision="error")


def _read(backend: Backend, form: Form[ClaimOptions]) -> tuple[Probe, float]:
    """All the samples, whatever the claimed person enrolled, and how many seconds they take to read."""
    start = time.monotonic()
    [probe] = extract_probes([("probe", form.samples)], backend.matchers(form.traits))
    return probe, time.monotonic() - start
