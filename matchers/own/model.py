"""A user's model as a gallery records it, and the files that it is read from."""

import hashlib
import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.matchers.own import SUFFIXES, files
from multibio.matchers.own.description import Description, description_of

_NAME_DIGITS = 8  # hexadecimal, of the hash that sets two models with one file name apart
_LONGEST_STEM = 40


@dataclass(frozen=True)
class OwnModel:
    """One network with one description.

    Attributes:
        name: What results call it: the file's stem, and a hash of the checksum and the description.
        file: Where the ONNX file was last seen.
        size: Of that file, in bytes.
        calibration: What ``multibio calibrate`` fitted, as JSON; empty if there is none.
        beside: The folder of the gallery that it was read from, if any. It is not recorded.
    """

    name: str
    file: Path
    sha256: str
    size: int
    description: Description
    calibration: str = ""
    beside: Path | None = None

    def same_as(self, other: "OwnModel") -> bool:
        """Whether the two make the same templates, whatever their files are called."""
        return (self.sha256, self.description) == (other.sha256, other.description)

    def find(self) -> Path:
        """The file as it is now, or ``ModelUnavailable`` if it is lost or has changed."""
        return files.find(self.file, self.sha256, self.size, self.beside)

    def updated(self, other: "OwnModel") -> Self:
        """With the place of the same model as it was just named, and its calibration if it has one."""
        return replace(self, file=other.file, calibration=other.calibration or self.calibration)

    def moved_to(self, file: Path) -> Self | None:
        """With the place of this ONNX file, and any calibration beside it; None if it is another file."""
        with suppress(OSError):
            if files.checksum(file := file.absolute()) == self.sha256:
                moved = replace(self, file=file)
                return self.updated(replace(moved, calibration=_calibration(_describing(file), moved)))
        return None

    def to_json(self) -> dict[str, Any]:
        stored = vars(self) | {"file": str(self.file), "description": self.description.to_json()}
        return {key: value for key, value in stored.items() if key != "beside"}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], beside: Path | None = None) -> Self:
        parts = {"file": Path(stored["file"]), "description": description_of(stored["description"])}
        return cls(**{**stored, **parts}, beside=beside)


def read_model(path: Path) -> OwnModel:
    """The model that an ONNX or TOML file stands for, with the calibration beside it if that is its own."""
    path = _describing(path)
    try:
        file, keys = _parts(path)
        sha256 = files.named(file)
        description = _described(file, sha256, json.dumps(keys, default=str))
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}", code="bad-model") from error
    except InputError as error:
        raise InputError(f"{path}: {error}", code="bad-model") from error
    digest = hashlib.sha256(json.dumps(_binding(sha256, description), sort_keys=True).encode()).hexdigest()
    stem = re.sub(r"[^\w-]+", "_", path.stem)[:_LONGEST_STEM]
    model = OwnModel(f"{stem}-{digest[:_NAME_DIGITS]}", file, sha256, file.stat().st_size, description)
    return replace(model, calibration=_calibration(path, model))


def calibration_file(path: Path) -> Path:
    """Where the calibration of an ONNX or TOML file is kept."""
    return _calibration_beside(_describing(path))


def calibration_text(model: OwnModel, calibration: Mapping[str, Any]) -> str:
    """The content of a ``calibration_file``."""
    return json.dumps(_binding(model.sha256, model.description) | {"calibration": calibration}) + "\n"


def _calibration_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.calibration.json")


def _describing(path: Path) -> Path:
    """In place of an ONNX file, the TOML file of the same name, unless that is missing or is another model's."""
    if path.suffix.lower() != ".onnx" or not (toml := path.with_suffix(".toml")).is_file():
        return path
    with suppress(InputError, OSError):  # reading it again reports these
        if _parts(toml)[0].resolve() != path.resolve():
            return path
    return toml


def _binding(sha256: str, description: Description) -> dict[str, Any]:
    return {"sha256": sha256, "description": description.to_json()}


def _parts(path: Path) -> tuple[Path, dict[str, Any] | None]:
    """The ONNX file, and the other keys of a TOML file."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"a model's file ends in {' or '.join(SUFFIXES)}")
    if path.suffix.lower() == ".onnx":
        return path.absolute(), None
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"is not TOML in UTF-8: {error}") from error
    if not isinstance(file := keys.pop("file", f"{path.stem}.onnx"), str):
        raise InputError(f"file must be a path in quotes, not {file!r}")
    return (path.parent / Path(file.replace("\\", "/")).expanduser()).absolute(), keys


@cache
def _described(file: Path, sha256: str, keys: str) -> Description:
    """A large graph takes seconds to read, so it is read once for each content and ``keys``, which are JSON."""
    from multibio.matchers.own import conventions, graph

    opened = graph.opened(file)
    description = conventions.describe(graph.signature_of(opened), json.loads(keys))
    graph.require_embedding(description, opened)
    return description


def _calibration(named: Path, model: OwnModel) -> str:
    """The first that fits the model: that of the file that was named, or that of its ONNX file."""
    faults = []
    for file in map(_calibration_beside, (named, model.file)):
        try:
            stored = json.loads(file.read_bytes())
            if (stored["sha256"], description_of(stored["description"])) == (model.sha256, model.description):
                return json.dumps(stored["calibration"])
            faults.append(f"{file} was fitted for another model file or description")
        except FileNotFoundError:
            continue
        except (OSError, ValueError, KeyError, TypeError, InputError):
            faults.append(f"{file} cannot be read")
    if faults:
        _warn_once(f"{faults[0]}, and is not used. `multibio calibrate` fits a new one.")
    return ""


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
