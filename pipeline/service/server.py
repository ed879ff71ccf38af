"""The service on a socket."""

import socket
import threading
import time
from collections.abc import Callable
from ipaddress import ip_address
from typing import Self

import uvicorn

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.pipeline.gallery import Gallery
from multibio.pipeline.service.access import STRONG_LENGTH, Tokens
from multibio.pipeline.service.app import create_app
from multibio.pipeline.service.audit import open_audit_log
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.settings import Settings
from multibio.pipeline.service.warmup import warm_up

_GRACE_SECONDS = 30  # for the requests in hand, when it is told to stop


class Server:
    """Listens, on a thread of its own, inside a ``with`` block. It is healthy once ``warm_up`` has returned.

    Attributes:
        url: Where it listens, once it does.
    """

    def __init__(self, gallery: Gallery, tokens: Tokens, settings: Settings) -> None:
        self._settings, self._tokens, self._ready = settings, tokens, threading.Event()
        self._backend = Backend(gallery, settings)
        self.audit = open_audit_log(gallery, settings.audit)
        self.url = ""

    def __enter__(self) -> Self:
        server, listener = uvicorn.Server(self._configure()), self._listen()
        host, port = listener.getsockname()[:2]
        scheme = "https" if self._settings.certificate else "http"
        self.url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"
        self._server = server
        self._thread = threading.Thread(
            target=server.run, args=[[listener]], name="multibio-http", daemon=True
        )
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._backend.close()

    def warm_up(self, stopping: Callable[[], bool] = lambda: False) -> None:
        """It gives up between traits if it is ``stopping``."""
        for trait in self._backend.traits:
            if stopping():
                return
            warm_up(self._backend, trait)
        self._ready.set()

    def wait(self, stopping: Callable[[], bool] = lambda: False) -> None:
        """Serve until interrupted, or ``stopping``."""
        while self._thread.is_alive() and not stopping():
            time.sleep(0.2)

    def _configure(self) -> uvicorn.Config:
        settings = self._settings
        config = uvicorn.Config(
            create_app(self._backend, self._tokens, self.audit, self._ready),
            access_log=False,  # the audit log takes its place, and holds no address that a client chose
            log_config=None,
            proxy_headers=bool(settings.proxies),
            forwarded_allow_ips=[*settings.proxies],
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
            ssl_certfile=settings.certificate,
            ssl_keyfile=settings.certificate_key,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(
                f"{settings.certificate}: not a PEM certificate with its key ({error})"
            ) from error
        return config

    def _listen(self) -> socket.socket:
        host, port = self._settings.host, self._settings.port
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            check_exposure(
                str(address[0]),
                self._tokens,
                secure=bool(self._settings.certificate),
                proxied=bool(self._settings.proxies),
            )
            listener = socket.create_server(address, family=family)
        except OSError as error:
            raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
        # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return listener


def check_exposure(address: str, tokens: Tokens, secure: bool, proxied: bool = False) -> None:
    """Other machines may reach the service only if its tokens cannot be guessed."""
    if ip_address(address).is_loopback and not proxied:
        return
    if tokens.weak:
        raise InputError(f"beyond this machine, a token needs at least {STRONG_LENGTH} characters")
    if not secure and not proxied:
        log.warning(
            "Without --certificate, tokens and samples cross the network unencrypted, "
            "and browsers on other machines withhold the camera and the microphone."
        )
