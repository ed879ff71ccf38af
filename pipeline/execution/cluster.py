"""The same work on a Dask cluster. Samples and templates travel in the tasks, so workers need no shared disk."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from multibio.datasets import InputError, Sample, SampleError
from multibio.pipeline.execution.executor import Executor, Item, Output, in_order

_PATIENCE = 30  # seconds to wait for the scheduler, and for its first worker
_ATTEMPTS = 4


class Cluster(Executor):
    """The workers of a scheduler. TLS is set up through Dask's own configuration."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client

            from multibio.pipeline.execution.spilling import InMemoryOnly
        except ImportError as error:
            raise InputError(
                'a scheduler needs an extra. In your clone of multibio: pip install ".[cluster]"'
            ) from error
        try:
            self._client = Client(address, timeout=_PATIENCE, set_as_default=False)
            self._client.wait_for_workers(1, timeout=_PATIENCE)
            self._client.register_plugin(InMemoryOnly())
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{address}: no scheduler with a worker answers there ({error})") from error

    def close(self) -> None:
        self._client.close()

    def count(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def map(
        self,
        function: Callable[[Item], Output],
        items: Iterable[Item],
        ahead: float = 8,
        holds_gil: bool = False,
    ) -> Iterator[Output]:
        futures: Iterator[Any] = (self._client.submit(function, item, pure=False) for item in items)
        return in_order(futures, max(int(ahead * self.count()), 1))

    def keep(self, function: Callable[[Item], Any], items: Iterable[Item]) -> Iterator[Any]:
        # Scattered items go to a worker and are not held by the scheduler, which could not hold a whole gallery.
        for item in items:
            [sent] = self._client.scatter([item], hash=False)
            yield self._client.submit(function, sent, pure=False)

    def still_holds(self, kept: Any) -> bool:
        return kept is None or kept.status in ("pending", "finished")

    def retry(self, work: Callable[[], Output]) -> Output:
        for _ in range(_ATTEMPTS):
            with suppress(CancelledError):
                return work()
        raise InputError("the cluster keeps losing workers; see whether they have the memory for the gallery")

    def portable(self, sample: Sample) -> Sample | SampleError:
        if not isinstance(sample.source, Path):
            return sample
        try:
            with sample.open() as file:
                return replace(sample, source=file.read())
        except SampleError as error:
            return error
