"""Compile everything ahead of time, for a container image or an install that its users cannot write to."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.notices import log
from multibio.datasets.synthetic import synthetic_trait
from multibio.matchers import Groups, Matcher, State, Templates, caches, catalogue, get_matcher
from multibio.matchers.indexed import IndexedMatcher
from multibio.matchers.networks.models import get_models
from multibio.matchers.registry import at_hand, built_in_defaults
from multibio.matchers.vectors import VectorMatcher

_PARTS = ("kernels", "models", "compiled-models")  # the folder may hold other things, which are left alone
_PEOPLE, _SAMPLES = 2, 2
_SIDE = 256  # pixels
_SCANS = 2  # of the same vectors: the first is direct, and the second reads their sketch


def prepare(*, models: bool = False) -> Path:
    """Compile the kernels of all traits for this processor, so that no later run waits or needs a home.

    They go into this Python environment, or into ``MULTIBIO_CACHE`` if that is set. It gives the folder.

    Args:
        models: Also put the pretrained models there. Those that are not on this machine are downloaded.
    """
    folder = caches.named_cache() or caches.installed_cache()
    try:
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}; prepare it as its owner, or name another folder "
            f"in {caches.VARIABLE}"
        ) from error
    if models:
        get_models(to=folder / "models")
    log.info("Compiling for this processor, which may take a minute.")
    # A kernel's folder is fixed when it is imported, so this takes a new process.
    environment = os.environ | {caches.VARIABLE: str(folder), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, "-P", "-m", __name__]
    run = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True)
    if run.returncode:
        cause = run.stderr.strip().rpartition("\n")[2] or f"the compiler ended with status {run.returncode}"
        raise InputError(f"{folder} could not be prepared: {cause}")
    parts = [part for name in _PARTS if (part := folder / name).exists()]
    _let_all_read([*made, *parts, *(path for part in parts for path in part.rglob("*"))])
    return folder


def _let_all_read(paths: Iterable[Path]) -> None:
    """Whatever the umask, as another user will run what was prepared."""
    for path in paths:
        path.chmod(path.stat().st_mode | (0o555 if path.is_dir() else 0o444))


def rehearse() -> None:
    """Put synthetic people through every matcher of the built-in traits whose models are at hand."""
    for modality in built_in_defaults():
        files = [synthetic_trait(modality).samples(person, _SAMPLES) for person in range(1, _PEOPLE + 1)]
        for name in catalogue()[modality]:
            if at_hand(modality, name):
                _rehearse(get_matcher(modality, name), [[Sample(f, modality) for f in own] for own in files])
    with suppress(SampleError):  # a clear print needs only a glance, but noise gets a close look
        noise = np.random.default_rng(0).integers(256, size=(_SIDE, _SIDE), dtype=np.uint8)
        get_matcher("fingerprint", "minutiae").extract(Sample(noise, "fingerprint"))


def _rehearse(matcher: Matcher, samples: Sequence[Sequence[Sample]]) -> None:
    people = Groups.of([*map(matcher.extract, own)] for own in samples)
    state = matcher.fit(people)
    references = matcher.reference(people, state)
    matcher.compare(people.rows, references, state)
    matcher.explain_pair(*samples[0])
    search_as_if_large(matcher, people.rows, references, state)


def search_as_if_large(matcher: Matcher, probes: Templates, references: Groups, state: State) -> None:
    """Load or compile the kernels that only a large gallery needs."""
    if isinstance(matcher, IndexedMatcher):
        everyone = np.ones(len(references), bool)
        matcher.index(references, state).nominate(matcher.query(probes, state), 1, everyone)
    elif isinstance(matcher, VectorMatcher):
        for _ in range(_SCANS):
            matcher.nearest(probes, [references], state, 1)


if __name__ == "__main__":
    rehearse()
