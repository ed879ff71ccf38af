"""Fit the regression that tells a finger's ridges from other marks: python -m scripts.fitting.fingerprint_survey

It learns from the four tuning sets, as they are, made poorer and under the tuning families of patterns, and from
synthetic scenes and photographs of other things. A block is a finger's where the print showed ridges before it
was changed. What is written is the regression's weights, which hold no picture.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from sklearn.neural_network import MLPClassifier

from multibio.datasets.images import read_image
from multibio.datasets.synthetic import fingerprint as fingers
from multibio.matchers.fingerprint import survey
from multibio.matchers.fingerprint.cells import blur, expand, shrink
from multibio.matchers.fingerprint.extractor import analyse
from multibio.matchers.fingerprint.segmentation import band_pass, find_lines
from multibio.matchers.fingerprint.spectra import to_blocks
from scripts.conditions.fingerprint import dry, paper_of, smeared, wet
from scripts.conditions.print_patterns import TUNING_FAMILIES, Pattern, barcode, text
from scripts.fitting.fingerprint_weights import TUNING_SETS
from scripts.harness.protocols import load_set
from scripts.synthetic import scenes

HIDDEN = 32
BLOCKS = 130  # that are drawn from each picture
RIDGED = 0.3  # the clarity from which an unchanged print counts as showing ridges
RESIZING, ANY_SIZE = 0.12, 0.9  # octaves by which the size of prints varies, and that of lettering
SYNTHETIC, SYNTHETIC_COPIES = 30, 10  # fingers, and clear pictures of each
FAMILIES = [*TUNING_FAMILIES.values(), text, text, barcode]
PHOTOGRAPHS, PHOTOGRAPHS_EACH = {"face": "lfw", "ear": "ami"}, 120
FLAWS = [[smeared], [dry], [dry], [wet], [wet], [dry, wet], [dry, smeared], [wet, wet]]

Labelled = tuple[np.ndarray, np.ndarray]
"""Grey pixels, and for each of them 1 on a finger and 0 elsewhere."""

Examples = tuple[np.ndarray, np.ndarray]
"""The features of random blocks, and whether each is a finger's."""


def prints() -> Iterator[Labelled]:
    real = [s for name in TUNING_SETS for own in load_set("fingerprint", name).values() for s in own]
    chance = np.random.default_rng(0)
    drawn = [fingers.impression(fingers.finger(2000 + n), chance) for n in range(SYNTHETIC)]
    for pixels in [read_image(sample, "L").pixels for sample in real] + drawn:
        stages = analyse(pixels, detail := band_pass(pixels), find_lines(detail)[0])
        ridged = expand(((blur(stages.clarity, 3) > RIDGED) * stages.mask).astype(np.float32))
        shift = np.column_stack([np.eye(2), stages.corner])
        yield pixels.astype(np.float32), cv2.warpAffine(ridged, shift, pixels.shape[::-1])


def variants(grey: np.ndarray, finger: np.ndarray, chance: np.random.Generator) -> Iterator[Labelled]:
    """A print as it is, made poorer and under patterns; a pattern alone; and something that is no print."""

    def pattern(shape: tuple[int, ...]) -> Pattern:
        return FAMILIES[chance.integers(len(FAMILIES))]((shape[0], shape[1]), chance)

    plain = grey
    grey, finger = other_finger(grey, finger, chance)
    poorer = grey
    for flaw in FLAWS[chance.integers(len(FLAWS))]:
        poorer = flaw(poorer, chance)
    yield captured(
        grey + chance.choice([0, chance.random()]) * (dry(grey, chance) - grey), finger, chance, RESIZING
    )
    yield captured(poorer, finger, chance, RESIZING)
    for own in (grey, grey, poorer):
        marks, faint = pattern(grey.shape), chance.choice([1, chance.uniform(0.4, 1)])
        own = paper_of(own) + faint * (own - paper_of(own))
        yield captured(marks.marked(own), marks.placed(finger, 0), chance, RESIZING)
    if (marks := pattern((200, 300))).scanned:
        blank = marks.marked(np.full((200, 300), 240))
        yield captured(blank, 0 * blank, chance, ANY_SIZE)
    if chance.random() < 0.3:  # at another resolution than the one that is being tried
        zoom = chance.choice([chance.uniform(0.28, 0.42), chance.uniform(2.2, 3)])
        other = cv2.resize(plain[120:280, 80:240] if zoom > 1 else plain, None, fx=zoom, fy=zoom)
    else:
        scene = (scenes.rings, scenes.blobs, texture, texture)[chance.integers(4)](chance)
        other = cv2.resize(scene, (288, 288), interpolation=cv2.INTER_CUBIC).astype(np.float32)
    yield captured(other, 0 * other, chance, RESIZING)


def other_finger(grey: np.ndarray, finger: np.ndarray, chance: np.random.Generator) -> Labelled:
    """The sets have 40 fingers, so some are given finer ridges, or flatter ones as in an arch."""
    zoom, flattening = (
        chance.choice([1, chance.uniform(0.6, 0.9)]),
        chance.choice([1, 1, chance.uniform(1.5, 3.5)]),
    )
    grey, finger = (
        cv2.resize(own, None, fx=zoom * flattening, fy=zoom, interpolation=cv2.INTER_CUBIC)
        for own in (grey, finger)
    )
    if flattening > 1:  # the middle alone, as an oval, where the ridges run across
        height, width = grey.shape
        y, x = np.indices(grey.shape, np.float32)
        oval = np.clip(
            8 - 8 * np.hypot((x - width / 2) / chance.uniform(80, 130), (y - height / 2) / (0.45 * height)),
            0,
            1,
        )
        grey, finger = paper_of(grey) + oval * (grey - paper_of(grey)), finger * oval
        grey, finger = (own[:, max(width // 2 - 150, 0) : width // 2 + 150] for own in (grey, finger))
    return grey.astype(np.float32), finger.astype(np.float32)


def texture(chance: np.random.Generator) -> np.ndarray:
    """Noise of any grain, which may be drawn out one way as in wood, hair or cloth."""
    grain = cv2.GaussianBlur(
        chance.standard_normal((288, 288), np.float32),
        (0, 0),
        chance.uniform(0.5, 3),
        None,
        chance.choice([0, 2 ** chance.uniform(0, 4)]),
    )
    grain -= chance.choice([0, 1]) * blur(grain, chance.uniform(2, 8))
    grain /= grain.std()
    if chance.random() < 0.4:  # black and white
        grain = np.tanh(3 * (grain - chance.normal(0, 0.7)))
    return 128 + chance.uniform(4, 110) * grain


def captured(grey: np.ndarray, finger: np.ndarray, chance: np.random.Generator, octaves: float) -> Labelled:
    """Through another scanner: of another resolution by about so many octaves, sharpness, tone and noise."""
    zoom = float(np.clip(2 ** chance.normal(0.03, octaves), 0.4, 1.6))
    height, width = grey.shape
    motion = cv2.getRotationMatrix2D(
        (width / 2, height / 2), chance.choice([0, chance.uniform(0, 360)]), zoom
    )
    motion[:, 2] += (zoom - 1) * np.array([width, height]) / 2
    size = (round(zoom * width), round(zoom * height))
    grey = cv2.warpAffine(
        blur(grey, max(0.4 / zoom, chance.uniform(0, 1.1))), motion, size, borderValue=(paper_of(grey),)
    )
    grey = 255 * (grey.clip(0, 255) / 255) ** 2 ** chance.normal(0, 0.4) * chance.uniform(0.5, 1)
    grey += chance.uniform(0, 3) * chance.standard_normal(grey.shape, np.float32)
    return grey.astype(np.float32), cv2.warpAffine(finger, motion, size)


def photographs(chance: np.random.Generator) -> Iterator[Labelled]:
    """Hair, cloth, skin and whatever lies behind people."""
    for modality, name in PHOTOGRAPHS.items():
        samples = [sample for own in load_set(modality, name).values() for sample in own]
        for number in chance.choice(len(samples), PHOTOGRAPHS_EACH):
            grey = read_image(samples[number], "L").pixels
            zoom = chance.uniform(200, 500) / min(grey.shape)
            grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA).astype(np.float32)
            yield grey, 0 * grey


def plain_cases(chance: np.random.Generator) -> Iterator[Labelled]:
    """Clear synthetic prints, lest all of them be taken for latent marks; and tiny pictures of either kind."""
    for number, (grey, finger) in enumerate(reversed(list(prints()))):
        for _ in range(SYNTHETIC_COPIES * (number < SYNTHETIC)):
            yield captured(grey, finger, chance, RESIZING)
        side, middle = chance.integers(50, 100), np.argwhere(finger > 0.5).mean(axis=0).astype(int)
        part = tuple(slice(max(centre - side, 0), centre + side) for centre in middle)
        yield grey[part], finger[part]
        if number % 2:
            other = (
                texture(chance)
                if number % 4 == 1
                else text((200, 200), chance).marked(np.full((200, 200), 240))
            )[: 2 * side, : 2 * side]
            yield other.clip(0, 255), 0 * other


def blocks_of(pictures: Iterable[Labelled], chance: np.random.Generator) -> Examples:
    rows = []
    for grey, finger in pictures:
        detail = band_pass(grey)
        marked, features = survey.describe(detail)
        if marked.any():
            labels = to_blocks(shrink(finger[: detail.shape[0], : detail.shape[1]]))[marked] > 0.5
            some = chance.integers(len(labels), size=BLOCKS)
            rows.append((features[some], labels[some]))
    return joined(rows)


def joined(parts: Iterable[Examples]) -> Examples:
    features, labels = map(np.concatenate, zip(*parts, strict=True))
    return features, labels


def varied_examples() -> Examples:
    chance = np.random.default_rng(1)
    changed = (one for own in prints() for one in variants(*own, chance))
    return blocks_of(chain(changed, photographs(chance)), chance)


def plain_examples() -> Examples:
    chance = np.random.default_rng(2)
    return blocks_of(plain_cases(chance), chance)


def fit(features: np.ndarray, labels: np.ndarray) -> survey.Regression:
    mean, spread = features.mean(axis=0), features.std(axis=0)
    model = MLPClassifier(
        (HIDDEN,), alpha=0.05, batch_size=1000, learning_rate_init=0.004, tol=1.5e-4, random_state=0
    )
    model.fit((features - mean) / spread, labels)
    first = model.coefs_[0] / spread[:, None]
    return survey.Regression(
        first, model.intercepts_[0] - mean @ first, model.coefs_[1], model.intercepts_[1]
    )


def write(regression: survey.Regression) -> None:
    weights = {name: own.astype(float).round(3).tolist() for name, own in regression._asdict().items()}
    Path(survey.__file__).with_name("survey.json").write_text(json.dumps(weights) + "\n")


if __name__ == "__main__":
    write(fit(*joined([varied_examples(), plain_examples()])))
