"""Templates for other systems."""

from multibio.datasets import InputError, SampleError
from multibio.matchers import default_matcher
from multibio.matchers.registry import exportable
from multibio.pipeline.inputs import Reader, Source


def export(sample: Source, modality: str | None = None, *, dpi: float | None = None) -> bytes:
    """A sample's template in its trait's standard format. For a print that is ISO/IEC 19794-2:2005."""
    one, *others = Reader(modality, dpi=dpi).assume(exportable()).person(sample)
    if others:
        raise InputError("give one sample to export")
    matcher = default_matcher(one.modality)
    try:
        return matcher.export(matcher.extract(one))
    except SampleError as error:
        raise InputError(f"{one.name}: {error}") from error
