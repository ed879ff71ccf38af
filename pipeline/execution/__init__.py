"""Where work runs: threads, processes or a Dask cluster, behind one interface."""

from multibio.pipeline.execution.executor import Executor, batched
from multibio.pipeline.execution.processes import Processes
from multibio.pipeline.execution.threads import cores, parallel

__all__ = ["LOCAL", "Executor", "batched", "cores", "executor_at", "parallel"]

LOCAL: Executor = Processes()
"""This machine."""


def executor_at(scheduler: str | None) -> Executor:
    """The cluster of a Dask scheduler, or else this machine."""
    if scheduler is None:
        return LOCAL
    from multibio.pipeline.execution.cluster import Cluster

    return Cluster(scheduler)
