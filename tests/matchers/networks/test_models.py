"""The model store, against a hub of our own on loopback."""

import hashlib
import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from multibio.datasets import InputError
from multibio.matchers import ModelUnavailable
from multibio.matchers.networks import models
from multibio.matchers.networks.models import get_models, list_models, model_path

CONTENTS = bytes(range(256)) * 1000
TOY = replace(
    models.MODELS["yunet"], name="toy", file="toy.onnx", sha256=hashlib.sha256(CONTENTS).hexdigest()
)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault
        self.server.requests.append(self)
        if fault == "silent":
            self.server.over.wait()
        elif fault == "missing":
            self.send_error(404)
        elif "/resolve/" in self.path:
            self.send_response(302)
            self.send_header("Location", "/blob")
            self.end_headers()
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENTS)))
            self.end_headers()
            half = CONTENTS[: len(CONTENTS) // 2]
            self.wfile.write({"altered": CONTENTS[::-1], "cut": half, "stalled": half}.get(fault, CONTENTS))
            if fault == "stalled":
                self.server.over.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.fault, server.requests, server.over = None, [], threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.delenv("MULTIBIO_MODELS")
    monkeypatch.setattr(models, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(models, "MODELS", {"toy": TOY})
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_model_is_downloaded_once_with_progress(hub, caplog):
    assert [status.ready for status in list_models()] == [False]
    with caplog.at_level(logging.DEBUG, "multibio"), ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(model_path, ["toy"] * 4))
    assert path.read_bytes() == CONTENTS
    assert list(path.parent.iterdir()) == [path]
    assert [request.path for request in hub.requests] == [f"/{TOY.repository}/resolve/main/toy.onnx", "/blob"]
    assert [r.progress for r in caplog.records if hasattr(r, "progress")][-1][1:] == (len(CONTENTS),) * 2
    assert list_models() == [(TOY, path, True)]


def test_no_token_is_sent(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    model_path("toy")
    assert not any("Authorization" in request.headers for request in hub.requests)


def test_a_damaged_copy_is_replaced(hub):
    model_path("toy").write_bytes(b"damaged")
    assert not list_models()[0].ready
    assert model_path("toy").read_bytes() == CONTENTS


@pytest.mark.parametrize(
    ("fault", "cause", "limit"),
    [
        ("missing", "404", None),
        ("altered", "checksum", None),
        ("cut", "download failed", None),
        ("silent", "does not answer", "ANSWER_SECONDS"),
        ("stalled", "does not answer|timed out", "STALL_SECONDS"),
        (None, "too large", "MOST_BYTES"),
    ],
)
def test_a_broken_download_says_why_and_leaves_nothing(hub, monkeypatch, tmp_path, fault, cause, limit):
    hub.fault = fault
    if limit:
        monkeypatch.setattr(f"multibio.matchers.networks.hub.{limit}", 0.3)
    with pytest.raises(ModelUnavailable, match=f"({cause}).*multibio models get"):
        model_path("toy")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_name_look_up_that_hangs_is_given_up(hub, monkeypatch):
    def hang(*_, **__):
        hub.over.wait()
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", hang)
    monkeypatch.setattr("multibio.matchers.networks.hub.ANSWER_SECONDS", 0.2)
    with pytest.raises(ModelUnavailable, match="does not answer"):
        model_path("toy")


def test_offline_mode_sends_nothing(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailable, match="offline"):
        model_path("toy")
    assert not hub.requests


def test_a_named_folder_is_trusted_and_never_filled(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("MULTIBIO_MODELS", str(tmp_path))
    with pytest.raises(ModelUnavailable, match=r"MULTIBIO_MODELS.*lacks toy\.onnx"):
        model_path("toy")
    (tmp_path / "toy.onnx").write_bytes(b"another export")
    assert model_path("toy") == tmp_path / "toy.onnx"
    assert not hub.requests


def test_a_folder_to_carry_is_filled_from_the_cache(hub, tmp_path):
    get_models()
    hub.fault = "missing"
    (path,) = get_models(to=tmp_path / "stick" / "modèles")
    assert path.read_bytes() == CONTENTS


def test_a_folder_that_cannot_be_written_is_named(hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelUnavailable, match="cannot be written"):
        get_models(to=tmp_path / "file")


def test_an_unknown_model_is_a_wrong_call():
    with pytest.raises(InputError, match="yunet, sface, campplus"):
        get_models(["vgg"])
