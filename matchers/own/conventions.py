"""Completes a description from the file's own shapes and the two usual conventions, or says what is missing.

Faces follow InsightFace's ArcFace models: a 112 px RGB crop, from -1 to 1 unless the network scales it itself.
Voices follow WeSpeaker and 3D-Speaker: 80 Kaldi log filterbanks less their mean. The two differ in the window.
"""

from collections.abc import Mapping
from typing import Any

from multibio.datasets import InputError
from multibio.datasets.formats.audio import RATE
from multibio.matchers.own.description import STEP, Description, checked, description_of
from multibio.matchers.own.graph import Signature

_ARCFACE_SIZE = (112, 112)
_ARCFACE_MIDDLE = 127.5  # both the mean and the std
_MOST_PIXEL_GAIN = (
    0.05  # one that takes 0 to 255 multiplies by about 1/58 to 1/255; one that takes 0 to 1, by 2+
)

_USUAL_BANDS = 80
_WESPEAKER_SCALE = 32768
_3D_SPEAKER_NAMES = {
    ("feature", "embedding"),
    ("x", "embedding"),
}  # by its own exporter, and by sherpa-onnx's


def describe(signature: Signature, given: Mapping[str, Any] | None) -> Description:
    """``given`` are the keys of a TOML file; None for a bare ONNX file, which must follow a convention."""
    keys = dict(given or {})
    modality = keys.pop("modality", "face" if len(signature.shape) == 4 else "voice")
    keys = checked(modality, keys)
    if len(signature.outputs) > 1 and "output" not in keys:
        raise _needs(f"it has the outputs {', '.join(signature.outputs)}", "output")
    if keys.setdefault("output", signature.outputs[0]) not in signature.outputs:
        raise InputError(f"there is no output {keys['output']!r}; choose from {', '.join(signature.outputs)}")
    complete = _face if modality == "face" else _voice
    return description_of({"modality": modality, **complete(signature, keys, bare=given is None)})


def _face(signature: Signature, keys: dict[str, Any], bare: bool) -> dict[str, Any]:
    if len(shape := signature.shape) != 4:
        raise InputError(f"its input is {signature}, and a picture has four axes")
    layouts = [layout for layout in ("NCHW", "NHWC") if shape[layout.index("C")] in (1, 3)]
    if "layout" not in keys and len(layouts) != 1:
        raise _needs(f"its input is {signature}, with no axis that is clearly the colours", "layout")
    axes = dict(zip(keys.setdefault("layout", next(iter(layouts), None)), shape, strict=True))
    size = keys.get("size", (axes["W"], axes["H"]))
    keys["size"] = size = size if isinstance(size, tuple) else (size, size)
    if None in size:
        raise _needs(f"its input is {signature}, of no fixed size", "size, colours, mean and std")
    channels = 1 if keys.setdefault("colours", "grey" if axes["C"] == 1 else "rgb") == "grey" else 3
    _require_shape(signature, axes, {"W": size[0], "H": size[1], "C": channels})
    arcface = size == _ARCFACE_SIZE and channels == 3
    if bare and not arcface:
        raise _needs(f"its input is {signature}, not ArcFace's crop of 112×112", "colours, mean and std")
    if ("mean" in keys) != ("std" in keys):
        raise InputError("give both mean and std")
    if "mean" not in keys:
        keys["mean"], keys["std"] = (0, 1) if keys.get("standardise") else _usual_scaling(signature, arcface)
    for key in ("mean", "std"):
        values = keys[key] if isinstance(keys[key], tuple) else (keys[key],)
        if len(values) not in (1, channels):
            raise InputError(f"{key} must be one number for a grey picture")
        keys[key] = values * (channels // len(values))
    if "landmarks" in keys and "margin" in keys:
        raise InputError("give landmarks or a margin, not both")
    return keys


def _usual_scaling(signature: Signature, arcface: bool) -> tuple[float, float]:
    """The mean and the std."""
    if signature.integers or (signature.gain and signature.gain < _MOST_PIXEL_GAIN):
        return 0, 1
    if signature.gain or not arcface:
        raise _needs("it does not show how pixels are scaled", "mean and std")
    return _ARCFACE_MIDDLE, _ARCFACE_MIDDLE


def _voice(signature: Signature, keys: dict[str, Any], bare: bool) -> dict[str, Any]:
    shape, notes = signature.shape, signature.metadata
    if len(shape) not in (2, 3):
        raise InputError(f"its input is {signature}, which is neither a picture nor a recording")
    if notes.get("sample_rate", str(RATE)) != str(RATE):
        raise InputError(f"takes speech at {notes['sample_rate']} Hz, and only {RATE} Hz is supported")
    maker = notes.get("framework", "").lower()
    if "features" not in keys:
        if len(shape) != 3 or _USUAL_BANDS not in shape[1:]:
            raise _needs(f"its input is {signature}, not {_USUAL_BANDS} filterbanks", "features")
        if maker not in ("", "wespeaker", "3d-speaker"):
            raise _needs(f"it is from {maker}, whose features are not WeSpeaker's", "features")
    if keys.setdefault("features", "kaldi") == "waveform":
        return _waveform(signature, keys)
    if len(shape) != 3 or keys.get("layout") in ("NT", "NCT"):
        raise InputError(f'its input is {signature}, and filterbanks have the layout "NTF" or "NFT"')
    bands = keys.get("bands", _USUAL_BANDS if _USUAL_BANDS in shape[1:] else None)
    fixed = {layout: length for layout in ("NTF", "NFT") if (length := shape[layout.index("F")])}
    layouts = [layout for layout, length in fixed.items() if bands in (None, length)]
    if "layout" not in keys and len(layouts) != 1:
        raise _needs(f"its input is {signature}, with no axis that is clearly the bands", "layout and bands")
    axes = dict(zip(keys.setdefault("layout", next(iter(layouts), None)), shape, strict=True))
    if keys.setdefault("bands", axes["F"]) is None:
        raise _needs(f"its input is {signature}, with no fixed number of bands", "bands")
    if axes["T"]:
        keys.setdefault("frames", axes["T"])
    _require_shape(signature, axes, {"F": keys["bands"], "T": keys.get("frames")})
    if keys["features"] == "mel":
        usual: dict[str, Any] = {"window": "hann"}
    elif maker == "3d-speaker" or (not maker and (signature.input, keys["output"]) in _3D_SPEAKER_NAMES):
        usual = {"window": "povey", "skip_last_relu": True}  # none of its networks was trained with one
    else:
        usual = {"window": "hamming", "scale": _WESPEAKER_SCALE}
    return {"log": True, "subtract_mean": True} | usual | keys


def _waveform(signature: Signature, keys: dict[str, Any]) -> dict[str, Any]:
    if unused := keys.keys() & {"bands", "window", "log", "subtract_mean"}:
        raise InputError(f"a waveform has no {' or '.join(sorted(unused))}")
    layout = "NT" if len(signature.shape) == 2 else "NCT"
    if keys.setdefault("layout", layout) != layout:
        raise InputError(f'its input is {signature}, so the layout of a waveform is "{layout}"')
    axes = dict(zip(layout, signature.shape, strict=True))
    if axes["T"]:
        keys.setdefault("frames", axes["T"] // STEP)
    _require_shape(signature, axes, {"C": 1, "T": keys.get("frames", 0) * STEP})
    return keys


def _require_shape(
    signature: Signature, axes: Mapping[str, int | None], described: Mapping[str, Any]
) -> None:
    for axis, length in described.items():
        if axes.get(axis) not in (None, length):
            raise InputError(f"its input is {signature}, but the description makes its axis {axis} {length}")


def _needs(cause: str, keys: str) -> InputError:
    return InputError(f"{cause}; give its {keys} in a TOML file (see docs/own-models.md)")
