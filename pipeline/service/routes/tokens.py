"""The gallery's named tokens. Changing them waits for no enrolment or upgrade."""

from multibio.matchers.liveness import Camera
from multibio.pipeline.service import options, schemas
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.routing import Call, Routes
from multibio.pipeline.verbs.tokens import Token

routes = Routes()


@routes.add("admin", list[Token])
async def tokens(call: Call) -> object:
    """Those that are in force, from the oldest."""
    return await call.read_or([], call.backend.gallery.tokens)


@routes.add("admin", schemas.NewToken, options.TokenOptions)
async def add_token(call: Call, form: Form[options.TokenOptions]) -> object:
    """Make a token. This answer is the only place where its secret ever appears."""
    given, gallery = form.options, call.backend.gallery
    fields = given.model_dump()
    fields["camera"] = Camera.from_json(given.camera) if given.camera else None
    secret = await call.backend.write_at_once(call.token, lambda: gallery.add_token(**fields))
    call.facts["other_token"] = given.name
    return {"name": given.name, "token": secret}


@routes.add("admin", schemas.Revocation, options.RevokeOptions)
async def revoke_token(call: Call, form: Form[options.RevokeOptions]) -> object:
    """End a token, at once and on every server."""
    backend, name = call.backend, form.options.name
    await backend.write_at_once(call.token, backend.existing(lambda: backend.gallery.revoke_token(name)))
    call.facts["other_token"] = name
    return {"revoked": name}
