"""Long batches in processes of their own. Reading a sample is partly Python, which threads must take in turns."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice

from multibio.datasets.notices import log
from multibio.pipeline.execution.executor import Item, Output, batched, in_order
from multibio.pipeline.execution.threads import Threads, cores, parallel

VARIABLE = "MULTIBIO_PROCESSES"

_LONG = 400  # items; fewer do not repay the start of the processes
_FIRST = 16  # items that are done here, so that kernels are compiled once and not in every process
_AT_ONCE = 8


class Processes(Threads):
    """Threads, and where ``MULTIBIO_PROCESSES`` allows it, processes for long batches that hold the GIL."""

    def map(
        self,
        function: Callable[[Item], Output],
        items: Iterable[Item],
        ahead: float = 8,
        holds_gil: bool = False,
    ) -> Iterator[Output]:
        if holds_gil and os.environ.get(VARIABLE) == "1" and cores() > 1:
            return _in_processes(function, items)
        return super().map(function, items, ahead)


def _in_processes(function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
    items = iter(items)
    ahead = list(islice(items, _LONG))
    if len(ahead) < _LONG:
        yield from parallel(function, ahead, ahead=32)
        return
    yield from parallel(function, ahead[:_FIRST])
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn"), _start) as pool:
        parts = batched(chain(ahead[_FIRST:], items), _AT_ONCE)
        for done in in_order((pool.submit(_each, function, part) for part in parts), 8 * cores()):
            yield from done


def _each(function: Callable[[Item], Output], items: list[Item]) -> list[Output]:
    return list(map(function, items))


def _start() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log.addHandler(logging.StreamHandler())
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
