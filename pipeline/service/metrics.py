"""Counts and times for Prometheus. Labels come from fixed lists, never from a request's contents."""

import math
from collections.abc import Mapping
from typing import Any

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from multibio.pipeline.gallery import Gallery
from multibio.pipeline.store.errors import GalleryError

MEDIA_TYPE = CONTENT_TYPE_LATEST


class Metrics:
    """One server's. ``in_hand`` counts the requests that are being served."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._registry = gallery, CollectorRegistry()
        own: dict[str, Any] = {"namespace": "multibio", "registry": self._registry}
        self._requests = Counter("requests", "Requests answered.", ["action", "status"], **own)
        self._seconds = Histogram(
            "request_seconds", "From a request's headers to its answer's.", ["action"], **own
        )
        self._decisions = Counter(
            "decisions", "Claims, pairs and searches decided.", ["action", "decision"], **own
        )
        self.in_hand = Gauge("requests_in_hand", "Requests that are being served.", **own)
        Gauge("people", "People enrolled; NaN if the gallery cannot be read.", **own).set_function(
            self._people
        )
        ProcessCollector(registry=self._registry)

    def count(self, facts: Mapping[str, Any], status: int, seconds: float) -> None:
        """Take in a request, from its line of the audit log."""
        action = facts["action"] or "other"
        self._requests.labels(action, status).inc()
        self._seconds.labels(action).observe(seconds)
        if "decision" in facts:
            # As the caller was told it: the real decision would show whether a claimed name is enrolled.
            told = "error" if status != 200 else "match" if facts["decision"] == "match" else "no-match"
            self._decisions.labels(action, told).inc()

    def render(self) -> bytes:
        """It reads the gallery, and so blocks."""
        return generate_latest(self._registry)

    def _people(self) -> float:
        try:
            return len(self._gallery) if self._gallery.exists() else 0
        except GalleryError:
            return math.nan
