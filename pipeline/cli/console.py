"""The terminal: results on standard output, notices and progress on standard error."""

import json
import logging
import sys
import time
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

from multibio.datasets.notices import Notice, log

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_ROWS_FOR_WIDTHS = 500  # a table streams, so its first rows set the columns' widths
_BAR_AFTER = 0.5  # seconds of work
_LINE_EVERY = 5.0  # seconds between progress lines, where there is no terminal to draw a bar on


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def show(line: str = "") -> None:
    print(_printable(line))


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, printed as the rows come. Numbers go to the right, with two decimals."""
    rows = iter(rows)
    first = list(islice(rows, _ROWS_FOR_WIDTHS))
    columns = list(zip(header, *first, strict=True))
    widths = [max(_width(_text(cell)) for cell in column) for column in columns]
    right = [any(isinstance(cell, int | float) for cell in column) for column in columns]
    for row in chain([header], first, rows):
        cells = zip(map(_text, row), widths, right, strict=True)
        padded = ((" " * (w - _width(text)), text)[:: 1 if r else -1] for text, w, r in cells)
        print("  ".join(map("".join, padded)).rstrip())


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


@contextmanager
def notices() -> Iterator[None]:
    """Show what the library reports while a command runs."""
    handler, others = _Notices(), [h for h in log.handlers if isinstance(h, _Notices)]
    if others:
        yield
        return
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    try:
        with warnings.catch_warnings(action="ignore", category=Notice):  # each is a log record too
            yield
    finally:
        handler.clear()
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


class _Notices(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._task, self._shown = "", 0.0
        self._remarked: set[str] = set()  # a folder that is read twice gets its remarks once
        self._bar: tuple[Progress, TaskID] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if step := getattr(record, "progress", None):
            self._advance(*step)
        elif record.levelno >= logging.INFO and (message := record.getMessage()) not in self._remarked:
            say(message)
            if record.levelno == logging.INFO:
                self._remarked.add(message)

    def clear(self) -> None:
        if self._bar:
            self._bar[0].stop()
        self._task, self._bar = "", None

    def _advance(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done >= total or task != self._task:
            self.clear()
            self._task, self._shown = task if done < total else "", now
        elif self._bar:
            self._bar[0].update(self._bar[1], completed=done)
        elif sys.stderr.isatty() and now - self._shown > _BAR_AFTER:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(
                console=Console(stderr=True, soft_wrap=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            self._bar = bar, bar.add_task(task, total=total, completed=done)
            bar.start()
        elif now - self._shown > _LINE_EVERY:
            say(f"{task}: {done:,} of {total:,}")
            self._shown = now


def _text(cell: object) -> str:
    return f"{cell:.2f}" if isinstance(cell, float) else "" if cell is None else _printable(str(cell))


def _printable(text: str) -> str:
    """Names come from users' files, and must not steer the terminal."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" and c != "\n" else c for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
