"""Fit the codes of minutiae, and the centres of their index: python -m scripts.fitting.fingerprint_codes

Only the four tuning sets are read: as they are, made poorer, as records, and each of those mirrored. Synthetic
fingers add variety. The matcher says which minutiae are the same, from their cylinders, so no earlier fit plays a
part. What is written is the weights of 256 sums over a cylinder's bits, and the means of clusters of codes. It
takes about two minutes. Fit the calibration again afterwards.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from multibio.datasets import Sample, SampleError
from multibio.datasets.synthetic import fingerprint as synthetic
from multibio.matchers import Template, Templates, get_matcher
from multibio.matchers.fingerprint.codes import BITS, CODEBOOK, Codebook, encode
from multibio.matchers.fingerprint.comparison import compare_from
from multibio.matchers.fingerprint.cylinders import FLOW, SPOTS, WORDS, similarity
from multibio.matchers.fingerprint.pairing import INDEX_BITS, KEYS, LEVEL_BITS
from multibio.matchers.fingerprint.prints import view
from multibio.matchers.maths.compiled import kernel
from scripts.conditions.fingerprint import degraded, mirrored
from scripts.fitting.fingerprint_weights import TUNING_SETS
from scripts.harness.protocols import extract_set, load_set

MATCHER = get_matcher("fingerprint", "minutiae")
SYNTHETIC = range(10**6, 10**6 + 250)  # fingers that no benchmark draws
SURE = 3.0  # log-odds; the pairs of minutiae of a poorer comparison are not believed

SHRINKAGE = 0.01  # is added to the variance of each bit between mates
DIRECTIONS, FIRST_DIRECTIONS = (
    320,
    96,
)  # of discriminant analysis: those that the sums may use, and start from
DAMPING = 0.35  # the power of its variance by which each starts weaker
STEPS, RATE = 400, 0.003  # of Adam
BATCH = 80  # pairs of minutiae from each source
TEMPERATURE = 0.06  # of the softmax that must pick a minutia's mate out of the batch
SHARPNESS = (2, 6)  # of the tanh that stands in for the sign, at the first step and at the last
SPREAD = (
    36  # the deviation of a sum in its byte; a wider one would wrap, and a narrower one round the weights
)

LISTS, HUBS, SPOKES, ROUNDS = 256, 32, 32, 12


class Source(NamedTuple):
    """Cylinders, the finger of each, and which two are the same minutia, (pairs, 2)."""

    cylinders: np.ndarray
    fingers: np.ndarray
    mates: np.ndarray


@kernel
def _similarities(own: np.ndarray, other: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(other)):
        for column in range(len(own)):
            out[row, column] = similarity(own, np.uintp(column), other, np.uintp(row))


def keys_by_cylinders(own: Template, other: Template) -> np.ndarray:
    """One pair's keys, as ``best_partners`` gives them from codes."""
    alike = np.empty((len(other["cylinders"]), len(own["cylinders"])))
    _similarities(own["cylinders"], other["cylinders"], alike)
    (row, column), levels = np.indices(alike.shape), (alike.clip(0, 1) * (2**LEVEL_BITS - 1)).astype(int)
    every = (levels << INDEX_BITS | row) << INDEX_BITS | column
    keys = np.union1d(every.max(axis=0), every.max(axis=1))
    return np.pad(keys, (0, KEYS - len(keys))).astype(np.int32)


def labelled(rows: Sequence[tuple[int, int, Template]]) -> Source:
    """From rows of finger, impression and template."""
    fingers, impressions, templates = zip(*rows, strict=True)
    prints, same = Templates.of(templates), np.equal.outer(fingers, fingers)
    pairs = np.argwhere(np.triu(same & np.not_equal.outer(impressions, impressions)))
    keys = np.array([keys_by_cylinders(templates[own], templates[other]) for own, other in pairs])
    found, starts = compare_from(keys, view(prints), view(prints), pairs), prints.offsets["cylinders"]
    pair, own = np.nonzero((found.partners >= 0) & (found.scores[:, None] > SURE))
    mates = starts[pairs[pair]] + np.column_stack([own, found.partners[pair, own]])
    return Source(prints.data["cylinders"], np.repeat(fingers, np.diff(starts)), mates)


def rows_of(people: dict[str, list[Sample]]) -> list[tuple[int, int, Template]]:
    extracted = extract_set(MATCHER, people).values()
    return [(finger, n, one) for finger, own in enumerate(extracted) for n, one in enumerate(own) if one]


def with_mirror_image(rows: Sequence[tuple[int, int, Template]]) -> list[Source]:
    source = labelled(rows)
    return [source, source._replace(cylinders=np.concatenate([mirrored(t)["cylinders"] for *_, t in rows]))]


def sources() -> Iterable[Source]:
    chance = np.random.default_rng(1)
    for name in TUNING_SETS:
        people = load_set("fingerprint", name)
        rows = rows_of(people)
        for finger, impression, template in list(rows):
            with suppress(SampleError):
                rows.append(
                    (finger, impression, MATCHER.extract(Sample(MATCHER.export(template), "fingerprint")))
                )
        for _ in range(2):
            rows += rows_of(
                {finger: [degraded(one, chance) for one in own] for finger, own in people.items()}
            )
        yield from with_mirror_image(rows)
    drawn = {str(n): [Sample(file, "fingerprint") for file in synthetic.samples(n, 3)] for n in SYNTHETIC}
    yield from with_mirror_image(rows_of(drawn))


def unpacked(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little").astype(np.float32)


def packed(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=-1, bitorder="little").view("<u8")


def learn(
    features: list[np.ndarray], data: list[Source], weights: np.ndarray, chance: np.random.Generator
) -> np.ndarray:
    """Move the ``weights``, (features, bits), so that each minutia's code is nearest to its mate's."""
    momentum, energy = np.zeros_like(weights), 0.0
    for step in range(STEPS):
        batch = [source.mates[chance.integers(len(source.mates), size=BATCH)] for source in data]
        inputs = np.concatenate(
            [own[pairs[:, side]] for side in (0, 1) for own, pairs in zip(features, batch, strict=True)]
        )
        fingers = np.concatenate(
            [
                s.fingers[pairs[:, 0]] * len(data) + n
                for n, (s, pairs) in enumerate(zip(data, batch, strict=True))
            ]
        )
        weights /= (inputs @ weights).std()
        soft = np.tanh(float(np.interp(step, (0, STEPS), SHARPNESS)) * (inputs @ weights))
        lengths = np.linalg.norm(soft, axis=1, keepdims=True)
        first, second = np.split(unit := soft / lengths, 2)
        mate = np.eye(len(fingers), dtype=np.float32)
        odds = np.exp(first @ second.T / TEMPERATURE) * (mate + (fingers[:, None] != fingers))
        errors = odds / odds.sum(axis=1, keepdims=True) + odds / odds.sum(axis=0) - 2 * mate
        pull = np.concatenate([errors @ second, errors.T @ first])
        pull = (pull - unit * (pull * unit).sum(axis=1, keepdims=True)) / lengths
        gradient = inputs.T @ (pull * (1 - soft * soft))
        momentum, energy = 0.9 * momentum + 0.1 * gradient, 0.99 * energy + 0.01 * float(np.mean(gradient**2))
        weights -= RATE * (1 - step / STEPS) * momentum / (energy / (1 - 0.99 ** (step + 1))) ** 0.5
    return weights


def clusters(codes: np.ndarray, count: int, chance: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """k-means for bits: the centres, and the nearest to each code."""
    signs = 2 * unpacked(codes) - 1
    centres = signs[chance.choice(len(signs), count, replace=False)]
    for _ in range(ROUNDS):
        members = (signs @ centres.T).argmax(axis=1) == np.arange(count)[:, None]
        centres = np.where(members.astype(np.float32) @ signs > 0, np.float32(1), np.float32(-1))
    return packed(centres > 0), (signs @ centres.T).argmax(axis=1)


def fit(data: list[Source]) -> Codebook:
    chance = np.random.default_rng(0)
    word, spot = np.indices((WORDS, SPOTS)).reshape(2, -1)
    read = (word < FLOW) | ((word + spot) % 2 == 1)
    drawn = np.concatenate([source.cylinders[chance.choice(source.mates, 4000)] for source in data])
    first, second = (unpacked(np.ascontiguousarray(drawn[:, side])) * read for side in (0, 1))
    mean, within = first.mean(axis=0), (first - second).T @ (first - second) / (2 * len(first))
    variances, directions = eigh(np.cov(first.T), within + SHRINKAGE * np.eye(len(mean)))
    basis = (directions[:, ::-1][:, :DIRECTIONS] * read[:, None]).astype(np.float32)

    start = np.zeros((DIRECTIONS + 1, BITS), np.float32)  # the last row is the offset
    rotation = np.linalg.qr(chance.standard_normal((BITS, BITS)))[0][:FIRST_DIRECTIONS]
    start[:FIRST_DIRECTIONS] = rotation / variances[::-1][:FIRST_DIRECTIONS, None] ** DAMPING
    features = [
        np.pad((unpacked(s.cylinders) - mean) @ basis, [(0, 0), (0, 1)], constant_values=1) for s in data
    ]
    learnt = learn(features, data, start, chance)

    scale = SPREAD / (first @ basis @ learnt[:-1]).std(axis=0)
    weights, usual = np.rint(basis @ learnt[:-1] * scale).astype(int), mean > 0.5
    sums = np.rint(learnt[-1] * scale + (usual - mean) @ weights).astype(int)
    weights = np.pad(np.where(usual[:, None], -weights, weights), [(0, 1), (0, 0)])
    book = Codebook(
        packed(usual), packed(read), sums.astype(np.uint8), weights.astype(np.uint8), *np.empty((3, 0))
    )

    codes = encode(drawn[:, 0], book)
    (centres, lists), (hubs, hub) = clusters(codes, LISTS, chance), clusters(codes, HUBS, chance)
    together = np.bincount(hub * LISTS + lists, minlength=HUBS * LISTS).reshape(HUBS, LISTS)
    spokes = np.argsort(-together, axis=1, kind="stable")[:, :SPOKES].astype(np.uint8)
    return book._replace(centres=centres, hubs=hubs, spokes=spokes)


if __name__ == "__main__":
    np.savez_compressed(CODEBOOK, **fit(list(sources()))._asdict())
