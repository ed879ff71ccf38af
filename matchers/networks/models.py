"""The pretrained models: where each comes from, where it is kept, and how it is fetched."""

import hashlib
import os
import threading
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from multibio.datasets import InputError
from multibio.datasets.notices import log, progress
from multibio.matchers.contract import ModelUnavailable
from multibio.matchers.networks.hub import DownloadFailed, pieces

FOLDER_VARIABLE = "MULTIBIO_MODELS"


@dataclass(frozen=True)
class Model:
    """One file on the Hugging Face hub, pinned by its checksum."""

    name: str
    purpose: str
    licence: str
    repository: str
    file: str
    sha256: str
    revision: str = "main"


MODELS = {
    model.name: model
    for model in [
        Model(
            "yunet",
            "finds faces",
            "MIT",
            "opencv/face_detection_yunet",
            "face_detection_yunet_2023mar_int8bq.onnx",
            "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
        ),
        Model(
            "sface",
            "tells faces apart",
            "Apache-2.0",
            "opencv/face_recognition_sface",
            "face_recognition_sface_2021dec_int8bq.onnx",
            "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
        ),
        Model(
            "campplus",
            "tells voices apart",
            "Apache-2.0",
            "csukuangfj/speaker-embedding-models",
            "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
            "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
            "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
        ),
    ]
}


class ModelStatus(NamedTuple):
    """Where a model's file belongs, and whether it is there and usable."""

    model: Model
    path: Path
    ready: bool


_fetching = threading.Lock()


def list_models() -> list[ModelStatus]:
    """Every model's status. It does not use the network."""
    return [_status(model) for model in MODELS.values()]


def model_path(name: str) -> Path:
    """A model's file, downloaded on first need, or ``ModelUnavailable``.

    A folder named by ``MULTIBIO_MODELS`` is taken on trust: nothing in it is checked, and nothing downloaded.
    """
    model = _model(name)
    with _fetching:
        _, path, ready = _status(model)
        if ready:
            return path
        if _vouched_folder():
            raise ModelUnavailable(
                f"{FOLDER_VARIABLE} names {path.parent}, which lacks {model.file}; "
                f"run `multibio models get --to {path.parent}`, or unset it"
            )
        _store(model, path, _download(model))
        return path


def get_models(names: Iterable[str] = (), to: Path | None = None) -> list[Path]:
    """The files of these models, or of all, fetched where missing. ``to`` makes a folder to carry elsewhere."""
    models = [_model(name) for name in names] or list(MODELS.values())
    if to is None:
        return [model_path(model.name) for model in models]
    for model in models:
        if not _intact(model, to / model.file):
            _, path, _ = _status(model)
            _store(model, to / model.file, path.read_bytes() if _intact(model, path) else _download(model))
    return [to / model.file for model in models]


def _model(name: str) -> Model:
    if name not in MODELS:
        raise InputError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    return MODELS[name]


def _vouched_folder() -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    return Path(folder).expanduser() if folder else None


def _status(model: Model) -> ModelStatus:
    if folder := _vouched_folder():
        return ModelStatus(model, folder / model.file, (folder / model.file).is_file())
    path = user_cache_path("multibio") / "models" / model.file
    return ModelStatus(model, path, _intact(model, path))


def _intact(model: Model, path: Path) -> bool:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() == model.sha256
    except OSError:
        return False


def _store(model: Model, path: Path, contents: bytes) -> None:
    """Write under another name and then rename, so that no process ever reads half a file."""
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(contents)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise _unavailable(model, f"{path.parent} cannot be written: {error.strerror}") from error


def _download(model: Model) -> bytes:
    contents = bytearray()
    try:
        for piece, total in pieces(model.repository, model.file, model.revision):
            if not contents:
                log.info(
                    "Downloading the model %s (%s) from %s, once.",
                    model.name,
                    model.licence,
                    model.repository,
                )
            contents += piece
            progress(f"Downloading {model.name}", len(contents), max(total, len(contents)))
    except DownloadFailed as error:
        raise _unavailable(model, str(error)) from error
    if hashlib.sha256(contents).hexdigest() != model.sha256:
        raise _unavailable(model, "the download has the wrong checksum")
    return bytes(contents)


def _unavailable(model: Model, cause: str) -> ModelUnavailable:
    return ModelUnavailable(
        f"cannot get the model {model.name} ({cause}); on a machine that is online, run "
        f"`multibio models get --to DIR`, then copy DIR here and set {FOLDER_VARIABLE}=DIR"
    )
