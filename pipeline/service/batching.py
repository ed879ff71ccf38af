"""Requests that wait for a thread at the same time are served as one batch. None waits for company."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Output = TypeVar("Output")


class Batcher(Generic[Key, Item, Output]):
    """Calls ``work`` with a key and all the items that came under it while the threads were busy."""

    def __init__(self, work: Callable[[Key, list[Item]], Sequence[Output]], threads: Executor) -> None:
        self._work, self._threads = work, threads
        self._lock = threading.Lock()
        self._waiting: dict[Key, tuple[Future[Sequence[Output]], list[Item]]] = {}

    def submit(self, key: Key, item: Item) -> tuple[Future[Sequence[Output]], int]:
        """The outputs of the batch that the item joined, and its position among them."""
        with self._lock:
            if key not in self._waiting:
                self._waiting[key] = self._threads.submit(self._run, key), []
            outputs, items = self._waiting[key]
            items.append(item)
            return outputs, len(items) - 1

    def _run(self, key: Key) -> Sequence[Output]:
        with self._lock:
            _, items = self._waiting.pop(key)
        return self._work(key, items)
