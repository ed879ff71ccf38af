"""Frames that a program hands over one by one, and the limits on any clip."""

import hashlib
import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
from PIL import Image

from multibio.datasets.formats.containers import MAX_SECONDS
from multibio.datasets.formats.pacing import Frame, Pace, Sketch, stretches
from multibio.datasets.images import read_image
from multibio.datasets.sample import InputError, Kept, Sample, SampleError

TOO_LONG = (
    f"the clip is over the limit of {MAX_SECONDS // 60} minutes; cut out the part that shows the person"
)
RATES = (0.01, 1000)  # frames a second, from a time lapse to slow motion
USUAL_RATE = 25.0

_PACE = Pace(seconds=0.065, frames=1, longest=1.0, least_mean=1.5)  # enough to follow a turning head
_JPEG_QUALITY = 95  # above that of any video codec at a camera's settings
_IN_MEMORY = 8 << 20  # bytes; more go to a temporary file
_NONCE_BYTES = 12


class Frames(Kept):
    """A clip from the frames of an iterator, which it reads to the end.

    Matching reads a clip more than once, so the sharpest frames are kept as JPEGs, about 15 a second. Past
    8 MiB they go to a nameless temporary file, encrypted with a key that is only in memory.

    Args:
        frames: Each an image array (RGB or grey), or a pair of its time in seconds and the array.
        rate: Frames a second, for frames that come with no time.
    """

    def __init__(self, frames: Iterable[Any], rate: float = USUAL_RATE) -> None:
        if not RATES[0] <= rate <= RATES[1]:
            raise InputError(f"a clip has {RATES[0]} to {RATES[1]} frames a second, not {rate:g}")
        import cv2

        self._start()
        try:
            for frame, *_ in stretches(_numbered(frames, rate), _PACE):
                _, jpeg = cv2.imencode(".jpg", frame.pixels(), [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
                self._keep(frame.number, frame.time, frame.sketch, jpeg.tobytes())
        except SampleError as error:  # like any other sample's fault, it is reported when the sample is read
            self._fault = str(error)

    def __iter__(self) -> Iterator[Frame]:
        if self._fault:
            raise SampleError(self._fault)
        for position, (number, time, sketch) in enumerate(self._index):
            yield Frame(number, time, sketch, partial(self._pixels, position))

    def __getstate__(self) -> tuple[str, list[tuple[int, float, Sketch, bytes]]]:
        """For a worker on another machine."""
        return self._fault, [(*entry, self._jpeg(position)) for position, entry in enumerate(self._index)]

    def __setstate__(self, state: tuple[str, list[tuple[int, float, Sketch, bytes]]]) -> None:
        self._start()
        self._fault, kept = state
        for entry in kept:
            self._keep(*entry)

    def digest(self) -> bytes:
        return self._hash.digest()

    def _start(self) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)
        self._cipher, self._hash, self._lock = AESGCM(os.urandom(32)), hashlib.sha256(), threading.Lock()
        self._index: list[tuple[int, float, Sketch]] = []
        self._offsets, self._fault = [0], ""

    def _keep(self, number: int, time: float, sketch: Sketch, jpeg: bytes) -> None:
        self._hash.update(jpeg)
        self._file.write(self._cipher.encrypt(len(self._index).to_bytes(_NONCE_BYTES), jpeg, None))
        self._index.append((number, time, sketch))
        self._offsets.append(self._file.tell())

    def _jpeg(self, position: int) -> bytes:
        with self._lock:
            self._file.seek(start := self._offsets[position])
            sealed = self._file.read(self._offsets[position + 1] - start)
        return self._cipher.decrypt(position.to_bytes(_NONCE_BYTES), sealed, None)

    def _pixels(self, position: int) -> np.ndarray:
        """OpenCV takes the channels for BGR both ways, and so gives them back in their order."""
        import cv2

        return np.asarray(cv2.imdecode(np.frombuffer(self._jpeg(position), np.uint8), cv2.IMREAD_COLOR))


def _numbered(given: Iterable[Any], rate: float) -> Iterator[Frame]:
    """A caller's frames, checked, and copied because a camera may write each into the same buffer."""
    first = last = None
    for number, item in enumerate(given):
        time, image = item if isinstance(item, tuple) and len(item) == 2 else (number / rate, item)
        if not isinstance(image, np.ndarray | Image.Image):
            raise TypeError(f"an iterator must give frames as arrays, not {type(image).__name__}")
        if not np.isfinite(time) or (last is not None and time < last):
            raise InputError(f"the times of frames must be finite and in order, but one is {time}")
        first, last = time if first is None else first, time
        if time - first >= MAX_SECONDS or number >= MAX_SECONDS * RATES[1]:
            raise SampleError(TOO_LONG)
        rgb = _rgb(image)
        yield Frame(number, float(time - first), Sketch.of(rgb[..., 1]), rgb.view)


def _rgb(image: np.ndarray | Image.Image) -> np.ndarray:
    array = np.array(image if isinstance(image, np.ndarray) else image.convert("RGB"), order="C")
    plain = array.dtype == np.uint8 and array.shape[2:] == (3,) and array.size
    return array if plain else read_image(Sample(array, ""), "RGB").pixels
