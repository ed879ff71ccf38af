"""Files that commands write. One never takes the place of a gallery or an input, and appears only when whole."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from multibio.datasets import InputError
from multibio.datasets.tables.table import write_table
from multibio.datasets.traits import vocabulary
from multibio.datasets.writing import replacing, write_private
from multibio.pipeline.cli.console import say
from multibio.pipeline.store.sqlite.file import is_gallery

STANDARD_OUTPUT = Path("-")

# Extensions that tell other programs what a file holds. Any other, such as .txt or .out, promises nothing.
_FORMAT_SUFFIXES = {
    *("csv", "tsv", "json", "jsonl", "xml", "yaml", "yml", "toml", "html", "htm", "md", "tex", "rtf"),
    *("pdf", "svg", "eps", "ps", "doc", "docx", "odt", "xls", "xlsx", "ods", "ppt", "pptx", "mp4", "mov"),
    *("gz", "bz2", "xz", "zst", "zip", "tar", "7z", "parquet", "feather", "npy", "npz", "h5", "mat"),
    *("pkl", "pickle", "joblib", "onnx", "pt", "pth", "safetensors", "db", "sqlite", "sqlite3", "sql"),
}


def check_output(
    path: Path | None,
    inputs: Iterable[Path | str | None],
    own_mark: bytes = b"",
    suffixes: Sequence[str] = ("csv",),
) -> None:
    """Refuse, before any work is done, to write where data would be lost, or under another format's name.

    A file in an input folder may be replaced only if ``own_mark`` near its start shows it to be an earlier result.
    """
    if path is not None and path != STANDARD_OUTPUT:
        _check_place(path, inputs, own_mark, suffixes[0] in ("csv", "html"))
        check_suffix(path, suffixes)


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse a name that promises a format other than that of ``suffixes``, of which the first is the usual."""
    suffix = path.suffix[1:].lower()
    if suffix in {*_FORMAT_SUFFIXES, *vocabulary().media} and suffix not in suffixes:
        raise InputError(f"{path}: this is not written as {suffix.upper()}; end its name in .{suffixes[0]}")


def _check_place(path: Path, inputs: Iterable[Path | str | None], own_mark: bytes, text: bool) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: " + ("is a folder" if path.is_dir() else "its folder does not exist"))
    if not path.is_file() or not path.stat().st_size:
        return
    if is_gallery(path):
        raise InputError(f"{path}: is a gallery, and would be overwritten; choose another output file")
    head = head_of(path)
    earlier_result = bool(own_mark) and own_mark in head
    for given in filter(Path.exists, map(Path, filter(None, inputs))):
        inside = any(
            place.is_relative_to(given.resolve()) for place in (path.resolve(), path.parent.resolve())
        )
        if path.samefile(given) or (inside and not earlier_result):
            raise InputError(f"{path}: is an input, and would be overwritten; choose another output file")
    suffix = path.suffix[1:].lower()
    unnamed_binary = text and suffix not in _FORMAT_SUFFIXES and b"\0" in head
    if not earlier_result and (suffix in vocabulary().media or unnamed_binary):
        raise InputError(f"{path}: looks like a sample, and would be overwritten; choose another output file")


def head_of(path: Path) -> bytes:
    """The start of a file, which shows whether it is an earlier result. Empty if it is no file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(256)
    return b""


@contextmanager
def keeping_earlier(path: Path) -> Iterator[None]:
    """Keep a copy of a file that is written within, as ``NAME-old-1``, unless it comes out the same."""
    earlier = path.read_bytes()
    kept = next(copy for n in count(1) if not os.path.lexists(copy := path.with_stem(f"{path.stem}-old-{n}")))
    shutil.copy2(path, kept)
    try:
        yield
    finally:
        if path.read_bytes() == earlier:
            kept.unlink()
        else:
            say(f"{path} was different and may hold your corrections, so it is kept as {kept}.")


def write_bytes(path: Path, content: bytes, private: bool = False) -> None:
    """A ``private`` file is readable by its owner only."""
    if path == STANDARD_OUTPUT:
        sys.stdout.buffer.write(content)
    elif private:
        write_private(path, content)
    else:
        with replacing(path) as draft:
            draft.write_bytes(content)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if path == STANDARD_OUTPUT:
        # As in a file. Windows would otherwise write a pipe in its code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
        write_table(sys.stdout, header, rows)
        return
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        write_table(file, header, rows)
