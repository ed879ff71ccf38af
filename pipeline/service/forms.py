"""Multipart forms to options and samples, in memory only; and their description for OpenAPI."""

import asyncio
import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar, get_origin

from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from multibio.datasets import Sample
from multibio.datasets.traits import CLIP_WORDS, clean_modality, clean_unit, clip_traits
from multibio.matchers.liveness import LiveCheck
from multibio.pipeline.service.options import Options
from multibio.pipeline.service.schemas import Refusal

Kind = TypeVar("Kind", bound=Options)

_MULTIPART = "multipart/form-data"
_CLIP = CLIP_WORDS[0]
_MOST_FILES = 100
_MOST_FIELDS = 1000

# A malformed form is the client's to hear of, not the terminal's.
logging.getLogger("python_multipart").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Form(Generic[Kind]):
    """``sides`` has the samples of each of the options' prefixes, in the order sent.

    ``files`` are the contents of its ``upload`` field, and ``live`` is what its faces must pass.
    """

    options: Kind
    sides: list[list[Sample]]
    files: list[bytes]
    live: LiveCheck | bool = False

    @property
    def samples(self) -> list[Sample]:
        return [sample for side in self.sides for sample in side]

    @property
    def traits(self) -> list[str]:
        return sorted({sample.modality for sample in self.samples})

    def narrowed(self, modality: str) -> Self:
        """Without the other traits of the clips that give this one."""
        clips = {id(sample.source) for sample in self.samples if sample.modality == modality}
        sides = [
            [s for s in side if s.modality == modality or id(s.source) not in clips] for side in self.sides
        ]
        return replace(self, sides=sides)


class _InMemory(MultiPartParser):
    spool_max_size = sys.maxsize  # past this, Starlette moves a file to disk
    ended = False

    def on_end(self) -> None:
        self.ended = True


async def read_form(
    request: Request,
    kind: type[Kind],
    traits: Collection[str],
    check_fields: Callable[[Collection[str]], None],
) -> Form[Kind]:
    """A file's field is named by its trait, ``trait/unit`` or ``clip``. Text fields are options, if they pass."""
    files: list[bytes] = []
    texts: dict[str, list[str]] = defaultdict(list)
    sides: dict[str, list[Sample]] = {side: [] for side in kind.sides}
    for name, value in (await _parse(request)).multi_items():
        side, trait, unit = _meaning(name, kind)
        if isinstance(value, UploadFile) and name == kind.upload:
            files.append(await value.read())
            await value.close()
        elif isinstance(value, UploadFile):
            if side is None or trait not in (*traits, *CLIP_WORDS):
                raise Refusal(
                    422,
                    f"{name!r} is no field for a file; {_hint(kind, traits)}",
                    code="bad-option",
                    field=name,
                )
            contents = await value.read()
            await value.close()
            for field, own in await _fields_of(name, side, trait, contents, traits):
                label = f"{field}/{value.filename}" if value.filename else field
                while any(label == other.name for other in sides[side]):  # reports tell samples apart by name
                    label += " (again)"
                sides[side].append(Sample(contents, own, label, unit))
        elif name == kind.upload or (side is not None and trait in (*traits, *CLIP_WORDS)):
            raise Refusal(
                422,
                f"{name} must be sent as a file, with a file name, not as text",
                code="bad-option",
                field=name,
            )
        else:
            texts[name].append(value)
    check_fields(texts.keys())
    if not all(sides.values()):
        raise Refusal(422, f"samples are missing; {_hint(kind, traits)}", code="missing-file")
    return Form(_options(kind, texts), list(sides.values()), files)


def describe_form(kind: type[Options], traits: Collection[str]) -> dict[str, Any]:
    """A route's ``openapi_extra``."""
    files = {"type": "array", "items": {"type": "string", "format": "binary"}}
    schema = kind.model_json_schema()
    if kind.sides:
        schema["properties"] |= {side + trait: files for side in kind.sides for trait in (*traits, _CLIP)}
        schema["additionalProperties"] = files
        schema["description"] = (
            "A file's field may also name its unit, as in `fingerprint/left-index`. "
            f"An MP4, MOV or WebM sent as `{_CLIP}` gives both face and voice."
        )
    if kind.upload:
        schema["properties"][kind.upload] = files
    return {"requestBody": {"required": True, "content": {_MULTIPART: {"schema": schema}}}}


async def _parse(request: Request) -> FormData:
    if (
        "content-type" not in request.headers and not await request.body()
    ):  # as clients send a form with no field
        return FormData()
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


async def _fields_of(
    name: str, side: str, trait: str, contents: bytes, traits: Collection[str]
) -> list[tuple[str, str]]:
    """The fields and traits of an upload. A clip counts as sent under each trait that it gives."""
    if trait not in CLIP_WORDS:
        return [(name, trait)]
    given = await asyncio.to_thread(clip_traits, Sample(contents, trait))
    if fields := [(side + own, own) for own in given if own in traits]:
        return fields
    cause = f"gives only {' and '.join(given)}, which is not served" if given else "is no MP4, MOV or WebM"
    raise Refusal(422, f"the file sent as {name} {cause}", code="unusable-sample", field=name)


def _hint(kind: type[Options], traits: Collection[str]) -> str:
    if not kind.sides:
        return f"send files as {kind.upload}" if kind.upload else "this form takes none"
    fields = " and ".join(f"{side}TRAIT" for side in kind.sides)
    return f"send files as {fields}, where TRAIT is one of {', '.join(traits)}, or {_CLIP} for a video"


def _options(kind: type[Kind], texts: dict[str, list[str]]) -> Kind:
    lists = {name for name, field in kind.model_fields.items() if get_origin(field.annotation) is list}
    if repeated := [name for name, values in texts.items() if len(values) > 1 and name not in lists]:
        raise Refusal(422, f"{repeated[0]} is given more than once", code="bad-option", field=repeated[0])
    try:
        return kind.model_validate({name: all_ if name in lists else all_[0] for name, all_ in texts.items()})
    except ValidationError as error:
        problems = error.errors()
        reason = "; ".join(map(_cause, problems))
        raise Refusal(422, reason, code="bad-option", field=problems[0]["loc"][0]) from error


def _cause(problem: Mapping[str, Any]) -> str:
    """Our own validators' words come without the kind of their exception."""
    words = problem["ctx"]["error"] if problem["type"] == "value_error" else problem["msg"].lower()
    return f"{problem['loc'][0]}: {words}"
