"""The files under a folder that could be samples, in natural order."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from multibio.datasets.names import clean_name
from multibio.datasets.sample import InputError
from multibio.datasets.traits import vocabulary

OnSkip = Callable[[str, str], None]  # told the name of a file that is not used, and the cause

_LITTER = re.compile(
    r"""\._.* | ~\$.* | (eh)?thumbs\.db | desktop\.ini | icon\r | picasa\.ini | .*:zone\.identifier
    | __macosx | __pycache__ | @eadir | \$recycle\.bin | system\ volume\ information | lost\+found""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTE = re.compile(
    r"""(read[ _-]?me|licen[cs]e|copying|copyright|notes?|notice|changelog|citation|(md5|sha\d+)sums?)
    (\.(txt|text|html?|pdf|rtf|docx?|cff))? | .*\.(md|rst|xmp|aae)""",
    re.IGNORECASE | re.VERBOSE,
)
_DIGITS = re.compile(r"([0-9]+)")
_SUFFIX = re.compile(r"(.+)\.((?=\d*[a-z])[a-z\d]{1,5})", re.IGNORECASE | re.DOTALL)


class File(NamedTuple):
    """A file, with the parts of its path below the folder that was listed."""

    path: Path
    name: str  # the relative path with forward slashes
    folders: tuple[str, ...]
    stem: str
    suffix: str  # in lower case, without the dot

    @classmethod
    def at(cls, path: Path, folders: tuple[str, ...] = ()) -> "File":
        """The file at a path, which lies in those nested folders."""
        name = _printable(path.name)
        stem, suffix = parts.groups() if (parts := _SUFFIX.fullmatch(name)) else (name, "")
        return cls(path, "/".join((*folders, name)), folders, clean_name(stem), suffix.lower())


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which ``2.jpg`` comes before ``10.jpg``."""
    parts: list = _DIGITS.split(name.casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts, name


def list_files(root: Path, on_skip: OnSkip) -> list[File]:
    """Every file under a folder but for system litter and notes. Links are followed, but never in a circle."""
    try:
        return list(_walk(root, (), (root.resolve(),), on_skip))
    except OSError as error:
        raise InputError(f"{root}: {error.strerror}") from error


def _walk(folder: Path, parts: tuple[str, ...], trail: tuple[Path, ...], on_skip: OnSkip) -> Iterator[File]:
    """``trail`` has the real path of every folder from the root down to this one."""
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: natural_order(entry.name))
    for entry in entries:
        if _LITTER.fullmatch(entry.name):
            continue
        path = folder / entry.name
        try:
            if entry.is_dir():
                yield from _enter(path, (*parts, _printable(entry.name)), trail, on_skip)
            elif not _NOTE.fullmatch(entry.name):
                file = File.at(path, parts)
                if entry.name.startswith("."):
                    if file.suffix in vocabulary().media:
                        on_skip(file.name, "a hidden file; take the dot off its name to use it")
                elif entry.is_file():
                    yield file
                else:
                    on_skip(file.name, "not a regular file" if path.exists() else "a link to a missing file")
        except OSError as error:
            on_skip("/".join((*parts, _printable(entry.name))), f"cannot be read: {error.strerror}")


def _enter(folder: Path, parts: tuple[str, ...], trail: tuple[Path, ...], on_skip: OnSkip) -> Iterator[File]:
    if folder.name.startswith("."):
        return
    real = trail[-1] / folder.name
    if folder.is_symlink():
        real = folder.resolve()
        if any(above.is_relative_to(real) for above in trail):
            return
        if real.is_relative_to(trail[0]) and not any(
            part.startswith(".") for part in real.relative_to(trail[0]).parts
        ):
            on_skip("/".join(parts), f"a link to {real.relative_to(trail[0])}, which is read under that name")
            return
    yield from _walk(folder, parts, (*trail, real), on_skip)


def _printable(name: str) -> str:
    """A name that can be stored and printed. Bytes that are not UTF-8 are escaped, so names stay distinct."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")
