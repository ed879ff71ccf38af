"""The arguments and options that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from multibio.pipeline.cli.addresses import as_given

if TYPE_CHECKING:
    from multibio.matchers.liveness import LiveCheck
    from multibio.pipeline.gallery import Gallery

GalleryPath = Annotated[
    str,
    Argument(metavar="GALLERY", help="The gallery's file, or its postgresql:// address.", show_default=False),
]
Modality = Annotated[
    str | None,
    Option(metavar="TRAIT", help="The trait, where the names of folders and files do not tell."),
]
Matchers = Annotated[
    list[str] | None,
    Option(
        "--matcher",
        metavar="NAME",
        help="In place of the trait's default, or your own .onnx or .toml. Repeatable.",
    ),
]
Layout = Annotated[str | None, Option(metavar="NAME", help="How to read a folder that is ambiguous.")]
LentGallery = Annotated[
    str | None,
    Option("--gallery", metavar="GALLERY", help="Use this gallery's matchers, training and calibration."),
]
Fmr = Annotated[float, Option(metavar="RATE", help="The share of strangers that may match.")]
Dpi = Annotated[
    float | None, Option(metavar="N", help="Of fingerprint images, in place of what the files say.")
]
Channel = Annotated[int | None, Option(metavar="N", help="The one channel of recordings to hear, from 1.")]
CsvOut = Annotated[
    Path | None, Option(metavar="FILE.csv", help="Write CSV here, or with - to standard output.")
]
PairsFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Only the pairs of this list: LFW's, VoxCeleb's or Kaldi's, or a CSV."),
]
EnrolmentList = Annotated[
    Path | None,
    Option(metavar="FILE", help="The files to enrol, each with its person, as a protocol fixes them."),
]
Soft = Annotated[
    Path | None, Option(metavar="FILE.csv", help="Soft traits, such as height, by subject or by probe.")
]
SoftForm = Annotated[str, Option(metavar="NAME", help="How soft traits count: likelihood or weighted.")]
Where = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Only people with this attribute. Repeatable.")
]
Live = Annotated[bool, Option("--live", help="Refuse a face that is not live.")]
CameraFile = Annotated[
    Path | None,
    Option("--camera", metavar="FILE", help="Check liveness by this profile, from `liveness --learn`."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")]
KeyFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        envvar="MULTIBIO_KEY_FILE",
        help="The gallery's key; a new gallery is encrypted with it. Or set MULTIBIO_PASSPHRASE.",
    ),
]


def live_check(live: bool, camera: Path | None) -> "bool | LiveCheck":
    from multibio.matchers.liveness import Camera, LiveCheck

    return LiveCheck(Camera.read(camera)) if camera else live


def open_gallery(gallery: str, key_file: Path | None, scheduler: str | None = None) -> "Gallery":
    from multibio.pipeline.gallery import Gallery

    return Gallery(
        as_given(gallery),
        key_file.read_bytes() if key_file else os.environ.get("MULTIBIO_PASSPHRASE"),
        scheduler,
    )
