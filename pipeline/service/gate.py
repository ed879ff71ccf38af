"""What every request passes before any of its body is read, and every answer before it leaves."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from multibio.pipeline.service.access import Caller, Tokens
from multibio.pipeline.service.audit import AuditLog
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.errors import refusal_for
from multibio.pipeline.service.metrics import Metrics
from multibio.pipeline.service.routing import Route
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.store.errors import GalleryError
from multibio.pipeline.verbs.tokens import Token

PAGE_FILES = "/page"

_OPEN_PATHS = {"/", "/health"}
_DESCRIPTION = "/openapi.json"
_UPLOAD_SECONDS = 120  # so that a stalled upload does not keep its place in the queue
_RETRY_SECONDS = 1

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob: data:; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Gate:
    """Wraps the routes, which find the ``caller`` and the request's ``audit`` facts in its state.

    Attributes:
        routes: By their paths. No other path is written to the audit log, since it might hold a name.
        ready: Set once models are loaded and kernels compiled.
    """

    app: ASGIApp
    routes: Mapping[str, Route]
    tokens: Tokens
    backend: Backend
    audit: AuditLog
    metrics: Metrics
    ready: threading.Event
    _in_hand: Counter[str] = field(default_factory=Counter)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, headers, send = scope["path"], Headers(scope=scope), _secured(send)
        if path in _OPEN_PATHS or path.startswith(f"{PAGE_FILES}/"):
            await self.app(scope, receive, send)
            return
        action = path[1:] if path in self.routes or path == _DESCRIPTION else None
        facts = {"client": _client(scope), "token": None, "action": action}
        caller = Caller(headers.get("authorization", ""), self.tokens, self.backend)
        send = self._audited(scope, receive, send, facts)
        try:
            name = facts["token"] = (await caller.confirm()).name
            self._admit(caller.token, scope, headers)
        except (Refusal, GalleryError) as error:
            await refusal_for(error, None).response()(scope, receive, send)
            return
        scope["state"] = {"caller": caller, "audit": facts}
        self._in_hand[name] += 1
        try:
            with self.metrics.in_hand.track_inprogress():
                await self.app(scope, self._limited(receive, path), send)
        finally:
            self._in_hand[name] -= 1

    def _admit(self, token: Token, scope: Scope, headers: Headers) -> None:
        path = scope["path"]
        right = self.routes[path].right if path in self.routes else None if path == _DESCRIPTION else "admin"
        if right and not token.may(right):
            raise Refusal(403, f"this token can only {' and '.join(token.can)}")
        if scope["query_string"]:
            raise Refusal(400, "options go in the form, not in the address, where proxies would log them")
        self._check_size(int(headers.get("content-length", 0)), path)
        if not self.ready.is_set():
            reason = "the service is starting; wait until /health is ready"
            raise Refusal(503, reason, _RETRY_SECONDS, code="starting")
        # Each token has a queue of its own, so that a kiosk cannot crowd out the operator.
        if self._in_hand[token.name] >= self.backend.settings.queue:
            raise Refusal(429, "the queue is full; try again shortly", _RETRY_SECONDS, code="busy")

    def _check_size(self, size: int, path: str) -> None:
        if size > (settings := self.backend.settings).max_upload:
            advice = self.routes.get(path, Route).too_large
            raise Refusal(413, f"the upload is over the limit of {settings.max_upload_mb:g} MB; {advice}")

    def _limited(self, receive: Receive, path: str) -> Receive:
        """Holds a body to the limits as it comes, since a chunked one does not say its size."""
        size, deadline = 0, asyncio.get_running_loop().time() + _UPLOAD_SECONDS

        async def counting() -> Message:
            nonlocal size
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise Refusal(408, f"the upload took over {_UPLOAD_SECONDS} seconds") from None
            size += len(message.get("body", b""))
            self._check_size(size, path)
            return message

        return counting

    def _audited(self, scope: Scope, receive: Receive, send: Send, facts: dict[str, Any]) -> Send:
        """No answer leaves before its line is in the log. Only the metrics, which are read all day, get none."""
        start, withheld = time.monotonic(), False

        async def recording(message: Message) -> None:
            nonlocal withheld
            if message["type"] == "http.response.start":
                status = message["status"]
                try:
                    if (facts["action"], status) != ("metrics", 200):
                        await asyncio.to_thread(self.audit.write, {**facts, "status": status})
                except GalleryError as error:
                    withheld, status = True, 503
                    await refusal_for(error, None).response()(scope, receive, send)
                self.metrics.count(facts, status, time.monotonic() - start)
            if not withheld:
                await send(message)

        return recording


def _client(scope: Scope) -> str | None:
    """The client's address. A trusted proxy may pass on any text for it, and the log must hold no name."""
    try:
        return str(ip_address(scope["client"][0].partition("%")[0]))
    except ValueError:
        return None


def _secured(send: Send) -> Send:
    async def with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_HEADERS)
        await send(message)

    return with_headers
