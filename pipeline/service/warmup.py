"""Puts a synthetic person through every matcher, so that no request waits for a model or a compiler."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from multibio.datasets import Sample
from multibio.datasets.notices import log
from multibio.matchers import Matcher
from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.liveness import LiveCheck
from multibio.pipeline.engine import liveness
from multibio.pipeline.engine.extraction import extract_probes, probe_entries
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.inspection import inspect_samples

_SAMPLES = 2
_BATCHES = (1, 16)  # probes: a large gallery has one kernel for a few, and another for many


def warm_up(backend: Backend, trait: str) -> None:
    """It also reads the gallery's references of the trait into memory. Nothing is written."""
    drawer = f"multibio.datasets.synthetic.{trait}"
    if not trait.isidentifier() or not find_spec(drawer):  # a plug-in's trait has no synthetic people
        return
    samples = [Sample(one, trait) for one in import_module(drawer).samples(1, _SAMPLES)]
    matchers = backend.matchers([trait])
    _load_liveness(backend, matchers)
    [probe] = extract_probes([("probe", samples)], matchers)
    inspect_samples(samples[:1], matchers)
    entries = probe_entries([probe])
    scorers = [s for s in map(Scorer.unfitted, matchers) if s.key in entries and s.calibration.curves]
    for keep in (None, 1):
        score(scorers, entries, {s.key: s.references(entries[s.key]) for s in scorers}, keep)
    if trait in backend.enrolled():
        for count in _BATCHES:
            backend.gallery.identify(samples[:1] * count, top=1)


def _load_liveness(backend: Backend, matchers: Sequence[Matcher]) -> None:
    """Only if a token demands it. The others can be served without its models."""
    if backend.gallery.exists() and any(token.live for token in backend.gallery.tokens()):
        try:
            liveness.prepared(LiveCheck(), matchers)
        except ModelUnavailable as error:
            log.warning("Tokens that demand live faces will get a 503 for each: %s", error)
