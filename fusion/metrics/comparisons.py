"""Who was compared with whom."""

from dataclasses import dataclass, fields

import numpy as np


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Labelled comparisons, as arrays of one length. Probes, references and people are numbered from 0.

    Attributes:
        genuine: Whether both sides are one person.
        probe: Which probe. Its rows are one search.
        reference: Which reference.
        probe_person: Whose the probe is.
        reference_person: Whose the reference is.
    """

    genuine: np.ndarray
    probe: np.ndarray
    reference: np.ndarray
    probe_person: np.ndarray
    reference_person: np.ndarray

    @classmethod
    def anonymous(cls, genuine: np.ndarray) -> "Comparisons":
        """Comparisons of unknown people. Each then counts as a person of its own."""
        own = np.arange(len(genuine), dtype=np.int32)
        return cls(genuine, own, own, own, own)

    def __len__(self) -> int:
        return len(self.genuine)

    def __getitem__(self, rows: np.ndarray | slice) -> "Comparisons":
        return Comparisons(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def people(self) -> int:
        """How many people have a genuine comparison."""
        return len(np.unique(self.probe_person[self.genuine]))
