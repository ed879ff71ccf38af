"""Looking after the gallery as a whole. Files go by download and upload, never by a path on the server."""

import os
from dataclasses import asdict
from typing import Any

from fastapi.responses import StreamingResponse

from multibio.pipeline.service import options, schemas, transfers
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.routing import Call, Routes
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.verbs.info import GalleryInfo

routes = Routes()

_BYTES = "application/octet-stream"


@routes.add("admin", GalleryInfo)
async def info(call: Call) -> object:
    """What the gallery holds, the error rates to expect of it, and advice."""
    return await call.read(call.backend.gallery.info)


@routes.add("admin", list[dict[str, Any]])
async def audit(call: Call) -> object:
    """Every change to the gallery, from the first."""
    return await call.read(call.backend.gallery.audit)


@routes.add("admin", list[schemas.Finding], options.DuplicateOptions)
async def duplicates(call: Call, form: Form[options.DuplicateOptions]) -> object:
    """People under two names, misfiled samples, and names that hold two people; the surest first."""
    found = await call.read(lambda: call.backend.gallery.duplicates(form.options.false_pairs))
    return [asdict(one) | {"finding": one.finding} for one in found]


@routes.add("admin", GalleryInfo, options.FusionOptions)
async def fusion(call: Call, form: Form[options.FusionOptions]) -> object:
    """Choose how the gallery fuses its traits from now on."""
    await call.change(lambda: call.backend.gallery.set_fusion(form.options.method, form.options.normalize))
    return await call.read(call.backend.gallery.info)


@routes.add("admin", _BYTES)
async def backup(call: Call) -> object:
    """A consistent copy of the gallery, under the same key if it is encrypted."""
    copy = await call.read(lambda: transfers.backup(call.backend.gallery))
    headers = schemas.attachment("backup.gallery") | {"Content-Length": str(os.fstat(copy.fileno()).st_size)}
    return StreamingResponse(transfers.chunks(copy), media_type=_BYTES, headers=headers)


@routes.add(
    "admin",
    schemas.Restoration,
    options.RestoreOptions,
    too_large="run `multibio gallery restore` on the server, or raise --max-upload",
)
async def restore(call: Call, form: Form[options.RestoreOptions]) -> object:
    """Put the backup that is sent as `copy` in the gallery's place. The tokens stay as they are."""
    if len(form.files) != 1:
        raise Refusal(422, "send the backup as one file, called copy", code="missing-file")
    gallery, force = call.backend.gallery, form.options.force
    back = await call.backend.write(call.token, lambda: transfers.restore(gallery, form.files[0], force))
    await call.note(back, force=force)
    return {"back": back}


@routes.add(
    "admin",
    schemas.Upgrade,
    options.UpgradeOptions,
    too_large="send fewer files in each request, or run `multibio gallery upgrade` on the server",
)
async def upgrade(call: Call, form: Form[options.UpgradeOptions]) -> object:
    """Move traits to other matchers, from files sent as `source`. Go on with more until it has `switched`."""
    given, sources = form.options, form.files
    done = await call.change(
        lambda: call.backend.gallery.upgrade(
            sources, matcher=given.matcher, missing=given.missing, dpi=given.dpi
        )
    )
    await call.note(done.missing if done.switched else [], switched=done.switched)
    missing = {name: [one._asdict() for one in samples] for name, samples in done.missing.items()}
    return asdict(done) | {"missing": missing}
