"""Pictures from the public sets, and how many of other things a face or ear matcher takes for its trait."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from multibio.datasets import Sample
from multibio.matchers import Matcher
from scripts.harness.protocols import extract_set, load_set

PICTURE_SETS = {
    "face": ["lfw", "orl"],
    "ear": ["ami"],
    "hand": ["hands11k", "silhouettes"],
    "fingerprint": ["fvc2002-db1", "fvc2004-db3"],
}
PORTRAITS = ("astronaut", "camera")


def spread(modality: str, name: str, count: int) -> list[Sample]:
    """So many samples, from all over a set."""
    samples = [sample for own in load_set(modality, name).values() for sample in own]
    return samples[:: max(1, len(samples) // count)][:count]


def scenes(modality: str) -> list[Sample]:
    """The photos that come with scikit-image, but for those of people, offered as a trait."""
    folder = Path(find_spec("skimage").origin).parent / "data"
    return [
        Sample(file, modality) for file in sorted(folder.glob("*.[jp][np]g")) if file.stem not in PORTRAITS
    ]


def report_refusals(matcher: Matcher, count: int = 60) -> None:
    """How many pictures of other traits and of scenes a matcher wrongly takes."""
    others = {
        name: [replace(sample, modality=matcher.modality) for sample in spread(modality, name, count)]
        for modality, names in PICTURE_SETS.items()
        for name in names
        if modality != matcher.modality
    }
    for name, templates in extract_set(matcher, {**others, "scenes": scenes(matcher.modality)}).items():
        qualities = [f"{template.quality:.2f}" for template in templates if template]
        print(f"{matcher.name} takes {len(qualities)} of {len(templates)} from {name}", *qualities)
