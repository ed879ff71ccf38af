"""Which matchers serve a call: those that the caller named, a gallery's own, or the defaults."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from multibio.datasets import InputError
from multibio.fusion.catalogue import DEFAULT_METHOD, check_names
from multibio.fusion.errors import FusionError
from multibio.matchers import Matcher, catalogue, default_matcher, get_matcher
from multibio.pipeline.engine.scorer import Scorer
from multibio.pipeline.search.index import Index

Names = str | Sequence[str] | None
"""Matchers' names. One that several traits have serves them all, unless it is written ``ear.dtcwt``."""


def listed(names: Names) -> list[str]:
    """One name, several, or several with commas between, as a list."""
    given = [names] if isinstance(names, str) else names or []
    return [name.strip() for text in given for name in text.split(",") if name.strip()]


def choose_matchers(
    modalities: Iterable[str], names: Names, enrolled: Mapping[str, Collection[str]] = {}
) -> list[Matcher]:
    """The matchers of these traits, ready to run. A trait that is ``enrolled`` keeps its own."""
    named: dict[str, list[str]] = {modality: [] for modality in modalities}
    for name in dict.fromkeys(listed(names)):
        fitting = [(modality, own) for modality, own in _meanings(name) if modality in named]
        if not fitting:
            raise InputError(f"{name} is a matcher for {_meanings(name)[0][0]}, and there is no such sample")
        for modality, own in fitting:
            named[modality].append(own)
    matchers = []
    for modality, own_names in named.items():
        kept = enrolled.get(modality, ())
        if kept and not set(own_names) <= set(kept):
            raise InputError(
                f"the gallery's {modality} is enrolled with {' and '.join(kept)}; "
                f"to use {' and '.join(own_names)}, enrol the source files in a new gallery"
            )
        matchers += [get_matcher(modality, name) for name in kept or own_names] or [default_matcher(modality)]
    for matcher in matchers:
        matcher.load()
    return matchers


def pair_scorers(modalities: Collection[str], names: Names, index: Index | None) -> list[Scorer]:
    """The scorers for comparing samples with each other, as a gallery fitted them or else as they ship."""
    if index is None:
        scorers = [Scorer.unfitted(matcher) for matcher in choose_matchers(modalities, names)]
        for scorer in scorers:
            if scorer.matcher.needs_training:
                raise InputError(f"{scorer.matcher.name} needs training: give a gallery enrolled with it")
    else:
        enrolled = index.matchers()
        if absent := [modality for modality in modalities if modality not in enrolled]:
            raise InputError(f"nobody in the gallery is enrolled by {' or '.join(absent)}")
        choose_matchers(modalities, names, enrolled)
        meant = {meaning for name in listed(names) for meaning in _meanings(name)}
        scorers = [
            scorer
            for scorer in index.scorers(modalities)
            if scorer.matcher.modality not in dict(meant)
            or (scorer.matcher.modality, scorer.matcher.name) in meant
        ]
    for scorer in scorers:
        scorer.require_calibrated()
    return scorers


def _meanings(name: str) -> list[tuple[str, str]]:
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
