"""What the matchers of users' face and speaker networks share."""

import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from multibio.datasets import SampleError
from multibio.matchers.cohort import Cohort
from multibio.matchers.contract import ModelUnavailable, State
from multibio.matchers.networks.runtime import Network
from multibio.matchers.own import files
from multibio.matchers.own.caution import caution_of, lowered
from multibio.matchers.own.description import Description
from multibio.matchers.own.graph import cause_of, keep_embedding
from multibio.matchers.own.model import OwnModel
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import VectorMatcher, unit_rows


class OwnMatcher(VectorMatcher):
    """A user's network, which embeds what the trait's default matcher has found and accepted.

    The score is the cosine, lowered where both samples show a condition that makes strangers alike.

    Attributes:
        guide: That matcher. It also gives the sample's quality and its caution.
        poor_caution: What a poor quality adds to that, beyond what the guide's cohort finds.
    """

    guide: VectorMatcher
    poor_caution = 0.0

    def __init__(self, model: OwnModel) -> None:
        self.model, self.description = model, model.description
        self.name = model.name  # type: ignore[misc]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process is told where the file was found, if it was. A search needs no file."""
        with suppress(ModelUnavailable):
            return own_matcher, (replace(self.model, file=self.model.find()),)
        return own_matcher, (self.model,)

    def load(self) -> None:
        self.model.find()
        self.guide.load()
        with self._running():
            self._network.load()

    def embed(self, templates: Templates, state: State) -> np.ndarray:
        return templates.stack("vector")

    def cohort(self, state: State) -> Cohort | None:
        return None

    def reference(self, people: Groups, state: State) -> Groups:
        rows = super().reference(people, state).rows
        cautions = (people.sums(people.rows.data["caution"]) / people.sizes).astype(np.float32)
        data, offsets = {"caution": cautions}, {"caution": np.arange(len(people) + 1)}
        return Groups.singles(replace(rows, data={**rows.data, **data}, offsets={**rows.offsets, **offsets}))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        cosines = super().compare(probes, references, state)
        return lowered(cosines, probes.stack("caution"), references.rows.data["caution"])

    def compare_listed(
        self, probes: Templates, references: Groups, state: State, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        cosines = super().compare_listed(probes, references, state, rows, columns)
        return lowered(cosines, probes.data["caution"][rows], references.rows.data["caution"][columns])

    def arrays(
        self, guided: Template, inputs: Iterable[np.ndarray], weights: Sequence[float] | None = None
    ) -> dict[str, np.ndarray]:
        """A template's, from the guide's template and the network's inputs, each without its batch axis."""
        with self._running():
            outputs = np.array([self._network(one[None])[0].ravel() for one in inputs])
        if not np.isfinite(outputs).all() or not outputs.any():
            raise SampleError(f"{self.name} gives no usable embedding of it; check the model's description")
        [vector] = unit_rows(np.average(outputs, axis=0, weights=weights)[None])
        caution = caution_of(guided, self.guide, self.poor_caution) if self.description.caution else 0
        return {"vector": vector, "caution": np.array([caution], np.float32)}

    @cached_property
    def _network(self) -> Network:
        model = self.model
        return _network(model.find(), model.sha256, model.size, model.description)

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise ModelUnavailable(
                f"{self.model.file}: OpenVINO cannot run it ({cause_of(error)})"
            ) from error


@cache
def own_matcher(model: OwnModel) -> OwnMatcher:
    """The shared instance for a model. It opens no file until it is loaded."""
    modality = model.description.modality
    kind: type[OwnMatcher] = pkgutil.resolve_name(f"multibio.matchers.own.{modality}:Own{modality.title()}")
    return kind(model)


@cache
def _network(file: Path, sha256: str, size: int, description: Description) -> Network:
    """It is exact, as nobody has checked how this network bears a lower precision."""
    checked = partial(files.find, file, sha256, size, None)
    return Network(checked, description.shape(), exact=True, edit=partial(keep_embedding, description))
