"""Files that commands write. One never takes the place of a gallery or an input, and appears only when whole."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from multibio.datasets import InputError
from multibio.datasets.tables.table import write_table
from multibio.datasets.traits import vocabulary
from multibio.datasets.writing import replacing, write_private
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
        _check_place(path, inputs, own_mark)
        check_suffix(path, suffixes)


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse a name that promises a format other than that of ``suffixes``, of which the first is the usual."""
    suffix = path.suffix[1:].lower()
    if suffix in {*_FORMAT_SUFFIXES, *vocabulary().media} and suffix not in suffixes:
        raise InputError(f"{path}: this is not written as {suffix.upper()}; end its name in .{suffixes[0]}")


def _check_place(path: Path, inputs: Iterable[Path | str | None], own_mark: bytes) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: " + ("is a folder" if path.is_dir() else "its folder does not exist"))
    if not path.is_file() or not path.stat().st_size:
        return
    if is_gallery(path):
        raise InputError(f"{path}: is a gallery, and would be overwritten; choose another output file")
    with path.open("rb") as file:
        earlier_result = bool(own_mark) and own_mark in file.read(256)
    for given in filter(Path.exists, map(Path, filter(None, inputs))):
        inside = any(
            place.is_relative_to(given.resolve()) for place in (path.resolve(), path.parent.resolve())
        )
        if path.samefile(given) or (inside and not earlier_result):
            raise InputError(f"{path}: is an input, and would be overwritten; choose another output file")
    if not earlier_result and path.suffix[1:].lower() in vocabulary().media:
        raise InputError(f"{path}: looks like a sample, and would be overwritten; choose another output file")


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
