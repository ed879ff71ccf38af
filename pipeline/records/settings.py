"""A gallery's totals and choices, which every transaction reads first."""

import json
import os
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from multibio.datasets import InputError
from multibio.fusion.catalogue import DEFAULT_METHOD
from multibio.matchers import Matcher, get_matcher
from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.networks.models import model_path
from multibio.matchers.own.matcher import OwnMatcher, own_matcher
from multibio.matchers.own.model import OwnModel
from multibio.matchers.registry import introduce
from multibio.pipeline.engine.scorer import key_of
from multibio.pipeline.records.checksums import model_checksums

_COLUMN_PARTS = ("columns", "staged")

NO_REVISION = 0
"""That of a fit which was erased while its matcher was not at hand to make another."""


@dataclass
class Column:
    """One matcher's share of a gallery.

    Attributes:
        span: How many people's numbers each block covers, a power of two.
        fitted_on: How many templates there were at the last fit; None when one is due regardless.
        fitted_at: The generation of that fit.
        state_changed_at: The generation of the last fit that outdated the references made before it.
        revision: The matcher's revision at the last fit, of itself and of the fusion.
        checksums: The SHA-256 of each model's file. A gallery that lacks them gains them with its next templates.
        place: What its blocks are stored under, if not the matcher's key. An upgrade draws a new one.
        own: The user's model, if the matcher is one.
    """

    modality: str
    name: str
    version: int
    models: list[str]
    span: int = 0
    templates: int = 0
    size: int = 0
    fitted_on: int | None = None
    fitted_at: int = 0
    state_changed_at: int = 0
    revision: int = 1
    checksums: dict[str, str] = field(default_factory=dict)
    place: str = ""
    own: OwnModel | None = None

    @classmethod
    def of(cls, matcher: Matcher) -> Self:
        """An empty one for a matcher, as it is installed."""
        models, own = list(matcher.models), matcher.model if isinstance(matcher, OwnMatcher) else None
        checksums = model_checksums(models)
        return cls(matcher.modality, matcher.name, matcher.version, models, checksums=checksums, own=own)

    @property
    def matcher(self) -> Matcher:
        """The matcher that made the templates, or an ``InputError`` if this installation has none like it."""
        matcher = own_matcher(self.own) if self.own else get_matcher(self.modality, self.name)
        ours, theirs = _edition(matcher.version, matcher.models), _edition(self.version, self.models)
        if ours != theirs:
            raise InputError(
                f"the gallery holds {self.name} templates of {theirs}, but this release makes {ours}, "
                "and the two are never compared; `multibio gallery upgrade` moves them from the source files"
            )
        return matcher

    @property
    def problem(self) -> str:
        """Why there is no ``matcher``; empty if there is."""
        try:
            self.matcher  # noqa: B018
        except (InputError, ImportError) as error:
            return str(error)
        return ""

    @property
    def revised(self) -> bool:
        """Whether the matcher's scores have changed since the last fit, which then no longer holds."""
        return bool(self.fitted_at) and not self.problem and self.revision != self.matcher.revision

    def fits(self, matcher: Matcher) -> bool:
        """Whether its templates are those that the matcher, with its models' files, makes now."""
        fresh = Column.of(matcher)
        return (self.version, self.models) == (fresh.version, fresh.models) and self.checksums in (
            {},
            fresh.checksums,
        )

    def require_models(self) -> None:
        """Refuse to go on unless templates that are extracted here will fit the stored ones."""
        if self.own:
            self.own.find()
        models = [name for name in self.matcher.models if name in self.checksums]
        for name, checksum in model_checksums(models).items():
            if checksum != self.checksums[name]:
                raise ModelUnavailable(
                    f"{model_path(name)}: is damaged, or is not the {name} model of this gallery, "
                    f"whose SHA-256 is {self.checksums[name]}; put that file back"
                )

    def to_json(self) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name != "own"}
        return stored | ({"own": self.own.to_json()} if self.own else {})

    @classmethod
    def from_json(cls, stored: dict[str, Any], folder: Path | None) -> Self:
        """A user's model can be asked for by its name from then on."""
        if "own" not in stored:
            return cls(**stored)
        introduce(own_matcher(own := OwnModel.from_json(stored["own"], folder)))
        return replace(cls(**stored), own=own)


def _edition(version: int, models: Sequence[str]) -> str:
    return f"version {version}" + (f" with {' and '.join(models)}" if models else "")


@dataclass
class FusionChoice:
    """How a gallery fuses its traits.

    Attributes:
        traits: Those that the method was trained on; empty while the default serves.
        people, fitted_at: The highest person's number, and the generation, at that time.
    """

    method: str = DEFAULT_METHOD
    normalize: str | None = None
    traits: list[str] = field(default_factory=list)
    people: int = 0
    fitted_at: int = 0


@dataclass
class Settings:
    """A gallery's totals and choices.

    Attributes:
        staged: The columns that an unfinished upgrade is filling.
        attributes: How many people have each.
        identity: Tells it from another gallery that takes its place.
        generation: Raised by every write.
        stamp: A random name for these very contents, drawn by every write. Generations cannot tell a gallery
            from its own backup that was restored and then written to.
        last_person, last_sample: The highest numbers ever given.
        deletions: How many writes have deleted something, of which ``swept`` are erased from the file's pages.
    """

    columns: dict[str, Column] = field(default_factory=dict)
    staged: dict[str, Column] = field(default_factory=dict)
    attributes: dict[str, int] = field(default_factory=dict)
    fusion: FusionChoice = field(default_factory=FusionChoice)
    identity: str = field(default_factory=lambda: os.urandom(8).hex())
    generation: int = 0
    stamp: str = ""
    people: int = 0
    last_person: int = 0
    last_sample: int = 0
    deletions: int = 0
    swept: int = 0

    @property
    def matchers(self) -> dict[str, list[str]]:
        """The names of each trait's matchers."""
        names: dict[str, list[str]] = {}
        for column in self.columns.values():
            names.setdefault(column.modality, []).append(column.name)
        return names

    def require_models(self, modalities: Collection[str]) -> None:
        """``Column.require_models`` for the matchers of some traits."""
        for column in self.columns.values():
            if column.modality in modalities:
                column.require_models()

    def add_matcher(self, matcher: Matcher) -> None:
        """Get ready for templates that a matcher has just extracted, or refuse them if they would not fit."""
        column = self.columns.setdefault(key_of(matcher), Column.of(matcher))
        column.require_models()
        column.checksums = model_checksums(column.models)

    def key_like(self, other: Column) -> str | None:
        """The key under which another gallery's model of a user's is enrolled here, if it is."""
        alike = (
            key for key, one in self.columns.items() if one.own and other.own and one.own.same_as(other.own)
        )
        return next(alike, None)

    def follow(self, models: Collection[OwnModel]) -> bool:
        """Take on the places and calibrations of users' models that are in use. Gives whether any differed."""
        changed = False
        for column in (*self.columns.values(), *self.staged.values()):
            for model in models:
                if column.own and column.own.same_as(model) and column.own.updated(model) != column.own:
                    if model.calibration not in ("", column.own.calibration):
                        column.fitted_on = None
                    column.own, changed = column.own.updated(model), True
        return changed

    def encode(self) -> bytes:
        columns = {
            part: {key: one.to_json() for key, one in vars(self)[part].items()} for part in _COLUMN_PARTS
        }
        return json.dumps(vars(self) | columns | {"fusion": asdict(self.fusion)}).encode()

    @classmethod
    def decode(cls, encoded: bytes, folder: Path | None = None) -> Self:
        """``folder`` is the gallery's, where a user's model that has moved is sought."""
        stored = json.loads(encoded)
        for part in stored.keys() & _COLUMN_PARTS:
            stored[part] = {key: Column.from_json(column, folder) for key, column in stored[part].items()}
        return cls(**stored | {"fusion": FusionChoice(**stored["fusion"])})
