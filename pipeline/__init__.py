"""Enrol, verify and identify people. Names are imported on first use, so that the command line starts fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from multibio.datasets import InputError, Sample
    from multibio.datasets.frames import Frames
    from multibio.matchers.liveness import Camera, LiveCheck, Liveness
    from multibio.pipeline.evaluation import evaluate
    from multibio.pipeline.gallery import Gallery
    from multibio.pipeline.results import Candidate, Enrolment, Identification, Result
    from multibio.pipeline.store.errors import CommitInDoubt, GalleryError
    from multibio.pipeline.verbs.calibrate import calibrate
    from multibio.pipeline.verbs.compare import compare
    from multibio.pipeline.verbs.embed import embed
    from multibio.pipeline.verbs.export import export
    from multibio.pipeline.verbs.group import group
    from multibio.pipeline.verbs.inspect import inspect
    from multibio.pipeline.verbs.liveness import learn_camera, liveness
    from multibio.pipeline.verbs.prepare import prepare
    from multibio.pipeline.verbs.verify import verify

__all__ = [
    "Camera",
    "Candidate",
    "CommitInDoubt",
    "Enrolment",
    "Frames",
    "Gallery",
    "GalleryError",
    "Identification",
    "InputError",
    "LiveCheck",
    "Liveness",
    "Result",
    "Sample",
    "calibrate",
    "compare",
    "embed",
    "evaluate",
    "export",
    "group",
    "inspect",
    "learn_camera",
    "liveness",
    "prepare",
    "verify",
]

_HOMES = {
    "Camera": "matchers.liveness",
    "CommitInDoubt": "pipeline.store.errors",
    "Frames": "datasets.frames",
    "Gallery": "pipeline.gallery",
    "GalleryError": "pipeline.store.errors",
    "InputError": "datasets",
    "LiveCheck": "matchers.liveness",
    "Liveness": "matchers.liveness",
    "Sample": "datasets",
    "calibrate": "pipeline.verbs.calibrate",
    "compare": "pipeline.verbs.compare",
    "embed": "pipeline.verbs.embed",
    "evaluate": "pipeline.evaluation",
    "export": "pipeline.verbs.export",
    "group": "pipeline.verbs.group",
    "inspect": "pipeline.verbs.inspect",
    "learn_camera": "pipeline.verbs.liveness",
    "liveness": "pipeline.verbs.liveness",
    "prepare": "pipeline.verbs.prepare",
    "verify": "pipeline.verbs.verify",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"multibio.{_HOMES.get(name, 'pipeline.results')}"), name)
