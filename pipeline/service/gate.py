"""What every request passes before any of its body is read, and every answer before it leaves."""

import asyncio
import threading
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from multibio.pipeline.service.access import Role, Tokens
from multibio.pipeline.service.audit import AuditLog
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.service.settings import Settings

PAGE_FILES = "/page"

_OPEN_PATHS = {"/", "/health"}
_VERIFY_PATHS = {"/verify", "/verify-pair", "/about", "/openapi.json"}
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
    """Wraps the routes, which find the caller's ``role`` and the request's ``audit`` facts in its state.

    Attributes:
        paths: Those of the routes. No other is written to the audit log, since it might hold a name.
        ready: Set once models are loaded and kernels compiled.
    """

    app: ASGIApp
    paths: Collection[str]
    tokens: Tokens
    settings: Settings
    audit: AuditLog
    ready: threading.Event
    _in_hand: Counter[Role] = field(default_factory=Counter)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, headers, send = scope["path"], Headers(scope=scope), _secured(send)
        if path in _OPEN_PATHS or path.startswith(f"{PAGE_FILES}/"):
            await self.app(scope, receive, send)
            return
        role = self.tokens.role_of(headers.get("authorization", ""))
        facts = {
            "client": scope["client"][0],
            "token": role,
            "action": path[1:] if path in self.paths else None,
        }
        send = self._audited(send, facts)
        try:
            role = self._admit(role, scope, headers)
        except Refusal as refusal:
            await refusal.response()(scope, receive, send)
            return
        scope["state"] = {"role": role, "audit": facts}
        self._in_hand[role] += 1
        try:
            await self.app(scope, self._limited(receive), send)
        finally:
            self._in_hand[role] -= 1

    def _admit(self, role: Role | None, scope: Scope, headers: Headers) -> Role:
        if role is None:
            raise Refusal(401, "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`")
        if role == "verify" and scope["path"] not in _VERIFY_PATHS:
            raise Refusal(403, "this token can only verify")
        if scope["query_string"]:
            raise Refusal(400, "options go in the form, not in the address, where proxies would log them")
        self._check_size(int(headers.get("content-length", 0)))
        if not self.ready.is_set():
            raise Refusal(503, "the service is starting; wait until /health is ready", _RETRY_SECONDS)
        # Each token has a queue of its own, so that a kiosk cannot crowd out the operator.
        if self._in_hand[role] >= self.settings.queue:
            raise Refusal(429, "the queue is full; try again shortly", _RETRY_SECONDS)
        return role

    def _check_size(self, size: int) -> None:
        if size > self.settings.max_upload:
            limit = f"{self.settings.max_upload_mb:g} MB"
            raise Refusal(413, f"the upload is over the limit of {limit}; send fewer or smaller files")

    def _limited(self, receive: Receive) -> Receive:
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
            self._check_size(size)
            return message

        return counting

    def _audited(self, send: Send, facts: dict[str, Any]) -> Send:
        """No answer leaves before its line is in the log."""

        async def recording(message: Message) -> None:
            if message["type"] == "http.response.start":
                self.audit.write({**facts, "status": message["status"]})
            await send(message)

        return recording


def _secured(send: Send) -> Send:
    async def with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_HEADERS)
        await send(message)

    return with_headers
