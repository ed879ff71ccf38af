"""Matchers by name. Nothing heavy is imported until one is asked for.

A trait's subpackage lists its matchers in ``MATCHERS``, as ``name: "module:Class"``, and its defaults in
``DEFAULTS``, best first. Another package adds a matcher with an entry point in the group
``multibio.matchers``, named ``modality.name``.
"""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.matchers.contract import Matcher, ModelUnavailable, shared_instance


@cache
def _traits() -> dict[str, ModuleType]:
    folders = (found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]) if found.ispkg)
    modules = {name: import_module(f"multibio.matchers.{name}") for name in folders}
    return {name: module for name, module in modules.items() if hasattr(module, "MATCHERS")}


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """Where every matcher's class is, by modality and then by name."""
    found = {modality: dict(module.MATCHERS) for modality, module in _traits().items()}
    for point in entry_points(group="multibio.matchers"):
        modality, _, name = point.name.partition(".")
        found.setdefault(modality, {}).setdefault(name, point.value)
    return found


def register(matcher: type[Matcher]) -> None:
    """Add a matcher for this process alone, as an entry point does for every process."""
    catalogue().setdefault(matcher.modality, {}).setdefault(
        matcher.name, f"{matcher.__module__}:{matcher.__name__}"
    )


def known_modality(modality: str) -> str:
    """The modality itself, or an error with the choices if it has no matcher."""
    if modality not in catalogue():
        raise InputError(f"unknown modality {modality!r}; choose from {', '.join(catalogue())}")
    return modality


@cache
def get_matcher(modality: str, name: str) -> Matcher:
    """The shared instance of a matcher."""
    names = catalogue()[known_modality(modality)]
    if name not in names:
        raise InputError(f"{name!r} is not a {modality} matcher; choose from {', '.join(names)}")
    return shared_instance(pkgutil.resolve_name(names[name]))


@cache
def default_matcher(modality: str) -> Matcher:
    """The best matcher of a trait whose models can be had."""
    names = list(catalogue()[known_modality(modality)])
    *preferred, built_in = _traits()[modality].DEFAULTS if modality in _traits() else names[:1]
    for name in preferred:
        try:
            get_matcher(modality, name).load()
        except ModelUnavailable as error:
            log.warning("Using the built-in %s in place of %s: %s", built_in, name, error)
        else:
            return get_matcher(modality, name)
    return get_matcher(modality, built_in)


def stands_in(matcher: Matcher) -> bool:
    """Whether a matcher is the built-in substitute for a default that needs a model."""
    return matcher.modality in _traits() and matcher.name in _traits()[matcher.modality].DEFAULTS[1:]


def built_in_defaults() -> dict[str, str]:
    """The name of each trait's best matcher that needs no model."""
    return {modality: module.DEFAULTS[-1] for modality, module in _traits().items()}
