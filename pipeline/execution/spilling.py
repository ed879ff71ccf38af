"""Keeps Dask workers from spilling samples and templates to disk, where neither a key nor erasure reaches."""

import math

from distributed import Worker, WorkerPlugin
from distributed.spill import SpillBuffer


class InMemoryOnly(WorkerPlugin):
    """The scheduler hands it to every worker, also to those that join later, before it gives them any work."""

    name = "multibio-in-memory-only"

    def setup(self, worker: Worker) -> None:
        worker.memory_manager.memory_spill_fraction = False
        worker.memory_manager.memory_pause_fraction = False  # with nothing to spill, it would never resume
        if isinstance(worker.data, SpillBuffer):
            worker.data.n = math.inf  # the bytes that it keeps in memory
