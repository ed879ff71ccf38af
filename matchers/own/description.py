"""What a network takes and gives. The fields are the keys of a model's TOML file."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, NamedTuple

from multibio.datasets import InputError
from multibio.datasets.formats.audio import RATE

SIDES = (16, 1024)  # px, the least and the most
BANDS = (8, 128)
FRAMES = (50, 3000)
STEP = RATE // 100  # samples in a frame of 10 ms


@dataclass(frozen=True, kw_only=True)
class Description(ABC):
    """What the descriptions of all traits share.

    Attributes:
        output: The name of the output that is the embedding.
        skip_last_relu: Take the embedding from before a final rectifier, which some exports add by mistake.
        caution: Lower the cosine where both samples show a condition that makes strangers alike.
    """

    modality: ClassVar[str]

    output: str
    skip_last_relu: bool = False
    caution: bool = True

    @abstractmethod
    def shape(self, frames: int = -1) -> tuple[int, ...]:
        """That of the input for one sample, with a recording of so many ``frames``; -1 is for any number."""

    def to_json(self) -> dict[str, Any]:
        return {"modality": self.modality} | {k: v for k, v in asdict(self).items() if v not in (None, ())}


@dataclass(frozen=True, kw_only=True)
class FaceDescription(Description):
    """A network that takes an aligned face, as ``(pixels - mean) / std`` with pixels from 0 to 255.

    Attributes:
        size: Width and height in pixels.
        mean, std: One number for each channel, in the order of ``colours``.
        standardise: Bring each crop to a mean of 0 and a standard deviation of 1 first, as FaceNet does.
        margin: Added on every side of the ArcFace crop, as a share of its height.
        landmarks: In place of the ArcFace crop, where the eyes, the nose tip and the mouth's corners belong.
        mirror: Add the embedding of the mirror image.
    """

    modality = "face"

    size: tuple[int, int]
    layout: str
    colours: str
    mean: tuple[float, ...]
    std: tuple[float, ...]
    standardise: bool = False
    margin: float = 0.0
    landmarks: tuple[tuple[float, float], ...] = ()
    mirror: bool = False

    def shape(self, frames: int = -1) -> tuple[int, ...]:
        axes = {"N": 1, "C": len(self.mean), "W": self.size[0], "H": self.size[1]}
        return tuple(axes[axis] for axis in self.layout)


@dataclass(frozen=True, kw_only=True)
class VoiceDescription(Description):
    """A network that takes 16 kHz speech, as samples or as frames of 25 ms every 10 ms.

    Attributes:
        layout: The input's axes: batch (N), time (T), and bands (F) or one channel (C).
        frames: The one length that the network takes, in steps of 10 ms; None for any.
        scale: What samples are multiplied by. At 1, full scale is 1 and speech is 26 dB under it.
        log: Take the natural logarithm of the bands' power.
        subtract_mean: Of each band, over time.
    """

    modality = "voice"

    features: str
    layout: str
    frames: int | None = None
    scale: float = 1.0
    bands: int | None = None
    window: str | None = None
    log: bool | None = None
    subtract_mean: bool | None = None

    def shape(self, frames: int = -1) -> tuple[int, ...]:
        frames = self.frames or frames
        length = frames if self.bands or frames < 0 else frames * STEP
        return tuple({"T": length, "F": self.bands}.get(axis) or 1 for axis in self.layout)


DESCRIPTIONS = {kind.modality: kind for kind in (FaceDescription, VoiceDescription)}


class _Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


def _one_of(*choices: str) -> _Rule:
    return _Rule("one of " + ", ".join(f'"{choice}"' for choice in choices), choices.__contains__)


def _number(least: float = -math.inf, most: float = math.inf, whole: bool = False) -> _Rule:
    def holds(value: Any) -> bool:
        kinds = (int,) if whole else (int, float)
        return type(value) in kinds and math.isfinite(value) and least <= value <= most

    bounds = f" from {least:g} to {most:g}" if math.isfinite(least) else ""
    return _Rule(("a whole number" if whole else "a number") + bounds, holds)


def _list(rule: _Rule, *counts: int) -> _Rule:
    def holds(value: Any) -> bool:
        return isinstance(value, list | tuple) and len(value) in counts and all(map(rule.holds, value))

    return _Rule(f"a list of {counts[-1]}, each {rule.wanted}", holds)


def _one_or_list(rule: _Rule, *counts: int) -> _Rule:
    several = _list(rule, *counts)
    wanted = f"{rule.wanted}, or a list of {counts[-1]} such"
    return _Rule(wanted, lambda value: rule.holds(value) or several.holds(value))


_TEXT = _Rule("text in quotes", lambda value: isinstance(value, str))
_SWITCH = _Rule("true or false", lambda value: isinstance(value, bool))
_FACTOR = _number(1e-6, 1e6)
_SHARED_RULES = {"output": _TEXT, "skip_last_relu": _SWITCH, "caution": _SWITCH}
_RULES = {
    "face": {
        "size": _one_or_list(_number(*SIDES, whole=True), 2),
        "layout": _one_of("NCHW", "NHWC"),
        "colours": _one_of("rgb", "bgr", "grey"),
        "mean": _one_or_list(_number(), 1, 3),
        "std": _one_or_list(_FACTOR, 1, 3),
        "standardise": _SWITCH,
        "margin": _number(-0.25, 1),
        "landmarks": _list(_list(_number(0, SIDES[1]), 2), 5),
        "mirror": _SWITCH,
    },
    "voice": {
        "features": _one_of("kaldi", "mel", "waveform"),
        "layout": _one_of("NTF", "NFT", "NT", "NCT"),
        "frames": _number(*FRAMES, whole=True),
        "scale": _FACTOR,
        "bands": _number(*BANDS, whole=True),
        "window": _one_of("hamming", "povey", "hann"),
        "log": _SWITCH,
        "subtract_mean": _SWITCH,
    },
}


def checked(modality: object, keys: Mapping[str, Any]) -> dict[str, Any]:
    """Some of a trait's keys, with lists as tuples, or an error that names the one that is wrong."""
    if not isinstance(modality, str) or modality not in _RULES:
        raise InputError(f"modality must be {_one_of(*_RULES).wanted}, not {modality!r}")
    rules = _RULES[modality] | _SHARED_RULES
    for key, value in keys.items():
        if key not in rules:
            raise InputError(f"a {modality} model has no key {key!r}; choose from file, {', '.join(rules)}")
        if not rules[key].holds(value):
            raise InputError(f"{key} must be {rules[key].wanted}, not {value!r}")
    return {key: _frozen(value) for key, value in keys.items()}


def description_of(stored: Mapping[str, Any]) -> Description:
    """A whole description from its ``to_json``."""
    keys = checked(stored["modality"], {key: value for key, value in stored.items() if key != "modality"})
    kind = DESCRIPTIONS[stored["modality"]]
    # 0 and 0.0 must be one description, as a name is derived from its text.
    fractional = {field.name for field in fields(kind) if "float" in str(field.type)}
    return kind(**{key: _floats(value) if key in fractional else value for key, value in keys.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _floats(value: Any) -> Any:
    return tuple(map(_floats, value)) if isinstance(value, tuple) else float(value)
