"""The liveness stage: a finding on each face that is matched, and what the findings do to a decision."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from multibio.datasets import Sample, SampleError
from multibio.matchers import Matcher, Template
from multibio.matchers.liveness import CHECKED_TRAIT, LiveCheck, Liveness
from multibio.pipeline.results import Result

# By a finding's decision, from the worst: the code of a result that it stops, and how the reason starts.
_REFUSALS = {
    "attack": ("suspected-attack", "suspected attack"),
    "unsure": ("liveness-unsure", "unsure that the face is live"),
    "error": ("unusable-sample", "capture again"),
}
CODES = (_REFUSALS["attack"][0], _REFUSALS["unsure"][0])
"""Those of a no-match that liveness gave."""


def prepared(check: LiveCheck | None, matchers: Iterable[Matcher]) -> LiveCheck | None:
    """A check with its models loaded, or ``ModelUnavailable``. It is None if no face will be matched."""
    if not check or all(matcher.modality != CHECKED_TRAIT for matcher in matchers):
        return None
    from multibio.matchers.face.liveness.minifasnet import load

    load()
    return check


def examine(
    check: LiveCheck | None, sample: Sample, templates: Sequence[Template], cause: str
) -> Liveness | None:
    """The finding on a sample, if one is asked for. ``cause`` says why it gave no ``templates``.

    Several matchers may each have found another face, and the worst of those counts.
    """
    if not check or sample.modality != CHECKED_TRAIT:
        return None
    from multibio.matchers.face.liveness.check import judge

    try:
        findings = [judge(sample, template.place, check) for template in templates]
    except SampleError as error:
        findings, cause = [], str(error)
    return min(findings, key=_rank, default=Liveness(sample.name, "error", cause))


def refusal(finding: Liveness) -> tuple[str, str]:
    """The code and the first words of the reason for a finding that does not pass."""
    return _REFUSALS[finding.decision]


def overruled(result: Result, findings: Sequence[Liveness]) -> Result:
    """A result with its findings. It stays a match only if every face is live, whatever else was given."""
    if not findings:
        return result
    result, worst = replace(result, liveness=findings), min(findings, key=_rank)
    if worst or (worst.decision == "error" and not result):
        return result
    code, words = refusal(worst)
    causes = "; ".join(f"{one.file}: {one.reason}" for one in findings if one.decision == worst.decision)
    refused = replace(result, decision="no-match", reason=f"{words}: {causes}", code=code)
    return replace(refused, decision="error", score=None) if worst.decision == "error" else refused


def _rank(finding: Liveness) -> int:
    return [*_REFUSALS, "live"].index(finding.decision)
