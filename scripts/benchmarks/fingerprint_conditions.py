"""What the product decides of prints from the field: python -m scripts.benchmarks.fingerprint_conditions [PART]...

The parts are clean, patterns, further, tiny, searches, slaps and junk. All run at the default rates, through the
public verbs. Patterns and slaps are made from the sets that the extractor and the weights were not fitted on.
"""

from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from multibio.datasets import Sample
from multibio.datasets.images import read_image
from multibio.pipeline import Gallery
from scripts.benchmarks.fingerprint import HELD_OUT, MATCHER, SETS
from scripts.conditions.fingerprint import as_file, slap
from scripts.conditions.print_patterns import FAMILIES, UNSEEN_FAMILIES, shared
from scripts.harness.decisions import Decisions, Labelled, decide
from scripts.harness.parts import run_parts
from scripts.harness.protocols import data_folder, extract_set, load_set

FIRST_SEED = 100  # of the patterns that are measured
PATTERNS = 2  # of each family on each set
FURTHER_SEED, FURTHER_PATTERNS = 500, 5  # the same, of the further ones
IMPRESSIONS = 3  # of each finger under each pattern
TINY_FINGERS = ("left-index", "right-thumb", "right-middle", "left-little")
PHOTOGRAPHS = {"face": "cfp", "ear": "awe", "hand": "dorsal"}


def labelled(name: str, change: Callable[[Sample], Sample], impressions: int) -> list[Labelled]:
    people = load_set("fingerprint", name)
    return [Labelled(as_file(change(s)), finger) for finger, own in people.items() for s in own[:impressions]]


def tiny_prints(finger: str) -> list[Labelled]:
    """One finger of everyone in ``socofing``. The same fingers of two people are the most alike."""
    found = sorted((data_folder() / "fingerprint" / "socofing").glob(f"*/{finger}.png"))
    return [Labelled(file, file.parent.name) for file in found]


def clean() -> None:
    for name in SETS:
        print(f"{name:24}", decide(labelled(name, lambda sample: sample, 8), "fingerprint"))


def under_patterns(family: str, sets: Iterable[str], first_seed: int) -> str:
    """A line of figures, with one pattern of the family on each of the sets."""
    each = [
        decide(labelled(name, shared(family, seed), IMPRESSIONS), "fingerprint")
        for seed, name in enumerate(sets, first_seed)
    ]
    title, worst = family + " (unseen)" * (family in UNSEEN_FAMILIES), max(d.false_match_rate for d in each)
    return f"{title:24} {sum(each, Decisions())}; worst pattern {worst:.2%}"


def patterns() -> None:
    for family in FAMILIES:
        print(under_patterns(family, np.repeat(HELD_OUT, PATTERNS), FIRST_SEED), flush=True)


def further() -> None:
    """The families that limits were set on, in patterns that were not in view then."""
    for family in ("emblem", "residue"):
        print(under_patterns(family, [*HELD_OUT] * FURTHER_PATTERNS, FURTHER_SEED), flush=True)


def tiny() -> None:
    each = [decide(tiny_prints(finger), "fingerprint") for finger in TINY_FINGERS]
    print(f"{sum(each, Decisions())}; worst finger {max(d.false_match_rate for d in each):.2%}")


def search(enrolled: list[Labelled], probes: list[Labelled]) -> np.ndarray:
    """How many strangers are named, how many tried, and the same of those who are enrolled."""
    with TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder) / "prints.gallery")
        gallery.enroll({one.person: one.source for one in enrolled}, "fingerprint")
        named = gallery.identify([one.source for one in probes], "fingerprint")
    known = np.isin([one.person for one in probes], [one.person for one in enrolled])
    right = [bool(found) and found.subject == one.person for found, one in zip(named, probes, strict=True)]
    return np.array([sum(np.array([*map(bool, named)])[~known]), sum(~known), sum(right), sum(known)])


def searches() -> None:
    """Half of the fingers are enrolled, with one print each, and the other prints are searched for."""
    line = "{:24} strangers named {} of {}, enrolled named {} of {}"
    for family in ("text", "scratches", "residue"):
        counts = np.zeros(4, int)
        for seed, name in enumerate(HELD_OUT, FIRST_SEED):
            prints = labelled(name, shared(family, seed), IMPRESSIONS)
            enrolled = prints[: len(prints) // 2 : IMPRESSIONS]
            counts += search(enrolled, [one for one in prints if one not in enrolled])
        print(line.format(family, *counts), flush=True)
    prints = tiny_prints("left-index")
    print(line.format("socofing", *search(prints[:30], prints[30:] + tiny_prints("left-middle")[30:])))


def slaps() -> None:
    """Two hands of four fingers from each set, four times each, with their pictures apart and touching."""
    chance = np.random.default_rng(0)
    for name in HELD_OUT:
        fingers = list(load_set("fingerprint", name).values())
        hands = [
            (slap([own[n] for own in fingers[first : first + 4]], chance, gap), str(first))
            for first in (0, 4)
            for n, gap in enumerate([30, 0, -30, -50])
        ]
        found = [len(MATCHER.extract_units(Sample(pixels, "fingerprint"))) for pixels, _ in hands]
        print(f"{name:24} {decide([Labelled(*hand) for hand in hands], 'fingerprint')}; fingers {found}")


def other_pictures() -> Iterator[tuple[str, list[np.ndarray]]]:
    """Real pictures of other things, none of which the survey was fitted on."""
    folder = Path(str(files("skimage") / "data"))
    yield (
        "scikit-image's",
        [np.asarray(Image.open(f).convert("L")) for f in sorted(folder.glob("*.[pj][np]g"))],
    )
    for modality, name in PHOTOGRAPHS.items():
        samples = [sample for own in load_set(modality, name).values() for sample in own]
        yield name, [read_image(sample, "RGB", 400).pixels for sample in samples[:: len(samples) // 40]]
    photos = sorted((data_folder() / "formats" / "finger-photos").iterdir())
    for mode in ("RGB", "L"):
        yield f"finger photos, {mode}", [np.asarray(Image.open(file).convert(mode)) for file in photos]


def junk() -> None:
    for title, pictures in other_pictures():
        templates = extract_set(MATCHER, {title: [Sample(pixels, "fingerprint") for pixels in pictures]})[
            title
        ]
        print(f"{title:24} taken for prints: {sum(map(bool, templates))} of {len(templates)}", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    run_parts(clean, patterns, further, tiny, searches, slaps, junk)
