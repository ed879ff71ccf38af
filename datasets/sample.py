"""One capture of one trait, and the errors that bad input gives."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np


class InputError(ValueError):
    """The call cannot be carried out. The message names the file or option and the cause.

    Attributes:
        code: The kind of cause, for programs that put it in their own words. The message may change; this stays.
    """

    code = "bad-input"

    def __init__(self, *message: object, code: str | None = None) -> None:
        super().__init__(*message)
        self.code = code or self.code


class SampleError(Exception):
    """One sample is unusable. The message gives the cause and what to change; the caller adds the name."""


class Kept(ABC):
    """Frames that came from an iterator, kept so that they can be read again. ``Frames`` is the one kind."""

    @abstractmethod
    def digest(self) -> bytes:
        """A hash of the frames."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One capture, not yet decoded.

    Attributes:
        source: A file, a file's contents, a clip's ``Frames``, or an array: RGB or grey pixels, audio, or pen
            points.
        modality: The trait, such as ``face``.
        name: What messages and results call the sample. It is never evidence.
        unit: Which of a person's several, such as ``left-index``; empty when unknown.
        rate: Samples a second of an audio array.
        dpi: The resolution of an image, in place of what its file says.
        channel: Which channel of a recording to hear, from 1; by default all.
    """

    source: Path | bytes | np.ndarray | Kept = field(repr=False)
    modality: str
    name: str = "sample"
    unit: str = ""
    rate: float | None = None
    dpi: float | None = None
    channel: int | None = None

    def open(self) -> BinaryIO:
        """The encoded contents of a sample that is not an array."""
        if isinstance(self.source, np.ndarray):
            raise TypeError("an array has no encoded contents")
        if isinstance(self.source, Kept):
            raise SampleError(f"a clip's frames cannot be read as {self.modality}")
        if isinstance(self.source, bytes):
            return BytesIO(self.source)
        try:
            return self.source.open("rb")
        except OSError as error:
            raise SampleError(f"cannot be read: {error.strerror}") from error

    def digest(self) -> bytes:
        """A hash of the contents, the same under any file name."""
        if isinstance(self.source, np.ndarray):
            return hashlib.sha256(str(self.source.shape).encode() + self.source.tobytes()).digest()
        if isinstance(self.source, Kept):
            return self.source.digest()
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
