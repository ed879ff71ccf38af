"""What every matcher does: extract, fit, reference, compare."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from multibio.datasets import InputError, Sample, SampleError
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates

State = Mapping[str, np.ndarray]
"""What ``fit`` learnt. Empty when nothing was."""

Box = tuple[int, int, int, int]
"""Left, top, width and height, in pixels of the upright, full-size image."""


@dataclass(frozen=True)
class Found:
    """One of the people in a sample that may hold several.

    Attributes:
        template: None if this person cannot be recognised; ``cause`` then says why.
        box: Where they are in a picture, or in their best frame of a clip.
        times: When they are in a recording or a clip, as starts and ends in seconds.
        channel: Which channel of a recording they are on, from 1, if its channels differ.
    """

    template: Template | None
    cause: str = ""
    box: Box | None = None
    times: tuple[tuple[float, float], ...] = ()
    channel: int | None = None


class NoSubject(SampleError):
    """A sample shows several people, and none is clearly its subject."""


class ModelUnavailable(InputError):
    """A pretrained model cannot be had. The message says how to get it."""


class Matcher(ABC):
    """One way to compare samples of one trait. An instance is shared between threads and never changes.

    Attributes:
        name: What ``--matcher`` calls it.
        modality: The trait that it reads.
        reveals: What someone who holds a template learns, as a phrase: "a small, recognisable picture".
        version: Raised whenever ``extract`` changes so that old templates no longer fit new ones.
        revision: Raised whenever raw scores change while templates still fit. A gallery then trains again
            from its templates, as its stored state and calibration no longer hold.
        models: The pretrained models that it runs, by name.
        needs_training: It is meant to be fitted, so a pair is compared only with a gallery.
        pools: ``reference`` merges a person's templates. Otherwise a person scores as their best template.
        ceiling: The best raw score that there can be: 1 for a cosine, 0 for minus a distance.
        kinds: Sorts of template that need their own calibration. A comparison is of the later of its two.
    """

    name: ClassVar[str]
    modality: ClassVar[str]
    reveals: ClassVar[str]
    version: ClassVar[int] = 1
    revision: ClassVar[int] = 1
    models: ClassVar[tuple[str, ...]] = ()
    needs_training: ClassVar[bool] = False
    pools: ClassVar[bool] = False
    ceiling: ClassVar[float | None] = None
    kinds: ClassVar[tuple[str, ...]] = ("sample",)

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it becomes that process's own instance."""
        return shared_instance, (type(self),)

    def load(self) -> None:  # noqa: B027
        """Get the pretrained models ready, or raise ``ModelUnavailable``. ``extract`` does so if need be."""

    @abstractmethod
    def extract(self, sample: Sample) -> Template:
        """One sample to one template, or a ``SampleError`` that tells the user what is wrong with it."""

    def extract_units(self, sample: Sample) -> list[Template]:
        """A template for each of one person's units in a sample, such as the fingers of a slap."""
        return [self.extract(sample)]

    def extract_all(self, sample: Sample) -> list[Found]:
        """Everyone in a sample that holds several people."""
        raise InputError(f"{self.name} cannot search for several people in one sample")

    def fit(self, people: Groups) -> State:
        """Learn from a gallery, deterministically. The state must also serve people enrolled afterwards."""
        return {}

    def reference(self, people: Groups, state: State) -> Groups:
        """Each group of templates to what is searched. A group's result does not depend on the others."""
        return people

    @abstractmethod
    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        """Raw scores, (probes, references), higher for more alike; NaN where two cannot be compared.

        ``references`` came from ``reference``. A score does not depend on the rest of the batch.
        """

    def compare_listed(
        self, probes: Templates, references: Groups, state: State, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """The raw scores at some places of ``compare``'s matrix, (places,), without working out the rest."""
        raw, order = np.empty(len(rows)), np.argsort(rows, kind="stable")
        distinct, starts = np.unique(rows[order], return_index=True)
        for row, own in zip(distinct, np.split(order, starts)[1:], strict=True):
            raw[own] = self.compare(probes.take([row]), references.take(columns[own]), state)[0]
        return raw

    def search(
        self, probes: Templates, references: Groups, state: State, keep: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The positions and raw scores of each probe's best references, both (probes, keep), in any order.

        ``keep`` is at most the number of references. A matcher with a cheap first stage overrides this: it
        may then miss a reference, but the scores are those of ``compare``.
        """
        scores = self.compare(probes, references, state)
        best = np.argpartition(-scores, keep - 1, axis=1)[:, :keep]
        return best, np.take_along_axis(scores, best, axis=1)

    def export(self, template: Template) -> bytes:
        """A template in the trait's standard format, for other systems."""
        raise InputError(f"{self.name} has no standard format to export")

    def explain(self, sample: Sample) -> list[Panel]:
        """Pictures of the stages of ``extract``."""
        return []

    def explain_pair(self, first: Sample, second: Sample) -> list[Panel]:
        """Pictures of how two samples compare."""
        return self.explain(first) + self.explain(second)

    def explain_state(self, state: State) -> list[Panel]:
        """Pictures of what ``fit`` learnt."""
        return []


@cache
def shared_instance(matcher: type[Matcher]) -> Any:
    return matcher()
