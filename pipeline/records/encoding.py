"""Entries and fitted state as bytes. The format holds named arrays alone, so reading it runs no code."""

import json
from collections.abc import Mapping

import numpy as np
from safetensors.numpy import load, save

from multibio.fusion.calibration.matcher import Calibration
from multibio.matchers import Matcher, Templates
from multibio.pipeline.engine.entries import LABELS, Entries
from multibio.pipeline.engine.scorer import Scorer

_STORED_LABELS = dict(
    zip(("owner", "unit", "sample"), LABELS.names or (), strict=True)
)  # as format 1 names them


def encode_entries(entries: Entries) -> bytes:
    templates = entries.templates
    return _save(
        label={stored: entries.labels[name] for stored, name in _STORED_LABELS.items()},
        template={"quality": templates.quality, "kind": templates.kind},
        data=templates.data,
        offsets=templates.offsets,
    )


def decode_entries(encoded: bytes) -> Entries:
    parts = _load(encoded)
    labels = np.empty(len(parts["label"]["sample"]), LABELS)
    for name, column in parts["label"].items():
        labels[_STORED_LABELS[name]] = column
    return Entries(Templates(parts["data"], parts["offsets"], **parts["template"]), labels)


def encode_scorer(scorer: Scorer) -> bytes:
    text = json.dumps(scorer.calibration.to_json()).encode()
    return _save(state=scorer.state, calibration={"json": np.frombuffer(text, np.uint8)})


def decode_scorer(encoded: bytes, matcher: Matcher) -> Scorer:
    parts = _load(encoded)
    calibration = Calibration.from_json(json.loads(parts["calibration"]["json"].tobytes()))
    return Scorer(matcher, parts.get("state", {}), calibration)


def _save(**parts: Mapping[str, np.ndarray]) -> bytes:
    return save(
        {f"{p}/{name}": np.asarray(a, order="C") for p, part in parts.items() for name, a in part.items()}
    )


def _load(encoded: bytes) -> dict[str, dict[str, np.ndarray]]:
    parts: dict[str, dict[str, np.ndarray]] = {}
    for path, array in load(encoded).items():
        part, _, name = path.partition("/")
        parts.setdefault(part, {})[name] = array
    return parts
