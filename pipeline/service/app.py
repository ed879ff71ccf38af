"""The application: the routes, health and the page, behind the gate; and the status of each error."""

import threading
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from multibio.datasets import InputError
from multibio.datasets.notices import log
from multibio.matchers.contract import ModelUnavailable
from multibio.pipeline.service.access import Tokens
from multibio.pipeline.service.audit import AuditLog
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.gate import PAGE_FILES, Gate
from multibio.pipeline.service.routes import Routes
from multibio.pipeline.service.schemas import Health, Json, Refusal
from multibio.pipeline.store.errors import GalleryError, UnknownSubject

_PAGE = Path(__file__).parent / "page"


def create_app(backend: Backend, tokens: Tokens, audit: AuditLog, ready: threading.Event) -> Gate:
    # FastAPI's own pages of documentation load their scripts from another host.
    app = FastAPI(
        title="multibio", version=version("multibio"), docs_url=None, redoc_url=None, redirect_slashes=False
    )
    app.include_router(Routes(backend).router)

    @app.get("/health", operation_id="health", response_model=Health, responses={503: {"model": Health}})
    async def health() -> Response:
        """Ready once the models are loaded and the kernels compiled. It needs no token."""
        return Json({"status": "ready"}) if ready.is_set() else Json({"status": "starting"}, 503)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    app.mount(PAGE_FILES, StaticFiles(directory=_PAGE))
    for kind in (Refusal, InputError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer_error)
    description = app.openapi()  # FastAPI keeps this very object, and serves it
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return Gate(app, {*description["paths"], "/openapi.json"}, tokens, backend.settings, audit, ready)


async def _answer_error(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return error.response()
        case HTTPException():
            response = Refusal(error.status_code, error.detail.lower()).response()
            response.headers.update(error.headers or {})
            return response
        case GalleryError() | ModelUnavailable():
            log.error("%s", error)
            return Refusal(503, str(error) if request.state.role == "full" else "out of service").response()
        case InputError():
            return Refusal(404 if isinstance(error, UnknownSubject) else 422, str(error)).response()
    return Refusal(500, "the service failed; its output says how").response()
