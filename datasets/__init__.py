"""Files and folders to samples; score files; virtual and synthetic people."""

from multibio.datasets.sample import InputError, Sample, SampleError
from multibio.datasets.traits import Trait

__all__ = ["InputError", "Sample", "SampleError", "Trait"]
