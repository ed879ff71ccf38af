"""How the library speaks without printing: log records, which the command line shows."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

log = logging.getLogger("multibio")
log.addHandler(logging.NullHandler())


class Notice(UserWarning):
    """A log record that a program must not miss, and so is raised as a warning too."""


def progress(task: str, done: int, total: int) -> None:
    """Report how far long work has come."""
    log.debug("%s: %d of %d", task, done, total, extra={"progress": (task, done, total)})


class _InThisThread(threading.local):
    """Stands for a warning filter's pattern, and matches any message in a thread that has turned it on."""

    on = False

    def match(self, message: str) -> bool:
        return self.on


@contextmanager
def without_warnings() -> Iterator[None]:
    """Ignore the warnings of this thread alone.

    ``warnings.catch_warnings`` would silence the host program's other threads, and two threads that use it at
    once can leave its filter in place for good. This adds one filter and takes the same one out again.
    """
    pattern = _InThisThread()
    filters: Any = warnings.filters
    filters.insert(0, rule := ("ignore", pattern, Warning, None, 0))
    pattern.on = True
    try:
        yield
    finally:
        pattern.on = False
        with suppress(ValueError):  # the host has reset its filters meanwhile
            filters.remove(rule)


@contextmanager
def without_records(name: str) -> Iterator[None]:
    """Drop another library's log records in this thread. Python prints them where no logging is set up."""
    logger, thread = logging.getLogger(name), threading.get_ident()

    def is_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    logger.addFilter(is_elsewhere)
    try:
        yield
    finally:
        logger.removeFilter(is_elsewhere)
