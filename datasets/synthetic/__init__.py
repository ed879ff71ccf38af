"""Synthetic people, for the demo, the tests and the pictures in the docs.

There is a module for each modality, named after it. Each has ``SUFFIX``, the extension of its files, and
``samples(person, count)``, which gives the contents of that many varied files. ``person`` is the seed:
the same number always gives the same person, and the first files do not depend on ``count``.
"""

from importlib import import_module
from types import ModuleType


def synthetic_trait(modality: str) -> ModuleType:
    return import_module(f"{__name__}.{modality}")
