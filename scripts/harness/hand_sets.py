"""The public sets of hands, and who is in them."""

from functools import cache
from pathlib import Path

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.matchers import get_matcher
from scripts.conditions.hand import Condition
from scripts.harness.decisions import Labelled
from scripts.harness.protocols import Extracted, data_folder, extract_set, load_set

FITTED = ("silhouettes", "hands11k")
UNSEEN = ("dorsal",)  # no whitening or calibration is fitted on it
JUNK = (
    *("face/lfw", "face/cfp", "face/mfr2", "face/yaleb", "ear/ami", "ear/awe"),
    *("fingerprint/fvc2004-db1", "formats/finger-photos", "attacks/nuaa"),
)


def person_of(subject: str) -> str:
    """Both sides of both hands of one person in hands11k share the first four digits. Other names are shorter."""
    return subject[:4]


@cache
def extracted(name: str, dataset: str) -> Extracted:
    """A set's templates, which do not depend on the whitening."""
    return extract_set(get_matcher("hand", name), load_set("hand", dataset))


def labelled(dataset: str, each: int | None = None) -> list[Labelled]:
    """A set's files; or ``each`` of every hand, as far apart as can be, since neighbours are near duplicates."""
    return [
        Labelled(own[place].source, person_of(subject), subject)
        for subject, own in load_set("hand", dataset).items()
        for place in np.linspace(0, len(own) - 1, min(each or len(own), len(own)), dtype=int)
    ]


def junk(each: int) -> list[Labelled]:
    """So many real pictures from each set that shows no hand, every one as a person of its own."""
    folders = [data_folder() / name for name in JUNK]
    files = [sorted(file for file in folder.rglob("*.*") if file.suffix != ".md") for folder in folders]
    return [Labelled(file, str(file)) for own in files for file in own[:: max(len(own) // each, 1)]]


def under(condition: Condition, samples: list[Labelled], chance: np.random.Generator) -> list[Labelled]:
    return [one._replace(source=condition(_pixels(one.source), chance)) for one in samples]


@cache
def _pixels(file: Path) -> np.ndarray:
    return read_image(Sample(file, "hand"), "RGB").pixels
