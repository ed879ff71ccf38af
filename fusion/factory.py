"""Fusion methods, made by name or from what they stored. scikit-learn is imported only then."""

import json
import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from multibio.fusion.catalogue import DEFAULT_METHOD, METHODS, check_names

if TYPE_CHECKING:
    from multibio.fusion.methods.base import Method


def make_method(name: str = DEFAULT_METHOD, normalize: str | None = None, **parameters: Any) -> "Method":
    """An unfitted fusion method. ``parameters`` are those of its class, such as ``distances``."""
    check_names(name, normalize)
    return pkgutil.resolve_name(f"multibio.fusion.methods.{METHODS[name].home}")(normalize, **parameters)


def load_method(arrays: Mapping[str, np.ndarray]) -> "Method":
    """The fitted method whose ``to_arrays`` gave these."""
    settings = json.loads(arrays["settings"].tobytes())
    return make_method(settings["method"], **settings["parameters"]).restore(arrays)
