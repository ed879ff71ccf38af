"""Which matchers serve a call: those that the caller named, a gallery's own, or the defaults."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Protocol

from multibio.datasets import InputError
from multibio.datasets.traits import clean_modality
from multibio.fusion.catalogue import DEFAULT_METHOD, check_names
from multibio.fusion.errors import FusionError
from multibio.matchers import Matcher, catalogue, default_matcher, get_matcher
from multibio.matchers.registry import at_hand, fallback_warning, known_modality, preferred_to
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.records.database import Database
from multibio.pipeline.search.index import Index
from multibio.pipeline.store.address import Address, Place

Names = str | Sequence[str] | None
"""Matchers' names. One that several traits have serves them all, unless it is written ``ear.dtcwt``."""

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
    given = [names] if isinstance(names, str) else names or []
    return [name.strip() for text in given for name in text.split(",") if name.strip()]


def required_traits(require: Names) -> set[str]:
    """The traits that ``require`` names; none for ``any``."""
    return {known_modality(clean_modality(name)) for name in listed(require) if name != ANY}


def choose_matchers(
    modalities: Iterable[str], names: Names, enrolled: Mapping[str, Collection[str]] = {}
) -> list[Matcher]:
    """The matchers of these traits, ready to run. A trait that is ``enrolled`` keeps its own."""
    matchers = []
    for modality, own_names in named_matchers(modalities, names).items():
        kept = enrolled.get(modality, ())
        if kept and not set(own_names) <= set(kept):
            raise InputError(
                f"the gallery's {modality} is enrolled with {' and '.join(kept)}; "
                f"to use {' and '.join(own_names)}, run `multibio gallery upgrade`"
            )
        matchers += [get_matcher(modality, name) for name in kept or own_names] or [default_matcher(modality)]
    for matcher in matchers:
        matcher.load()
    return matchers


def named_matchers(modalities: Iterable[str], names: Names) -> dict[str, list[str]]:
    """Of each of these traits, the matchers that are named. A name that suits none of them is an error."""
    named: dict[str, list[str]] = {modality: [] for modality in modalities}
    for name in dict.fromkeys(listed(names)):
        fitting = [(modality, own) for modality, own in _meanings(name) if modality in named]
        if not fitting:
            raise InputError(f"{name} is a matcher for {_meanings(name)[0][0]}, and there is no such sample")
        for modality, own in fitting:
            named[modality].append(own)
    return named


def upgrade_advice(enrolled: Mapping[str, Collection[str]]) -> list[str]:
    """A line for each trait that has a stand-in, though the default's models are at hand."""
    return [
        f"{better} is at hand and makes fewer errors on {modality} than {' and '.join(names)}; "
        "`multibio gallery upgrade` moves to it"
        for modality, names in enrolled.items()
        if (better := preferred_to(modality, names)) and at_hand(modality, better)
    ]


def pair_scorers(modalities: Collection[str], names: Names, index: Index | None) -> list[Scorer]:
    """The scorers for comparing samples with each other, as a gallery fitted them or else as they ship."""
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
    meant = _all_meanings(names)
    chosen = [
        scorer
        for scorer in scorers
        if scorer.matcher.modality not in dict(meant)
        or (scorer.matcher.modality, scorer.matcher.name) in meant
    ]
    for scorer in chosen:
        scorer.require_calibrated()
    return chosen


def fallback_warnings(modalities: Iterable[str], names: Names, enrolled: Collection[str]) -> list[str]:
    """A warning for each trait for which ``choose_matchers`` fell back on a stand-in."""
    chosen = {*enrolled, *dict(_all_meanings(names))}
    return [warning for trait in modalities if trait not in chosen and (warning := fallback_warning(trait))]


def _all_meanings(names: Names) -> set[tuple[str, str]]:
    return {meaning for name in listed(names) for meaning in _meanings(name)}


def _meanings(name: str) -> list[tuple[str, str]]:
    """The modality and the name of each matcher that a user's word could mean."""
    known = [(modality, own) for modality, names in catalogue().items() for own in names]
    if found := [(modality, own) for modality, own in known if name in (own, f"{modality}.{own}")]:
        return found
    raise InputError(f"unknown matcher {name!r}; choose from {', '.join(dict.fromkeys(o for _, o in known))}")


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
