"""Slows repeated failed claims on one name. Without it, an impostor could try until chance let them in."""

import asyncio
import json
import math
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

from multibio.pipeline.gallery import Gallery
from multibio.pipeline.service.schemas import Refusal
from multibio.pipeline.store.contract import Ledger, Turn
from multibio.pipeline.store.errors import GalleryError

FREE_FAILURES = 5
FIRST_WAIT = 2  # seconds; it doubles with each further failure
LONGEST_WAIT = 300  # seconds
MEMORY = 3600  # seconds after the last failure: waiting this out gains no more tries than going on
LONGEST_TURN = 15  # seconds for which a server that has died keeps others from deciding a name

_LOOK_AGAIN = 0.02  # seconds, while another server has the turn
_TIDY_EVERY = 60  # seconds


class _Failures(NamedTuple):
    number: int
    last: float


class Throttle(Protocol):
    def turn(self, key: Hashable) -> AbstractAsyncContextManager[None]:
        """Claims on one name go one at a time, so that sending them together gains no tries."""

    def record(self, key: Hashable, decision: str) -> None:
        """Within a turn. A match clears the failures. An error, where nothing was decided, is not one."""


class LocalThrottle:
    """For one server, on one event loop. It keeps only each key's hash."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: OrderedDict[int, _Failures] = OrderedDict()  # the oldest first
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, key: Hashable) -> AsyncIterator[None]:
        async with self._turns.setdefault(key, asyncio.Lock()):
            now = self._clock()
            while self._failures and next(iter(self._failures.values())).last < now - MEMORY:
                self._failures.popitem(last=False)
            number, last = self._failures.get(hash(key), _Failures(0, 0))
            _require_waited(number, now - last)
            yield

    def record(self, key: Hashable, decision: str) -> None:
        if decision == "match":
            self._failures.pop(hash(key), None)
        elif decision == "no-match":
            earlier = self._failures.pop(hash(key), _Failures(0, 0))
            self._failures[hash(key)] = _Failures(earlier.number + 1, self._clock())


class SharedThrottle:
    """For all the servers of a gallery. A key is made of texts."""

    def __init__(self, gallery: Gallery, ledger: Ledger) -> None:
        self._gallery, self._ledger = gallery, ledger
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
        self._decisions: dict[Hashable, str] = {}
        self._tidied = -math.inf
        ledger.prepare()

    @asynccontextmanager
    async def turn(self, key: Hashable) -> AsyncIterator[None]:
        """A decision that could not be counted is never told."""
        async with self._turns.setdefault(key, asyncio.Lock()):
            stored = await asyncio.to_thread(self._stored, key)
            while not (turn := await asyncio.to_thread(self._ledger.take_turn, stored, LONGEST_TURN)):
                await asyncio.sleep(_LOOK_AGAIN)
            try:
                _require_waited(_remembered(turn), turn.ago)
                yield
            finally:
                counted = await asyncio.to_thread(self._end, turn, self._decisions.pop(key, "error"))
            if not counted:
                raise Refusal(503, "the claim took too long, and another on this name overtook it; try again")

    def record(self, key: Hashable, decision: str) -> None:
        self._decisions[key] = decision

    def _stored(self, key: Hashable) -> str:
        """Like an audit id, it gives away no name. Before there is a gallery, there is no name to tell apart."""
        return self._gallery.audit_ids([json.dumps(key)])[0] if self._gallery.exists() else ""

    def _end(self, turn: Turn, decision: str) -> bool:
        if time.monotonic() > self._tidied + _TIDY_EVERY:
            self._tidied = time.monotonic()
            self._ledger.forget_failures(MEMORY)
        failed = decision == "no-match"
        return self._ledger.end_turn(turn, 0 if decision == "match" else _remembered(turn) + failed, failed)


def throttle_for(gallery: Gallery) -> Throttle:
    return SharedThrottle(gallery, gallery.ledger) if gallery.ledger else LocalThrottle()


@contextmanager
def alone_among_servers(gallery: Gallery, work: str, seconds: float) -> Iterator[None]:
    """Keep other servers from the ``work`` of this name meanwhile, but for no more than so many seconds."""
    if not (ledger := gallery.ledger):
        yield
        return
    while not (turn := ledger.take_turn(work, seconds)):
        time.sleep(_LOOK_AGAIN)
    try:
        yield
    finally:
        with suppress(GalleryError):  # the turn runs out by itself, and the work's own outcome must be told
            ledger.end_turn(turn, 0, failed=False)


def _remembered(turn: Turn) -> int:
    return turn.failures if turn.ago < MEMORY else 0


def _require_waited(failures: int, ago: float) -> None:
    """Refuse a claim that comes too soon after the last of so many failures, which was seconds ``ago``."""
    if failures < FREE_FAILURES:
        return
    if (wait := min(FIRST_WAIT << (failures - FREE_FAILURES), LONGEST_WAIT) - ago) > 0:
        raise Refusal(429, f"too many failed claims on this name; try again in {math.ceil(wait)} s", wait)
