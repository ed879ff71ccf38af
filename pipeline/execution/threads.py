"""Work spread over this machine's cores. Kernels and networks free the GIL, so threads serve."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, lru_cache
from itertools import chain, islice

from threadpoolctl import ThreadpoolController

from multibio.pipeline.execution.executor import Executor, Item, Output, in_order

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


class Threads(Executor):
    """A thread for each core."""

    def count(self) -> int:
        return cores()

    def map(
        self,
        function: Callable[[Item], Output],
        items: Iterable[Item],
        ahead: float = 8,
        holds_gil: bool = False,
    ) -> Iterator[Output]:
        return parallel(function, items, ahead)
