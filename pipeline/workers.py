"""Work spread over this machine's cores. Kernels and networks free the GIL, so threads serve."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, lru_cache
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from multibio.datasets import Sample, SampleError

Item = TypeVar("Item")
Output = TypeVar("Output")

_THREAD_NAME = "multibio-worker"

_counting, _running, _limits = threading.RLock(), 0, ExitStack()


def cores() -> int:
    """How many threads work at once: ``MULTIBIO_THREADS``, or else every core that this process may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("MULTIBIO_THREADS") or allowed or 1)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), _THREAD_NAME)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel(function: Callable[[Item], Output], items: Iterable[Item], ahead: float = 8) -> Iterator[Output]:
    """``map`` on all cores, in order, with ``ahead`` items a core in hand. Inside a worker it is plain."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or cores() == 1 or threading.current_thread().name.startswith(_THREAD_NAME):
        return map(function, chain(first, items))
    futures = (_pool().submit(function, item) for item in chain(first, items))
    return _alone(in_order(futures, int(ahead * cores())))


def _alone(work: Iterator[Output]) -> Iterator[Output]:
    """Hold BLAS to one thread while any such work runs, since its idle threads would spin on the same cores."""
    global _running
    with _counting:
        if not _running:
            _limits.enter_context(_blas(len(sys.modules)).limit(limits=1))
        _running += 1
    try:
        yield from work
    finally:
        with _counting:
            _running -= 1
            if not _running:
                _limits.close()


@lru_cache(maxsize=1)
def _blas(modules: int) -> ThreadpoolController:
    """The BLAS libraries in use, sought again when the number of imported ``modules`` changes."""
    return ThreadpoolController().select(user_api="blas")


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


class Workers:
    """Where extraction and search run: on this machine's threads. ``Cluster`` sends them elsewhere."""

    def close(self) -> None:
        """Let go of any connection."""

    def count(self) -> int:
        return cores()

    def map(
        self, function: Callable[[Item], Output], items: Iterable[Item], ahead: float = 8
    ) -> Iterator[Output]:
        return parallel(function, items, ahead)

    def keep(self, function: Callable[[Item], Any], items: Iterable[Item]) -> Iterator[Any]:
        """``map`` over large items, whose results stay with the workers and may be part of later items."""
        return parallel(function, items, ahead=0.5)

    def still_holds(self, kept: Any) -> bool:
        return True

    def insist(self, work: Callable[[], Output]) -> Output:
        """Do ``work``, and again if something that was kept is lost meanwhile."""
        return work()

    def portable(self, sample: Sample) -> Sample | SampleError:
        """The sample in a form that a worker can read, or why there is none."""
        return sample


LOCAL = Workers()


def workers_at(scheduler: str | None) -> Workers:
    """The workers of a Dask scheduler, or else this machine's."""
    if scheduler is None:
        return LOCAL
    from multibio.pipeline.cluster import Cluster

    return Cluster(scheduler)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of ``size`` items; the last may be shorter."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch
