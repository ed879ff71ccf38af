"""What the matchers make of samples, before anything is saved or decided."""

from multibio.datasets import InputError
from multibio.pipeline.inputs import Reader
from multibio.pipeline.service import schemas
from multibio.pipeline.service.forms import Form
from multibio.pipeline.service.inspection import inspect_samples, pair_pictures
from multibio.pipeline.service.options import InspectOptions, InspectPairOptions
from multibio.pipeline.service.routing import Call, Routes

routes = Routes()


@routes.add("enroll", list[schemas.Inspection], InspectOptions)
async def inspect(call: Call, form: Form[InspectOptions]) -> object:
    """Each sample's quality, advice on it, and pictures of the matcher's stages."""
    backend, options = call.backend, form.options
    samples = Reader(dpi=options.dpi, channel=options.channel).person(form.samples)
    return await backend.read(
        lambda: inspect_samples(samples, backend.matchers(form.traits, options.matcher), options.pictures)
    )


@routes.add("admin", list[schemas.Picture], InspectPairOptions)
async def inspect_pair(call: Call, form: Form[InspectPairOptions]) -> object:
    """Pictures of how one sample `a.TRAIT` compares with one `b.TRAIT`."""
    backend, options = call.backend, form.options
    if len(form.samples) != 2 or len(form.traits) != 1:
        raise InputError("give one sample on each side, of the same trait")
    a, b = Reader(dpi=options.dpi, channel=options.channel).person(form.samples)
    return await backend.read(lambda: pair_pictures(a, b, backend.matchers(form.traits, options.matcher)))
