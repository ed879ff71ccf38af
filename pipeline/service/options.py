"""The text fields of each kind of form. They are the library's options, under the same names."""

from typing import Annotated, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from multibio.datasets.names import clean_name

_LONGEST_NAME = 1000  # characters
_MOST_CANDIDATES = 1000
_MOST_CHANNELS = 64
_LEAST_RATE = 1e-100  # far under any use, and still above zero when divided among a gallery's people


def _name(text: str) -> str:
    if not (name := clean_name(text)):
        raise ValueError("a name cannot be blank")
    return name


Name = Annotated[str, Field(min_length=1, max_length=_LONGEST_NAME), AfterValidator(_name)]
Rate = Annotated[float, Field(ge=_LEAST_RATE, lt=1)]
Matchers = Annotated[list[str], Field(description="In place of a trait's default.")]


class Options(BaseModel):
    """A field that is a list may be repeated.

    Attributes:
        sides: What the names of the sample fields start with: one prefix for each set of samples.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    sides: ClassVar[tuple[str, ...]] = ()


class SampleOptions(Options):
    sides: ClassVar[tuple[str, ...]] = ("",)

    dpi: float | None = Field(None, gt=0, description="Of fingerprint images, in place of what they say.")
    channel: int | None = Field(
        None, ge=1, le=_MOST_CHANNELS, description="The one channel of recordings to hear."
    )


class EnrolOptions(SampleOptions):
    subject: Name
    matcher: Matchers = []
    replace: bool = Field(False, description="Erase the person's earlier samples of these units.")
    force: bool = Field(False, description="Also enrol samples that seem to be someone else's.")


class VerifyOptions(SampleOptions):
    fmr: Rate | None = Field(None, description="The share of strangers that may match.")
    require: list[str] = Field([], description="The traits needed, or `any`. A claim needs all enrolled.")


class ClaimOptions(VerifyOptions):
    claim: Name
    matcher: Matchers = []
    serial: bool = Field(False, description="Stop at the first trait that decides.")


class PairOptions(VerifyOptions):
    sides: ClassVar[tuple[str, ...]] = ("a.", "b.")

    matcher: Matchers = []
    gallery: bool = Field(
        True, description="Use the gallery's training and calibration, if it has the traits."
    )


class SearchOptions(SampleOptions):
    top: int = Field(5, ge=1, le=_MOST_CANDIDATES, description="How many people to list.")
    fpir: Rate | None = Field(None, description="The share of strangers that may be named; 0.01 by default.")
    shortlist: list[str] = Field([], description="Fast traits that pick the people whom the others rank.")


class InspectOptions(SampleOptions):
    matcher: Matchers = []


class RemoveOptions(Options):
    subject: list[Name] = Field(min_length=1)
