"""Enrol, verify and identify people. Names are imported on first use, so that the command line starts fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from multibio.datasets import InputError, Sample
    from multibio.pipeline.comparison import compare
    from multibio.pipeline.evaluation import evaluate
    from multibio.pipeline.exchange import export
    from multibio.pipeline.gallery import Gallery
    from multibio.pipeline.pictures import inspect
    from multibio.pipeline.results import Candidate, Enrolment, Identification, Result
    from multibio.pipeline.store.errors import GalleryError
    from multibio.pipeline.verification import verify

__all__ = [
    "Candidate",
    "Enrolment",
    "Gallery",
    "GalleryError",
    "Identification",
    "InputError",
    "Result",
    "Sample",
    "compare",
    "evaluate",
    "export",
    "inspect",
    "verify",
]

_HOMES = {
    "Gallery": "pipeline.gallery",
    "GalleryError": "pipeline.store.errors",
    "InputError": "datasets",
    "Sample": "datasets",
    "compare": "pipeline.comparison",
    "evaluate": "pipeline.evaluation",
    "export": "pipeline.exchange",
    "inspect": "pipeline.pictures",
    "verify": "pipeline.verification",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"multibio.{_HOMES.get(name, 'pipeline.results')}"), name)
