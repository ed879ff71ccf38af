"""The application: the routes, health and the page, behind the gate."""

import asyncio
import threading
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Scope

from multibio.datasets import InputError
from multibio.pipeline.service.access import Tokens
from multibio.pipeline.service.audit import AuditLog
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.challenges import Challenges
from multibio.pipeline.service.errors import refusal_for
from multibio.pipeline.service.gate import PAGE_FILES, Gate
from multibio.pipeline.service.metrics import Metrics
from multibio.pipeline.service.routes import ROUTES
from multibio.pipeline.service.schemas import Error, Health, Json, Refusal
from multibio.pipeline.service.throttle import throttle_for
from multibio.pipeline.store.errors import GalleryError

_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


def create_app(backend: Backend, tokens: Tokens, audit: AuditLog, ready: threading.Event) -> Gate:
    # FastAPI's own pages of documentation load their scripts from another host.
    app = FastAPI(
        title="multibio", version=version("multibio"), docs_url=None, redoc_url=None, redirect_slashes=False
    )
    router = APIRouter(responses={"4XX": {"model": Error}, 503: {"model": Error}})
    throttle, metrics = throttle_for(backend.gallery), Metrics(backend.gallery)
    challenges = Challenges(backend.gallery.ledger)
    for route in ROUTES:
        route.add_to(router, backend, throttle, challenges, metrics)
    app.include_router(router)

    @app.get("/health", operation_id="health", response_model=Health, responses={503: {"model": Health}})
    async def health() -> Response:
        """Ready once the models and kernels are loaded, while the gallery can be reached. It needs no token."""
        if not ready.is_set():
            return Json({"status": "starting"}, 503)
        try:
            await asyncio.to_thread(
                ledger.require_writable if (ledger := backend.gallery.ledger) else backend.gallery.exists
            )
        except GalleryError:
            return Json({"status": "unavailable"}, 503)
        return Json({"status": "ready"})

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", media_type="text/html")

    app.mount(PAGE_FILES, _PageFiles(directory=_PAGE))
    for kind in (Refusal, InputError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer_error)
    description = app.openapi()  # FastAPI keeps this very object, and serves it
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return Gate(app, {route.path: route for route in ROUTES}, tokens, backend, audit, metrics, ready)


async def _answer_error(request: Request, error: Exception) -> Response:
    caller = getattr(request.state, "caller", None)  # the page's files need no token
    response = refusal_for(error, caller and caller.token).response()
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


class _PageFiles(StaticFiles):
    """Python takes media types from the system, and on Windows other programs often spoil those."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if media_type := _MEDIA_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = f"{media_type}; charset=utf-8"
        return response
