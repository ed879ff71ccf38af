"""Which matchers serve a call: those that the caller named, a gallery's own, or the defaults."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Protocol

from multibio.datasets import InputError
from multibio.datasets.traits import clean_modality
from multibio.fusion.catalogue import DEFAULT_METHOD, check_names
from multibio.fusion.errors import FusionError
from multibio.matchers import Matcher, catalogue, default_matcher, load_matcher
from multibio.matchers.own import is_model_file
from multibio.matchers.own.matcher import OwnMatcher, own_matcher
from multibio.matchers.registry import (
    at_hand,
    enrolled_matcher,
    fallback_warning,
    known_modality,
    preferred_to,
    recorded,
)
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.records.database import Database
from multibio.pipeline.search.index import Index
from multibio.pipeline.store.address import Address, Place

Name = str | os.PathLike[str] | Matcher
Names = Name | Sequence[Name] | None
"""Matchers' names, or the ONNX or TOML files of users' models.

A name that several traits have serves them all, unless it is written ``ear.dtcwt``.
"""

Enrolled = Mapping[str, Collection[str]]
"""The names of a gallery's matchers, by trait."""

ANY = "any"  # in place of required traits: whichever are given


class OpenGallery(Protocol):
    """A ``Gallery``, as the verbs that borrow its matchers see it."""

    index: Index


def index_of(gallery: OpenGallery | Place | None) -> Index | None:
    """The index of a gallery that is open already, or that of a path or an address."""
    if isinstance(gallery, str | os.PathLike | Address):
        return Index(Database(gallery))
    return None if gallery is None else gallery.index


def listed(names: Names) -> list[str]:
    """One name, several, or several with commas between, as a list."""
    return [one.name if isinstance(one, Matcher) else str(one) for one in _separated(names)]


def required_traits(require: Names) -> set[str]:
    """The traits that ``require`` names; none for ``any``."""
    return {known_modality(clean_modality(name)) for name in listed(require) if name != ANY}


def choose_matchers(
    modalities: Iterable[str], names: Names, enrolled: Mapping[str, Collection[str]] = {}
) -> list[Matcher]:
    """The matchers of these traits, ready to run. A trait that is ``enrolled`` keeps its own."""
    matchers = []
    for modality, named in named_matchers(modalities, names, enrolled).items():
        kept, by_name = enrolled.get(modality, ()), {matcher.name: matcher for matcher in named}
        if kept and not by_name.keys() <= set(kept):
            raise InputError(
                f"the gallery's {modality} is enrolled with {' and '.join(kept)}; "
                f"to use {' and '.join(by_name)}, run `multibio gallery upgrade`"
            )
        chosen = [by_name.get(name) or enrolled_matcher(modality, name) for name in kept]
        matchers += chosen or named or [default_matcher(modality)]
    for matcher in matchers:
        matcher.load()
    return matchers


def named_matchers(
    modalities: Iterable[str], names: Names, enrolled: Mapping[str, Collection[str]] = {}
) -> dict[str, list[Matcher]]:
    """Of each of these traits, the matchers that are named. A name that suits none of them is an error.

    A user's model that is ``enrolled`` keeps the gallery's name for it, whatever its file is called now.
    """
    named: dict[str, dict[str, Matcher]] = {modality: {} for modality in modalities}
    for name in _separated(names):
        meanings = _meanings(name, enrolled)
        if named.keys().isdisjoint(meanings):
            raise InputError(
                f"{listed(name)[0]} is a matcher for {next(iter(meanings))}, and there is no such sample"
            )
        for modality in named.keys() & meanings:
            matcher = _as_enrolled(meanings[modality](), enrolled.get(modality, ()))
            named[modality][matcher.name] = matcher
    return {modality: list(own.values()) for modality, own in named.items()}


def upgrade_advice(enrolled: Enrolled) -> list[str]:
    """A line for each trait that has a stand-in, though the default's models are at hand."""
    return [
        f"{better} is at hand and makes fewer errors on {modality} than {' and '.join(names)}; "
        "`multibio gallery upgrade` moves to it"
        for modality, names in enrolled.items()
        if (better := preferred_to(modality, names)) and at_hand(modality, better)
    ]


def pair_scorers(modalities: Collection[str], names: Names, index: Index | None) -> list[Scorer]:
    """The scorers for comparing samples with each other, as a gallery fitted them or else as they ship."""
    names = with_files_read(names)
    if index:
        if absent := set(modalities).difference(index.matchers()):
            raise InputError(
                f"nobody in the gallery is enrolled by {' or '.join(sorted(absent))}",
                code="trait-not-enrolled",
            )
        return named_scorers(index.scorers(modalities), names)
    scorers = [Scorer.unfitted(matcher) for matcher in choose_matchers(modalities, names)]
    for scorer in scorers:
        if scorer.matcher.needs_training:
            raise InputError(f"{scorer.matcher.name} needs training: give a gallery enrolled with it")
        scorer.require_calibrated()
    return scorers


def named_scorers(scorers: Sequence[Scorer], names: Names) -> list[Scorer]:
    """Of a gallery's scorers, those that are named, and all of a trait for which none is, ready to run."""
    enrolled: dict[str, list[str]] = {}
    for scorer in scorers:
        enrolled.setdefault(scorer.matcher.modality, []).append(scorer.matcher.name)
    choose_matchers(enrolled, names, enrolled)
    named = named_matchers(enrolled, names, enrolled)
    meant = {modality: [one.name for one in own] or enrolled[modality] for modality, own in named.items()}
    chosen = [scorer for scorer in scorers if scorer.matcher.name in meant[scorer.matcher.modality]]
    for scorer in chosen:
        scorer.require_calibrated()
    return chosen


def fallback_warnings(modalities: Iterable[str], names: Names, enrolled: Enrolled) -> list[str]:
    """A warning for each trait for which ``choose_matchers`` fell back on a stand-in."""
    chosen = {*enrolled, *(modality for name in _separated(names) for modality in _meanings(name, enrolled))}
    return [warning for trait in modalities if trait not in chosen and (warning := fallback_warning(trait))]


def with_files_read(names: Names) -> list[Name]:
    """The names with matchers in place of files. A gallery then finds its moved model where it was named."""
    return [
        name if isinstance(name, Matcher) or not is_model_file(name) else load_matcher(name)
        for name in _separated(names)
    ]


def _separated(names: Names) -> list[Name]:
    """Text is split at its commas, unless it is the path of a model."""
    given = [names] if isinstance(names, str | os.PathLike | Matcher) else names or []
    found: list[Name] = []
    for one in given:
        if not isinstance(one, str) or (is_model_file(one) and os.path.isfile(one)):  # noqa: PTH113
            found.append(one)
        else:
            found += filter(None, map(str.strip, one.split(",")))
    return found


def _meanings(name: Name, enrolled: Enrolled) -> dict[str, Callable[[], Matcher]]:
    """How to get each matcher that a user's word could mean, by modality. No other trait's code is imported."""
    if not isinstance(name, str) or is_model_file(name):
        matcher = name if isinstance(name, Matcher) else load_matcher(name)
        return {matcher.modality: lambda: matcher}
    known = [
        (modality, own) for names in (catalogue(), enrolled) for modality in names for own in names[modality]
    ]
    if found := [(modality, own) for modality, own in known if name in (own, f"{modality}.{own}")]:
        return {modality: partial(enrolled_matcher, modality, own) for modality, own in found}
    choices = ", ".join(dict.fromkeys(own for _, own in known))
    raise InputError(f"unknown matcher {name!r}; choose from {choices}, or give an .onnx or .toml file")


def _as_enrolled(matcher: Matcher, kept: Collection[str]) -> Matcher:
    if isinstance(matcher, OwnMatcher):
        for other in (recorded(matcher.modality, name) for name in kept):
            if isinstance(other, OwnMatcher) and other.model.same_as(matcher.model):
                return own_matcher(other.model.updated(matcher.model))
    return matcher


def choose_fusion(method: str | None, normalize: str | None) -> tuple[str, str | None] | None:
    """A gallery's new fusion method and normalisation, checked; None to keep what it has."""
    if normalize and method in (None, DEFAULT_METHOD):
        raise InputError(f"a normalisation needs a fusion method other than {DEFAULT_METHOD}")
    if method is None:
        return None
    try:
        check_names(method, normalize)
    except FusionError as error:
        raise InputError(str(error)) from None
    return method, normalize
