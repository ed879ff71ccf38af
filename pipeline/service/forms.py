"""Multipart forms to options and samples, in memory only; and their description for OpenAPI."""

import logging
import sys
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_origin

from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from multibio.datasets import Sample
from multibio.datasets.traits import clean_modality, clean_unit
from multibio.pipeline.service.options import Options
from multibio.pipeline.service.schemas import Refusal

Kind = TypeVar("Kind", bound=Options)

_MULTIPART = "multipart/form-data"
_MOST_FILES = 100
_MOST_FIELDS = 1000
_OPEN_TO_VERIFY_TOKEN = {"claim"}

# A malformed form is the client's to hear of, not the terminal's.
logging.getLogger("python_multipart").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Form(Generic[Kind]):
    """``sides`` has the samples of each of the options' prefixes, in the order sent."""

    options: Kind
    sides: list[list[Sample]]

    @property
    def samples(self) -> list[Sample]:
        return [sample for side in self.sides for sample in side]

    @property
    def traits(self) -> list[str]:
        return sorted({sample.modality for sample in self.samples})


class _InMemory(MultiPartParser):
    spool_max_size = sys.maxsize  # past this, Starlette moves a file to disk
    ended = False

    def on_end(self) -> None:
        self.ended = True


async def read_form(request: Request, kind: type[Kind], traits: Collection[str]) -> Form[Kind]:
    """A file's field is named by its trait, or ``trait/unit``. Text fields are options."""
    texts: dict[str, list[str]] = defaultdict(list)
    sides: dict[str, list[Sample]] = {side: [] for side in kind.sides}
    for name, value in (await _parse(request)).multi_items():
        side, trait, unit = _meaning(name, kind)
        if isinstance(value, UploadFile):
            if side is None or trait not in traits:
                raise Refusal(422, f"{name!r} is no field for a file; {_hint(kind, traits)}")
            label = f"{name}/{value.filename}" if value.filename else name
            sides[side].append(Sample(await value.read(), trait, label, unit))
            await value.close()
        elif side is not None and trait in traits:
            raise Refusal(422, f"{name} must be sent as a file, with a file name, not as text")
        else:
            texts[name].append(value)
    if request.state.role == "verify" and (barred := texts.keys() - _OPEN_TO_VERIFY_TOKEN):
        raise Refusal(403, f"this token cannot set {', '.join(sorted(barred))}")
    if not all(sides.values()):
        raise Refusal(422, f"samples are missing; {_hint(kind, traits)}")
    return Form(_options(kind, texts), list(sides.values()))


def describe_form(kind: type[Options], traits: Collection[str]) -> dict[str, Any]:
    """A route's ``openapi_extra``."""
    files = {"type": "array", "items": {"type": "string", "format": "binary"}}
    schema = kind.model_json_schema()
    if kind.sides:
        schema["properties"] |= {side + trait: files for side in kind.sides for trait in traits}
        schema["additionalProperties"] = files
        schema["description"] = "A file's field may also name its unit, as in `fingerprint/left-index`."
    return {"requestBody": {"required": True, "content": {_MULTIPART: {"schema": schema}}}}


async def _parse(request: Request) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith(_MULTIPART):
        raise Refusal(415, f"send the form as {_MULTIPART}")
    parser = _InMemory(request.headers, request.stream(), max_files=_MOST_FILES, max_fields=_MOST_FIELDS)
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError, ClientDisconnect) as error:
        raise Refusal(400, f"the form cannot be read: {str(error) or 'it was cut short'}") from error
    if not parser.ended:  # the parser drops an unfinished part in silence
        raise Refusal(400, "the form cannot be read: it was cut short")
    return form


def _meaning(name: str, kind: type[Options]) -> tuple[str | None, str, str]:
    """The side, trait and unit that a field's name would give a sample."""
    side = next((side for side in kind.sides if name.startswith(side)), None)
    trait, _, unit = name.removeprefix(side or "").partition("/")
    return side, clean_modality(trait), unit and clean_unit(unit)


def _hint(kind: type[Options], traits: Collection[str]) -> str:
    if not kind.sides:
        return "this form takes none"
    fields = " and ".join(f"{side}TRAIT" for side in kind.sides)
    return f"send files as {fields}, where TRAIT is one of {', '.join(traits)}"


def _options(kind: type[Kind], texts: dict[str, list[str]]) -> Kind:
    lists = {name for name, field in kind.model_fields.items() if get_origin(field.annotation) is list}
    if repeated := [name for name, values in texts.items() if len(values) > 1 and name not in lists]:
        raise Refusal(422, f"{repeated[0]} is given more than once")
    try:
        return kind.model_validate({name: all_ if name in lists else all_[0] for name, all_ in texts.items()})
    except ValidationError as error:
        causes = (f"{one['loc'][0]}: {one['msg'].lower()}" for one in error.errors())
        raise Refusal(422, "; ".join(causes)) from error
