"""Input past a stated limit is refused by a process that has too little memory to hold it."""

import gzip
import subprocess
import sys
import wave
from io import BytesIO

import pytest
from PIL import Image

from multibio.datasets.formats.audio import MAX_SECONDS

CAPPED = """
import os, resource, sys
from pathlib import Path
from multibio.datasets import Sample, SampleError
from multibio.datasets.formats.audio import read_audio
from multibio.datasets.images import read_image
from multibio.datasets.formats.pen import read_trace

READERS = {"face": lambda s: read_image(s, "RGB"), "voice": lambda s: next(read_audio(s)), "signature": read_trace}
used = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + 2**27, used + 2**27))
for path in map(Path, sys.argv[1:]):
    try:
        READERS[path.stem](Sample(path, path.stem))
    except SampleError as error:
        print(error)
print("plug-ins:", *{"pi_heif", "cv2"} & set(sys.modules))
"""


def image_claiming(kind, side, order):
    """A small image whose header gives another size."""
    Image.new("RGB", (291, 291)).save(file := BytesIO(), kind)
    return file.getvalue().replace((291).to_bytes(2, order), side.to_bytes(2, order))


def wav_claiming(seconds):
    with wave.open(file := BytesIO(), "wb") as writer:
        writer.setparams((1, 1, 8000, 0, "NONE", ""))
    return file.getvalue()[:-4] + (8000 * seconds).to_bytes(4, "little")


def cases():
    """Each file's name, its start, the size to which zeros fill it, and the cause of its refusal."""
    yield "face.jpg", image_claiming("JPEG", 11_000, "big"), None, "limit of 120 megapixels"
    yield "face.gif", image_claiming("GIF", 60_000, "little"), None, "limit of 120 megapixels"
    yield "face.tif", image_claiming("TIFF", 60_000, "little"), None, "limit of 120 megapixels"
    yield "face.tiff", image_claiming("TIFF", 291, "little")[:20], None, "damaged"
    yield "face.wsq", b"\xff\xa0", 2**29, "limit of 256 MiB"
    yield "face.webp", b"RIFF\0\0\0\x20WEBPVP8 ", 2**29, "limit of 256 MiB"
    yield "face.heic", b"\0\0\0\x18ftypheic", 2**29, "limit of 256 MiB"
    yield "face.mov", b"\0\0\0\x14ftypqt  ", 2**29, "a video or a recording, not an image"
    yield "voice.wav", wav_claiming(2 * MAX_SECONDS), 44 + 16_000 * MAX_SECONDS, "limit of 4 hours"
    yield "signature.txt", b"1 2\n", 2**29, "limit of 16 MiB"
    yield "signature.gz", gzip.compress(b"1,2\n" * 2**18) * 512, None, "limit of 16 MiB"
    yield "signature.csv", b"1,2\n" * 4_000_000, None, "limit of 100,000 points"
    yield "signature.json", b"[" + b"[1,2]," * 2_500_000 + b"[1,2]]", None, "limit of 100,000 points"


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory in the way of Linux")
def test_huge_input_is_refused_in_little_memory_and_in_silence(tmp_path):
    causes = {}
    for name, start, size, cause in cases():
        with (tmp_path / name).open("wb") as file:
            file.write(start)
            file.truncate(size)
        causes[tmp_path / name] = cause
    run = subprocess.run([sys.executable, "-c", CAPPED, *causes], capture_output=True, text=True, check=False)
    assert run.stderr == ""
    *errors, plug_ins = run.stdout.splitlines()
    for error, cause in zip(errors, causes.values(), strict=True):
        assert cause in error
    assert plug_ins == "plug-ins:"
