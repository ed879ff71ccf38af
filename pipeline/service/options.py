"""The text fields of each kind of form. They are the library's options, under the same names."""

from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from multibio.datasets.names import clean_name
from multibio.datasets.tables.numerals import to_number
from multibio.fusion.soft.model import DEFAULT_FORM
from multibio.matchers.own import is_model_file
from multibio.pipeline.verbs.upgrade import Missing

_LONGEST_NAME = 1000  # characters
_MOST_LISTED = 1000
_MOST_CHANNELS = 64
_LEAST_RATE = 1e-100  # far under any use, and still above zero when divided among a gallery's people


def _name(text: str) -> str:
    if not (name := clean_name(text)):
        raise ValueError("a name cannot be blank")
    return name


def _pair(text: str) -> str:
    if "=" not in text:
        raise ValueError("write it as NAME=VALUE")
    return text


def _matcher(text: str) -> str:
    if any(map(is_model_file, text.split(","))):
        raise ValueError(
            "a request cannot name a file; the operator gives a model to `multibio serve --matcher`"
        )
    return text


MatcherName = Annotated[str, AfterValidator(_matcher)]
Name = Annotated[str, Field(min_length=1, max_length=_LONGEST_NAME), AfterValidator(_name)]
Rate = Annotated[float, Field(ge=_LEAST_RATE, lt=1)]
Pair = Annotated[str, AfterValidator(_pair)]
Dpi = Annotated[float | None, Field(gt=0, description="Of fingerprint images, in place of what they say.")]
Matchers = Annotated[list[MatcherName], Field(description="In place of a trait's default.")]
Where = Annotated[list[Pair], Field(description="Only people with this attribute, as `site=north`.")]
Soft = Annotated[list[Pair], Field(description="A soft trait, as `height=172` or `eyes=brown`.")]
SoftForm = Annotated[str, Field(description="How soft traits count: `likelihood` or `weighted`.")]


def soft_values(pairs: list[str]) -> dict[str, float | str] | None:
    """A ``soft`` field as the library takes it."""
    texts = {name: text.strip() for name, _, text in (pair.partition("=") for pair in pairs)}
    numbers = {name: number for name, text in texts.items() if (number := to_number(text, ".")) is not None}
    return {**texts, **numbers} or None


class Options(BaseModel):
    """A field that is a list may be repeated.

    Attributes:
        sides: What the names of the sample fields start with: one prefix for each set of samples.
        upload: The field for files that are no samples, if it takes any.
        unrestricted: The text fields that a token without ``admin`` may set.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    sides: ClassVar[tuple[str, ...]] = ()
    upload: ClassVar[str | None] = None
    unrestricted: ClassVar[frozenset[str]] = frozenset()


# Forms with samples


class SampleOptions(Options):
    sides: ClassVar[tuple[str, ...]] = ("",)

    dpi: Dpi = None
    channel: int | None = Field(
        None, ge=1, le=_MOST_CHANNELS, description="The one channel of recordings to hear."
    )


class LiveOptions(SampleOptions):
    """Those of the requests whose faces can be checked for liveness."""

    live: bool = Field(False, description="Refuse a face that is not live.")
    challenge: str = Field("", max_length=_LONGEST_NAME, description="From `/challenge`. It implies `live`.")


class EnrolOptions(LiveOptions):
    unrestricted = frozenset({"subject", "attribute", "soft", "dpi", "channel", "challenge"})

    subject: Name
    attribute: list[Pair] = Field([], description="As `site=north`.")
    soft: Soft = []
    matcher: Matchers = []
    replace: bool = Field(False, description="Erase the person's earlier samples of these units.")
    force: bool = Field(False, description="Also enrol samples that seem to be someone else's.")


class ComparisonOptions(LiveOptions):
    """Those of the requests that a token's fixed traits, rate and attributes bind."""

    unrestricted = frozenset({"claim", "channel", "challenge"})

    require: list[str] = Field([], description="The traits needed, or `any`. A claim needs all enrolled.")


class VerifyOptions(ComparisonOptions):
    fmr: Rate | None = Field(None, description="The share of strangers that may match.")
    matcher: Matchers = []


class ClaimOptions(VerifyOptions):
    claim: Name
    serial: bool = Field(False, description="Stop at the first trait that decides.")
    where: Where = []
    soft: Soft = []
    soft_form: SoftForm = DEFAULT_FORM


class PairOptions(VerifyOptions):
    sides = ("a.", "b.")

    gallery: bool = Field(
        True, description="Use the gallery's training and calibration, if it has the traits."
    )


class SearchOptions(ComparisonOptions):
    top: int = Field(5, ge=1, le=_MOST_LISTED, description="How many people to list.")
    fpir: Rate | None = Field(None, description="The share of strangers that may be named; 0.01 by default.")
    shortlist: list[str] = Field([], description="Fast traits that pick the people whom the others rank.")
    where: Where = []
    soft: Soft = []
    soft_form: SoftForm = DEFAULT_FORM


class InspectOptions(SampleOptions):
    unrestricted = frozenset({"pictures", "dpi", "channel"})

    matcher: Matchers = []
    pictures: bool = Field(True, description="Without them, the answer comes far sooner.")


class InspectPairOptions(SampleOptions):
    sides = ("a.", "b.")

    matcher: Matchers = []


# Forms about people


class FindOptions(Options):
    search: str = Field("", max_length=_LONGEST_NAME, description="Words of a name, or an audit id.")
    where: Where = []
    offset: int = Field(0, ge=0, description="How many to pass over.")
    limit: int = Field(100, ge=1, le=_MOST_LISTED)


class PersonOptions(Options):
    subject: Name


class SetOptions(PersonOptions):
    attribute: list[Pair] = Field(min_length=1, description="As `site=north`, or `site=` to take it away.")


class RenameOptions(Options):
    old: Name
    new: Name


class JoinOptions(Options):
    kept: Name
    other: Name
    force: bool = Field(False, description="Join them even if they seem to be two people.")


class SelectionOptions(Options):
    modality: str | None = Field(None, description="Only the samples of this trait.")
    unit: str | None = Field(None, description="Only those of this unit; if it is empty, those with none.")
    sample: list[int] = Field([], description="Only those with these ids.")

    @property
    def selection(self) -> dict[str, Any]:
        """The conditions that were sent."""
        return self.model_dump(include=set(SelectionOptions.model_fields), exclude_unset=True)


class RelabelOptions(SelectionOptions, PersonOptions):
    to: str = Field(description="The right unit; empty for none.")


class RemoveOptions(SelectionOptions):
    subject: list[Name] = Field(min_length=1)


class PurgeOptions(Options):
    dry_run: bool = Field(False, description="Only list them.")


# Forms about the gallery


class DuplicateOptions(Options):
    false_pairs: float = Field(1.0, gt=0, description="How many findings may be expected by chance.")


class FusionOptions(Options):
    method: str
    normalize: str | None = None


class RestoreOptions(Options):
    upload = "copy"

    force: bool = Field(False, description="Also take a copy of another gallery, or a newer one.")


class UpgradeOptions(Options):
    upload = "source"

    matcher: list[MatcherName] = Field([], description="Where to go; by default, to the defaults.")
    missing: Missing | None = Field(None, description="Only in the last request: it erases what is not sent.")
    dpi: Dpi = None


class RevokeOptions(Options):
    name: str


class TokenOptions(Options):
    name: str
    can: list[str] = Field(min_length=1, description="Of verify, identify, enroll, metrics and admin.")
    require: list[str] = Field([], description="The traits that its requests need, or `any`.")
    fmr: Rate | None = Field(None, description="The share of strangers that may pass a claim or a search.")
    where: Where = []
    live: bool | None = Field(
        None, description="Its faces must be live; by default, if it verifies or identifies."
    )
    camera: str | None = Field(None, description="The text of a camera's profile.")
    challenge: bool = Field(False, description="Its faces must come as a clip that answers a `/challenge`.")
