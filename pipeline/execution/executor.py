"""What every executor does. The defaults suit one whose workers share this process's memory."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any, TypeVar

from multibio.datasets import Sample, SampleError

Item = TypeVar("Item")
Output = TypeVar("Output")


class Executor(ABC):
    @abstractmethod
    def count(self) -> int:
        """How many items are worked on at once."""

    @abstractmethod
    def map(
        self,
        function: Callable[[Item], Output],
        items: Iterable[Item],
        ahead: float = 8,
        holds_gil: bool = False,
    ) -> Iterator[Output]:
        """The results in order, with ``ahead`` items in hand for each worker.

        ``holds_gil`` says that much of ``function`` is Python, which threads must take in turns.
        """

    def keep(self, function: Callable[[Item], Any], items: Iterable[Item]) -> Iterator[Any]:
        """``map`` over large items, whose results stay with the workers and may be part of later items."""
        return self.map(function, items, ahead=0.5)

    def still_holds(self, kept: Any) -> bool:
        """Whether a result of ``keep`` is still there."""
        return True

    def retry(self, work: Callable[[], Output]) -> Output:
        """Do ``work``, and again if something that was kept is lost meanwhile."""
        return work()

    def portable(self, sample: Sample) -> Sample | SampleError:
        """The sample in a form that a worker can read, or why there is none."""
        return sample

    def close(self) -> None:  # noqa: B027
        """Let go of any connection."""


def in_order(futures: Iterator[Future[Output]], window: int) -> Iterator[Output]:
    """The results of lazily submitted work, of which only ``window`` items are ever outstanding."""
    pending: deque[Future[Output]] = deque()
    try:
        pending.extend(islice(futures, window))
        while pending:
            pending.extend(islice(futures, 1))
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of ``size`` items; the last may be shorter."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch
