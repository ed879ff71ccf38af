"""The service itself: what it serves, and how it fares."""

from fastapi import Response

from multibio.pipeline.service import schemas
from multibio.pipeline.service.backend import Backend
from multibio.pipeline.service.metrics import MEDIA_TYPE
from multibio.pipeline.service.routing import Call, Routes
from multibio.pipeline.verbs.choice import listed, required_traits
from multibio.pipeline.verbs.tokens import Token

routes = Routes()


@routes.add(None, schemas.About)
async def about(call: Call) -> object:
    """What this token may do, and what is served."""
    backend, token = call.backend, call.token
    return schemas.About(
        role=_role(token),
        token=token,
        require=sorted(required_traits(token.require or listed(backend.settings.require))),
        traits=backend.traits,
        max_upload=backend.settings.max_upload,
        gallery=await backend.read(lambda: _gallery_state(backend)) if token.is_admin else None,
    )


@routes.add("metrics", "text/plain")
async def metrics(call: Call) -> object:
    """For Prometheus. They hold no name or id, of a person or of a token."""
    return Response(await call.backend.at_once(call.metrics.render), media_type=MEDIA_TYPE)


def _role(token: Token) -> schemas.Role:
    return "full" if token.is_admin else "verify" if [*token.can] == ["verify"] else "limited"


def _gallery_state(backend: Backend) -> schemas.GalleryState:
    gallery, exists = backend.gallery, backend.gallery.exists()
    people = len(gallery) if exists else 0
    return schemas.GalleryState(
        path=str(gallery.path), exists=exists, people=people, matchers=backend.enrolled()
    )
