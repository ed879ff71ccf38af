"""Pictures of what a matcher sees: the stages of one sample, a pair, or what a gallery learnt."""

import threading
from collections.abc import Sequence
from io import BytesIO

from multibio.datasets import InputError, Sample, SampleError
from multibio.datasets.notices import log
from multibio.matchers import Matcher, Panel
from multibio.pipeline.inputs import Reader, Source
from multibio.pipeline.store.address import Place
from multibio.pipeline.verbs.choice import Names, OpenGallery, choose_matchers, index_of

_COLUMNS = 4
_PANEL_INCHES = 3.2
_drawing = threading.Lock()  # Matplotlib's text layout is not thread-safe


def inspect(
    first: Source | None = None,
    second: Source | None = None,
    modality: str | None = None,
    *,
    matcher: Names = None,
    gallery: OpenGallery | Place | None = None,
    rate: float | None = None,
    dpi: float | None = None,
    channel: int | None = None,
) -> bytes:
    """A PNG of a sample's stages, or of how two compare. A gallery adds what its matchers learnt."""
    index = index_of(gallery)
    enrolled = index.matchers() if index else {}
    reader = Reader(modality, rate, dpi, channel).assume(enrolled)
    sides = [reader.person(given) for given in (first, second) if given is not None]
    traits = set.intersection(*({sample.modality for sample in side} for side in sides)) if sides else set()
    most = max((sum(s.modality == trait for side in sides for s in side) for trait in traits), default=0)
    if most > 2 or not (traits or (index and not sides)):
        raise InputError("give one sample, two of the same trait, or a gallery")
    panels = _usable_stages(choose_matchers(sorted(traits), matcher, enrolled), sides) if sides else []
    if index:
        for scorer in index.scorers(traits or ([reader.modality] if reader.modality else enrolled)):
            panels += scorer.matcher.explain_state(scorer.state)
    if not panels:
        cause = "its matcher has no pictures" if sides else "the gallery has no trained matcher with pictures"
        raise InputError(f"there is nothing to draw: {cause}, as eigenface has")
    return draw_panels(panels)


def _usable_stages(matchers: Sequence[Matcher], sides: Sequence[Sequence[Sample]]) -> list[Panel]:
    """Each matcher's pictures. Of a clip's two traits, one that is unusable is only warned of."""
    panels, errors = [], []
    for matcher in matchers:
        try:
            panels += stages(matcher, [s for side in sides for s in side if s.modality == matcher.modality])
        except InputError as error:
            errors.append(error)
    if errors and not panels:
        raise errors[0]
    for cause in errors:
        log.warning("Left out %s", cause)
    return panels


def stages(matcher: Matcher, samples: Sequence[Sample]) -> list[Panel]:
    """What a matcher makes of one sample, or of a pair."""
    for sample in samples:
        try:
            matcher.extract(sample)
        except SampleError as error:
            raise InputError(f"{sample.name}: {error}", code="unusable-sample") from error
    return matcher.explain(*samples) if len(samples) == 1 else matcher.explain_pair(*samples)


def draw_panels(panels: Sequence[Panel]) -> bytes:
    """The panels in rows, as a PNG."""
    from matplotlib.figure import Figure

    cells = sum(panel.span for panel in panels)
    columns = max(_columns(cells), *(panel.span for panel in panels))
    places, row, column = [], 0, 0
    for panel in panels:
        if column + panel.span > columns:
            row, column = row + 1, 0
        places.append((row, slice(column, column + panel.span)))
        column += panel.span
    with _drawing:
        figure = Figure((columns * _PANEL_INCHES, (row + 1) * _PANEL_INCHES), dpi=110, layout="constrained")
        grid = figure.add_gridspec(row + 1, columns)
        for panel, place in zip(panels, places, strict=True):
            axes = figure.add_subplot(grid[place])
            if panel.image is not None:
                axes.imshow(panel.image, cmap="gray")
                axes.set_axis_off()
                axes.set_autoscale_on(False)
            if panel.draw:
                panel.draw(axes)
            axes.set_title(panel.title, fontsize=10, parse_math=False)
        figure.savefig(picture := BytesIO(), format="png", metadata={"Software": "multibio inspect"})
    return picture.getvalue()


def _columns(cells: int) -> int:
    """The width that leaves the fewest cells empty."""
    return (
        cells if cells <= _COLUMNS else min((_COLUMNS, _COLUMNS - 1, _COLUMNS + 1), key=lambda n: -cells % n)
    )
