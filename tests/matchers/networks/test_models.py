"""The model store, against a hub of our own on loopback."""

import hashlib
import logging
import os
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import close_session, constants

from multibio.datasets import InputError
from multibio.matchers import ModelUnavailable
from multibio.matchers.networks import models
from multibio.matchers.networks.models import get_models, list_models, model_path

CONTENTS = bytes(range(256)) * 1000
TOY = replace(
    models.MODELS["yunet"], name="toy", file="toy.onnx", sha256=hashlib.sha256(CONTENTS).hexdigest()
)


class Hub(BaseHTTPRequestHandler):
    """It answers as the hub does. Each of ``server.faults`` spoils one request, in turn."""

    def do_HEAD(self):
        self.server.requests.append(self)
        self.fault = self.server.faults.pop(0) if self.server.faults else None
        if self.fault == "hung up":
            self.close_connection = True
            return
        time.sleep(2 if self.fault == "slow" else 0)
        self.send_response(self.fault if isinstance(self.fault, int) else 200)
        for name, value in [
            ("X-Repo-Commit", "a" * 40),
            ("ETag", '"toy"'),
            ("Content-Length", len(CONTENTS)),
        ]:
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write({"altered": CONTENTS[::-1], "cut": CONTENTS[:1000]}.get(self.fault, CONTENTS))

    def log_message(self, *_):
        pass


def only_at(address, look_up, host, port, *rest, **options):
    assert (host, port) == address, "a test may reach no server but its own"
    return look_up(host, port, *rest, **options)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.faults, server.requests = [], []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    # The client read its address when it was imported, and sends its telemetry there.
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, os.environ["HF_ENDPOINT"])
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", os.environ["HF_ENDPOINT"])
    monkeypatch.setattr(socket, "getaddrinfo", partial(only_at, server.server_address, socket.getaddrinfo))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.delenv("MULTIBIO_MODELS")
    monkeypatch.setenv("MULTIBIO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "MODELS", {"toy": TOY})
    yield server
    server.shutdown()
    server.server_close()


def test_a_model_is_downloaded_once_with_progress(hub, caplog):
    assert [status.ready for status in list_models()] == [False]
    with caplog.at_level(logging.DEBUG, "multibio"), ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(model_path, ["toy"] * 4))
    assert path.read_bytes() == CONTENTS
    assert list(path.parent.iterdir()) == [path]
    assert [r.path for r in hub.requests if r.command == "GET"] == [
        f"/{TOY.repository}/resolve/{TOY.revision}/toy.onnx"
    ]
    assert [r.progress for r in caplog.records if hasattr(r, "progress")][-1][1:] == (len(CONTENTS),) * 2
    assert list_models() == [(TOY, path, True)]


def test_no_token_and_no_telemetry_is_sent_and_nothing_is_printed(hub, monkeypatch, capfd):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    model_path("toy")
    assert not any("Authorization" in request.headers for request in hub.requests)
    assert all(request.path.endswith("toy.onnx") for request in hub.requests)
    assert not constants.HF_HUB_DISABLE_TELEMETRY
    assert capfd.readouterr() == ("", "")


def test_a_damaged_copy_is_replaced(hub):
    model_path("toy").write_bytes(b"damaged")
    assert not list_models()[0].ready
    assert model_path("toy").read_bytes() == CONTENTS


@pytest.mark.parametrize("faults", [[503, 503, 503], [429, 429], ["slow"], ["hung up"], [None, None, "cut"]])
def test_a_busy_or_slow_hub_or_a_broken_transfer_is_tried_again(hub, faults):
    hub.faults = list(faults)
    assert model_path("toy").read_bytes() == CONTENTS
    assert not hub.faults


@pytest.mark.parametrize(("faults", "cause"), [([404, 404], "404"), ([None, None, "altered"], "checksum")])
def test_a_failed_download_says_why_and_leaves_nothing(hub, tmp_path, faults, cause):
    hub.faults = list(faults)
    with pytest.raises(ModelUnavailable, match=f"{cause}.*multibio models get"):
        model_path("toy")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_without_a_network_there_is_one_attempt(hub, monkeypatch):
    attempts = []

    def unknown(*arguments, **_):
        attempts.append(arguments)
        raise socket.gaierror("no such name")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    with pytest.raises(ModelUnavailable, match="no such name"):
        model_path("toy")
    assert len(attempts) == 1


def test_the_download_goes_through_a_proxy(hub, monkeypatch):
    """The hub's name cannot be looked up here, so only our own server, as the proxy, can answer for it."""
    monkeypatch.setenv("http_proxy", os.environ["HF_ENDPOINT"])
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
    close_session()  # a session reads the proxies as it opens
    try:
        assert model_path("toy").read_bytes() == CONTENTS
    finally:
        close_session()
    assert hub.requests[-1].path.startswith("http://hub.invalid/")


def test_every_model_is_pinned_to_a_commit():
    assert all(re.fullmatch("[0-9a-f]{40}", model.revision) for model in models.MODELS.values())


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
    hub.faults = [404] * 2
    (path,) = get_models(to=tmp_path / "stick" / "modèles")
    assert path.read_bytes() == CONTENTS


def test_a_folder_that_cannot_be_written_is_named(hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelUnavailable, match="cannot be written"):
        get_models(to=tmp_path / "file")


def test_an_unknown_model_is_a_wrong_call():
    with pytest.raises(InputError, match="yunet, sface, campplus"):
        get_models(["vgg"])
