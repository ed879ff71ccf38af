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
from multibio.pipeline.engine.scorer import Scorer, references_of
from multibio.pipeline.engine.scoring import score
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.inspection import inspect_samples
from multibio.pipeline.verbs.prepare import search_as_if_large

_SAMPLES = 2
_SEARCHES = 2  # the second makes the sketches of a large gallery's vectors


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
    references = references_of(scorers, entries)
    score(scorers, entries, references)
    for one in scorers:
        search_as_if_large(one.matcher, entries[one.key].templates, references[one.key].groups, one.state)
    if trait in backend.enrolled():
        for _ in range(_SEARCHES):
            backend.gallery.identify(samples[:1], top=1)


def _load_liveness(backend: Backend, matchers: Sequence[Matcher]) -> None:
    """Only if a token demands it. The others can be served without its models."""
    if backend.gallery.exists() and any(token.live for token in backend.gallery.tokens()):
        try:
            liveness.prepared(LiveCheck(), matchers)
        except ModelUnavailable as error:
            log.warning("Tokens that demand live faces will get a 503 for each: %s", error)
