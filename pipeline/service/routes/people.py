"""Finding, changing and erasing people and their samples."""

from dataclasses import asdict

from fastapi import Response

from multibio.pipeline.service import options, schemas
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.routing import Call, Routes
from multibio.pipeline.verbs.directory import Listed, Page

routes = Routes()

_ZIP = "application/zip"


@routes.add("admin", list[Listed])
async def people(call: Call) -> object:
    """Everyone, in the order of their names."""
    return (await call.read_or(Page(0, []), call.backend.gallery.find)).people


@routes.add("admin", Page, options.FindOptions, path="/people")
async def find_people(call: Call, form: Form[options.FindOptions]) -> object:
    """A page of those who fit a search."""
    return await call.read_or(Page(0, []), lambda: call.backend.gallery.find(**form.options.model_dump()))


@routes.add("admin", schemas.Person, options.PersonOptions)
async def show(call: Call, form: Form[options.PersonOptions]) -> object:
    """A person's attributes and samples."""
    await call.note([form.options.subject])
    return await _person(call, form.options.subject)


@routes.add("admin", schemas.Person, options.SetOptions)
async def set_(call: Call, form: Form[options.SetOptions]) -> object:
    """Give a person attributes. An empty value takes one away."""
    given = form.options
    await call.note([given.subject])
    await call.change(lambda: call.backend.gallery.set(given.subject, given.attribute))
    return await _person(call, given.subject)


@routes.add("admin", schemas.Person, options.RenameOptions)
async def rename(call: Call, form: Form[options.RenameOptions]) -> object:
    """Give a person a name that nobody has."""
    given = form.options
    await call.note([given.old, given.new])
    await call.change(lambda: call.backend.gallery.rename(given.old, given.new))
    return await _person(call, given.new)


@routes.add("admin", schemas.Person, options.JoinOptions)
async def join(call: Call, form: Form[options.JoinOptions]) -> object:
    """Make one person of two names."""
    given = form.options
    await call.note([given.kept, given.other], force=given.force)
    await call.change(lambda: call.backend.gallery.join(given.kept, given.other, force=given.force))
    return await _person(call, given.kept)


@routes.add("admin", schemas.Person, options.RelabelOptions)
async def relabel(call: Call, form: Form[options.RelabelOptions]) -> object:
    """Correct the unit of some of a person's samples."""
    given = form.options
    await call.note([given.subject])
    await call.change(lambda: call.backend.gallery.relabel(given.subject, given.to, **given.selection))
    return await _person(call, given.subject)


@routes.add("admin", schemas.Removal, options.RemoveOptions)
async def remove(call: Call, form: Form[options.RemoveOptions]) -> object:
    """Erase people, or only some of their samples. If any name is unknown, it is a 404 and nothing goes."""
    subjects, selection = list(dict.fromkeys(form.options.subject)), form.options.selection
    await call.note(subjects)
    count = await call.change(lambda: call.backend.gallery.remove(*subjects, **selection))
    return {"removed": [], "samples": count} if selection else {"removed": subjects}


@routes.add("admin", schemas.Removal, options.PurgeOptions)
async def purge(call: Call, form: Form[options.PurgeOptions]) -> object:
    """Erase everyone who has expired."""
    names = await call.change(lambda: call.backend.gallery.purge(dry_run=form.options.dry_run))
    await call.note(names, dry_run=form.options.dry_run)
    return {"removed": names}


@routes.add("admin", _ZIP, options.PersonOptions)
async def export(call: Call, form: Form[options.PersonOptions]) -> object:
    """Everything that is held about a person. It has their templates, and is not encrypted."""
    backend, subject = call.backend, form.options.subject
    await call.note([subject])
    content = await call.change(lambda: backend.gallery.export(subject, request_log=backend.settings.audit))
    return Response(content, media_type=_ZIP, headers=schemas.attachment("person.zip"))


async def _person(call: Call, subject: str) -> object:
    person = await call.read(lambda: call.backend.gallery.show(subject))
    return asdict(person) | {"id": (await call.backend.ids([subject]))[0]}
