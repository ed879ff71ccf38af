"""The pretrained models: where each comes from, where it is kept, and how it is fetched."""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.matchers.caches import cached_at
from multibio.matchers.contract import ModelUnavailable

FOLDER_VARIABLE = "MULTIBIO_MODELS"


@dataclass(frozen=True)
class Model:
    """One file on the Hugging Face hub, pinned by its commit and its checksum."""

    name: str
    purpose: str
    licence: str
    repository: str
    file: str
    sha256: str
    revision: str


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
            "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
        ),
        Model(
            "sface",
            "tells faces apart",
            "Apache-2.0",
            "opencv/face_recognition_sface",
            "face_recognition_sface_2021dec_int8bq.onnx",
            "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
            "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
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
        Model(
            "minifasnet-v2",
            "checks liveness",
            "Apache-2.0",
            "yakhyo/uniface-weights",
            "minifasnet_v2.onnx",
            "b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
            "bfcc7d48ea8412d55de406cecf96b65b3ca720b2",
        ),
        Model(
            "minifasnet-v1se",
            "checks liveness",
            "Apache-2.0",
            "yakhyo/uniface-weights",
            "minifasnet_v1se.onnx",
            "ebab7f90c7833fbccd46d3a555410e78d969db5438e169b6524be444862b3676",
            "bfcc7d48ea8412d55de406cecf96b65b3ca720b2",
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
        _fetch(model, path)
        return path


def get_models(names: Iterable[str] = (), to: Path | None = None) -> list[Path]:
    """The files of these models, or of all, fetched where missing. ``to`` makes a folder to carry elsewhere."""
    models = [_model(name) for name in names] or list(MODELS.values())
    if to is None:
        return [model_path(model.name) for model in models]
    with _fetching:
        for model in models:
            if not _intact(model, to / model.file):
                _fetch(model, to / model.file)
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
    path = cached_at("models", model.file)
    return ModelStatus(model, path, _intact(model, path))


def _intact(model: Model, path: Path) -> bool:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() == model.sha256
    except OSError:
        return False


def _fetch(model: Model, path: Path) -> None:
    """Put a model at ``path`` once it is whole and checked, from the usual place or else from the hub."""
    usual = _status(model).path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path.parent) as drafts:
            draft = Path(drafts, path.name)
            if _intact(model, usual):
                shutil.copyfile(usual, draft)
            else:
                if usual.exists():
                    log.info("%s is not the published file, as its checksum differs.", usual)
                _download(model, draft)
            draft.replace(path)
    except OSError as error:
        raise _unavailable(model, f"{path.parent} cannot be written: {error.strerror}") from error


def _download(model: Model, path: Path) -> None:
    from multibio.matchers.networks.hub import download

    log.info("Downloading the model %s (%s) from %s, once.", model.name, model.licence, model.repository)
    try:
        download(model.repository, model.file, model.revision, path)
    except Exception as error:  # the classes belong to whichever HTTP client the hub's library chose
        cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
        raise _unavailable(model, f"the download failed: {cause}") from error
    if not _intact(model, path):
        raise _unavailable(model, "the download has the wrong checksum")


def _unavailable(model: Model, cause: str) -> ModelUnavailable:
    return ModelUnavailable(
        f"cannot get the model {model.name} ({cause}); on a machine that is online, run "
        f"`multibio models get --to DIR`, then copy DIR here and set {FOLDER_VARIABLE}=DIR"
    )
