"""Which of a person's samples a command means."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from multibio.datasets import InputError
from multibio.datasets.traits import clean_modality, clean_unit
from multibio.pipeline.records.samples import StoredSample


@dataclass(frozen=True)
class Selection:
    """The samples that meet every condition that is not None. An empty ``unit`` means the unnamed ones."""

    modality: str | None = None
    unit: str | None = None
    sample: int | Collection[int] | None = None

    def __bool__(self) -> bool:
        return any(condition is not None for condition in vars(self).values())

    def among(self, samples: Mapping[int, StoredSample], subject: str) -> dict[int, StoredSample]:
        """Those of a person's samples. It is an error if there are none, or if they are of several traits."""
        ids = [self.sample] if isinstance(self.sample, int) else self.sample
        chosen = {
            number: one
            for number, one in samples.items()
            if (self.modality is None or one.modality == clean_modality(self.modality))
            and (self.unit is None or one.unit == clean_unit(self.unit))
            and (ids is None or number in ids)
        }
        if not chosen or not chosen.keys() >= {*(ids or ())}:
            raise InputError(
                f"{subject} has no such sample, so nothing changed; `gallery show` lists them",
                code="unknown-sample",
            )
        if ids is None and len(traits := {one.modality for one in chosen.values()}) > 1:
            raise InputError(
                f"that could mean {subject}'s {' or '.join(sorted(traits))}; give --modality",
                code="several-traits",
            )
        return chosen
