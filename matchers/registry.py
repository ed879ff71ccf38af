"""Matchers by name. Nothing heavy is imported until one is asked for.

A trait's subpackage describes it in ``TRAIT``, and lists its matchers in ``MATCHERS``, as
``name: "module:Class"``, and its defaults in ``DEFAULTS``, best first. Another package adds a matcher with an
entry point in the group ``multibio.matchers``, named ``modality.name``.
"""

import os
import pkgutil
import warnings
from collections.abc import Collection
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from multibio.datasets import InputError
from multibio.datasets.notices import Notice, log
from multibio.datasets.traits import declare, trait_of
from multibio.matchers.contract import Matcher, ModelUnavailable, shared_instance

_recorded: dict[tuple[str, str], Matcher] = {}


class StandInWarning(Notice):
    """A default matcher's model cannot be had, so a built-in matcher with many more errors serves."""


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
    declare(trait_of(matcher.modality))
    catalogue().setdefault(matcher.modality, {}).setdefault(
        matcher.name, f"{matcher.__module__}:{matcher.__name__}"
    )


def known_modality(modality: str) -> str:
    """The modality itself, or an error with the choices if it has no matcher."""
    if modality not in catalogue():
        raise InputError(
            f"unknown modality {modality!r}; choose from {', '.join(catalogue())}, or install its plug-in"
        )
    return modality


@cache
def get_matcher(modality: str, name: str) -> Matcher:
    """The shared instance of a matcher."""
    names = catalogue()[known_modality(modality)]
    if name not in names:
        raise InputError(f"{name!r} is not a {modality} matcher; choose from {', '.join(names)}")
    return shared_instance(pkgutil.resolve_name(names[name]))


def enrolled_matcher(modality: str, name: str) -> Matcher:
    """The matcher that a gallery calls by a name: a user's model that it has recorded, or an installed one."""
    return recorded(modality, name) or get_matcher(modality, name)


def load_matcher(file: str | os.PathLike[str]) -> Matcher:
    """The matcher for a user's ONNX file, or for the TOML file that describes one."""
    from multibio.matchers.own.matcher import own_matcher
    from multibio.matchers.own.model import read_model

    return own_matcher(read_model(Path(file).expanduser()))


def introduce(matcher: Matcher) -> None:
    """Make a user's model known by its name, which stands for its checksum and description. None is listed."""
    _recorded[matcher.modality, matcher.name] = matcher


def recorded(modality: str, name: str) -> Matcher | None:
    """The user's model that was introduced under a name, if any."""
    return _recorded.get((modality, name))


def default_matcher(modality: str) -> Matcher:
    """The best matcher of a trait whose models can be had. Falling back on the built-in one warns."""
    matcher, warning = _default(modality)
    if warning:
        warnings.warn(warning, StandInWarning, stacklevel=2)
    return matcher


def fallback_warning(modality: str) -> str:
    """Why ``default_matcher`` gives the built-in stand-in; empty if it does not."""
    return _default(modality)[1]


@cache
def _default(modality: str) -> tuple[Matcher, str]:
    names = list(catalogue()[known_modality(modality)])
    *preferred, built_in = _traits()[modality].DEFAULTS if modality in _traits() else names[:1]
    warning = ""
    for name in preferred:
        try:
            get_matcher(modality, name).load()
        except ModelUnavailable as error:
            log.warning("%s", warning := f"Using the built-in {built_in} in place of {name}: {error}")
        else:
            return get_matcher(modality, name), ""
    return get_matcher(modality, built_in), warning


def stands_in(matcher: Matcher) -> bool:
    """Whether a matcher is the built-in substitute for a default that needs a model."""
    return matcher.modality in _traits() and matcher.name in _traits()[matcher.modality].DEFAULTS[1:]


def preferred_to(modality: str, names: Collection[str]) -> str | None:
    """The name of the trait's default, if these matchers are all lesser defaults, such as stand-ins."""
    best, *lesser = _traits()[modality].DEFAULTS if modality in _traits() else [None]
    return best if set(names) <= set(lesser) else None


def at_hand(modality: str, name: str) -> bool:
    """Whether a matcher's models are on this machine. It does not use the network."""
    from multibio.matchers.networks.models import list_models

    return {*get_matcher(modality, name).models} <= {one.model.name for one in list_models() if one.ready}


def exportable() -> list[str]:
    """The traits that have a standard format for templates."""
    return [modality for modality in catalogue() if trait_of(modality).standard]


def built_in_defaults() -> dict[str, str]:
    """The name of each trait's best matcher that needs no model."""
    return {modality: module.DEFAULTS[-1] for modality, module in _traits().items()}
