"""Files of sound and video: how they are opened, and which of the two they hold."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import numpy as np

from multibio.datasets.formats import matroska
from multibio.datasets.sample import Kept, Sample, SampleError

if TYPE_CHECKING:
    from av import Packet, VideoStream
    from av.container import InputContainer

Medium = Literal["picture", "sound"]

MAX_SECONDS = 600  # of a clip with a picture
CLIP_SUFFIXES = ("mp4", "m4v", "mov", "webm", "mkv", "3gp")

# Recordings only: FFmpeg's other formats include playlists, which open further files and addresses.
_FORMATS = "wav,w64,flac,ogg,mp3,mov,matroska,aac,aiff,caf,au,amr,asf,nistsphere"
_PADDING = 0.25  # s that a sound codec may add to a clip
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")  # of MP4, and of QuickTime in any version
_STILL_BRAND = re.compile(rb"hei[cxms]|hev[cxms]|mif[12]|msf1|avi[fs]")  # HEIC and AVIF are boxed as MP4 is


def is_clip(sample: Sample) -> bool:
    """Whether a sample is given as frames, or begins as an MP4, MOV or WebM does. It may be sound alone."""
    if isinstance(sample.source, Kept | np.ndarray):
        return isinstance(sample.source, Kept)
    with sample.open() as file:
        return starts_clip(file.read(32))


def starts_clip(start: bytes) -> bool:
    """Whether the first 32 bytes of a file are those of an MP4, MOV or WebM."""
    return start.startswith(matroska.MAGIC) or (start[4:8] in _FIRST_BOXES and not _STILL_BRAND.search(start))


def media_of(sample: Sample) -> set[Medium]:
    """What a clip has tracks of, and nothing for any other sample.

    A video that is damaged or over the limit counts as a picture alone, so that reading it tells what is wrong.
    """
    if isinstance(sample.source, Kept):
        return {"picture"}
    try:
        if not is_clip(sample):
            return set()
    except SampleError:
        return set()
    import av

    try:
        with sample.open() as file, open_container(file) as container:
            if container.streams.audio and not video_of(container):
                return {"sound"}
            is_heard = (
                container.streams.audio and (container.duration or 0) / av.time_base <= MAX_SECONDS + _PADDING
            )
            return {"picture", "sound"} if is_heard else {"picture"}
    except (av.FFmpegError, OSError, ValueError):
        return {"picture"}


def open_container(file: BinaryIO) -> "InputContainer":
    import av

    # Older releases, which have wheels for older Macs, refuse a tag that is not UTF-8 unless told otherwise.
    tags: dict[str, Any] = (
        {"metadata_errors": "replace"} if hasattr(av.container.Container, "metadata_errors") else {}
    )
    container: InputContainer = av.open(
        _Nameless(file), "r", container_options={"format_whitelist": _FORMATS}, **tags
    )
    return container


def video_of(container: "InputContainer") -> "VideoStream | None":
    """The first track of moving pictures. Cover art and chapters' thumbnails are tracks too, but no video."""
    from av.stream import Disposition

    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    return next((stream for stream in container.streams.video if not stream.disposition & stills), None)


def decoded(packets: Iterable["Packet[Any]"]) -> Iterator[Any]:
    """The frames of one track. As in a player, a damaged packet is left out."""
    import av

    for packet in packets:
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            continue


class _Nameless:
    """A file without its name, so that the format is told from the content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell
