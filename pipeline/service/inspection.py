"""What the matchers make of an upload: its quality, advice, and the pictures of ``multibio inspect``."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace

from multibio.datasets import Sample, SampleError
from multibio.matchers import Matcher, Panel
from multibio.pipeline.service.schemas import Inspection, Picture
from multibio.pipeline.verbs.inspect import draw_panels, stages


def inspect_samples(
    samples: Sequence[Sample], matchers: Sequence[Matcher], pictures: bool = True
) -> list[Inspection]:
    return [
        _inspect(sample, one, pictures)
        for sample in samples
        for one in matchers
        if one.modality == sample.modality
    ]


def pair_pictures(a: Sample, b: Sample, matchers: Sequence[Matcher]) -> list[Picture]:
    return [_picture(panel) for matcher in matchers for panel in stages(matcher, [a, b])]


def _inspect(sample: Sample, matcher: Matcher, drawn: bool) -> Inspection:
    names = {"name": sample.name, "modality": sample.modality, "matcher": matcher.name}
    try:
        template = matcher.extract(sample)
    except SampleError as error:
        return Inspection(**names, quality=None, advice=str(error), pictures=[])
    pictures = [*map(_picture, matcher.explain(sample))] if drawn else []
    return Inspection(**names, quality=template.quality, advice=template.advice, pictures=pictures)


def _picture(panel: Panel) -> Picture:
    """Each panel is a picture of its own, so that a page can arrange them for its width."""
    png = draw_panels([replace(panel, title="")])
    return Picture(title=panel.title, png=b64encode(png).decode(), span=panel.span)
