"""Slows repeated failed claims on one name. Without it, an impostor could try until chance let them in."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from typing import NamedTuple
from weakref import WeakValueDictionary

from multibio.pipeline.service.schemas import Refusal

FREE_FAILURES = 5
FIRST_WAIT = 2  # seconds; it doubles with each further failure
LONGEST_WAIT = 300  # seconds
MEMORY = 3600  # seconds after the last failure: waiting this out gains no more tries than going on


class _Failures(NamedTuple):
    number: int
    last: float


class Throttle:
    """For use on one event loop."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: OrderedDict[Hashable, _Failures] = OrderedDict()  # the oldest first
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, key: Hashable) -> AsyncIterator[None]:
        """Claims on one name go one at a time, so that sending them together gains no tries."""
        async with self._turns.setdefault(key, asyncio.Lock()):
            if (wait := self._wait(key)) > 0:
                reason = f"too many failed claims on this name; try again in {math.ceil(wait)} s"
                raise Refusal(429, reason, wait)
            yield

    def record(self, key: Hashable, decision: str) -> None:
        """A match clears the failures. An error, where nothing was decided, is not one."""
        if decision == "match":
            self._failures.pop(key, None)
        elif decision == "no-match":
            earlier = self._failures.pop(key, _Failures(0, 0))
            self._failures[key] = _Failures(earlier.number + 1, self._clock())

    def _wait(self, key: Hashable) -> float:
        now = self._clock()
        while self._failures and next(iter(self._failures.values())).last < now - MEMORY:
            self._failures.popitem(last=False)
        number, last = self._failures.get(key, _Failures(0, 0))
        if number < FREE_FAILURES:
            return 0
        return last + min(FIRST_WAIT << (number - FREE_FAILURES), LONGEST_WAIT) - now
