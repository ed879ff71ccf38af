"""Values that are kept in memory for as long as the contents that they came from."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from multibio.pipeline.records.session import Session

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """It is safe from threads, and each value is made once however many ask for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[Hashable, tuple[str, int, Value]] = {}

    def get(self, session: Session, key: Hashable, generation: int, make: Callable[[], Value]) -> Value:
        """The value of ``make``, which last changed at a ``generation`` of the gallery."""
        with self._lock:
            kept = self._kept.get(key)
            if kept is None or kept[1] != generation or not session.follows(kept[0]):
                kept = self._kept[key] = session.stamp, generation, make()
            return kept[2]
