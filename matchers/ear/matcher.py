"""The default ear matcher: texture maps, less the average ear, compared elastically."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import Matcher, State
from multibio.matchers.ear.detection import locate
from multibio.matchers.ear.edges import log_brightness
from multibio.matchers.ear.elastic import correlations
from multibio.matchers.ear.model import shipped
from multibio.matchers.ear.pictures import detection_panel
from multibio.matchers.ear.quality import assess
from multibio.matchers.ear.texture import COLUMNS, FRAME, LEVELS, ROWS, describe
from multibio.matchers.multiresolution import subband_panels
from multibio.matchers.panels import Panel
from multibio.matchers.subspace import Whitening, whitening
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import unit_rows

STEPS = 12  # of a stored byte in a standard deviation
REACH = 1.5  # of the ear's radius: where a cell's weight has faded to nothing
EVENING = 0.5  # of a typical cell's strength, added to each one's before dividing by it

FEWEST_PEOPLE = 4
COHORT = 64  # people at most
USUAL_SPREAD = 0.04  # of one probe's correlations with strangers
USUAL_WEIGHT = 5  # in people, of that against the spread in the cohort


class EarTexture(Matcher):
    """The score is a correlation. Once fitted, it is in deviations above the probe's correlation with a cohort."""

    name = "ear-texture"
    modality = "ear"
    reveals = "a coarse map of an ear's folds and spots, from which a rough likeness could be made"
    pools = True

    def extract(self, sample: Sample) -> Template:
        ear = locate(sample)
        cells, seen = describe(ear.cut(FRAME))
        quality, advice = assess(ear)
        arrays = {
            "cells": np.clip(np.rint(STEPS * cells), -127, 127).astype(np.int8),
            "seen": np.rint(255 * seen).astype(np.uint8),
        }
        return Template(arrays, quality, advice=advice)

    def fit(self, people: Groups) -> State:
        if len(people) < FEWEST_PEOPLE:
            return {}
        cells, weights = _weighted(people.rows)
        average = (cells * weights).sum(axis=0) / (np.square(weights).sum(axis=0) + 1e-3 * len(cells))
        residuals = _residuals(cells, weights, average).reshape(len(cells), -1)
        state = {**whitening(residuals, people.labels)._asdict(), "mean": average}
        cohort = people.take(np.linspace(0, len(people) - 1, min(COHORT, len(people))).astype(int))
        return {**state, "cohort": self.reference(cohort, state).rows.stack("map")}

    def reference(self, people: Groups, state: State) -> Groups:
        sums = np.add.reduceat(_maps(people.rows, state), people.starts[:-1])
        return Groups.singles(Templates.from_stacks(map=_unit(sums)))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        maps = _maps(probes, state)
        return _standardised(correlations(maps, references.rows.stack("map")), maps, state)

    def explain(self, sample: Sample) -> list[Panel]:
        ear = locate(sample)
        upright = ear.cut(FRAME).pixels
        return [
            detection_panel(ear),
            Panel("Aligned", upright),
            *subband_panels(log_brightness(upright), LEVELS),
        ]


def _maps(templates: Templates, state: State) -> np.ndarray:
    """What sets each ear apart, of length 1, with no cell drowning the rest: (count, rows, columns, channels)."""
    cells, weights = _weighted(templates)
    maps = _residuals(cells, weights, state["mean"] if state else shipped().texture)
    if state:
        whiten = Whitening(*(state[name] for name in Whitening._fields))
        maps = whiten.damp(maps.reshape(len(maps), -1)).reshape(maps.shape)
    strength = np.linalg.norm(maps, axis=3, keepdims=True) / (weights + 1e-3)
    return _unit(maps / (strength + EVENING * np.median(strength, axis=(1, 2), keepdims=True) + 1e-9))


def _weighted(templates: Templates) -> tuple[np.ndarray, np.ndarray]:
    """The cells, faded away from the ear, and the weight (count, rows, columns, 1) that each then has."""
    oval = FRAME.oval(ROWS, COLUMNS, REACH)
    return _unit(templates.stack("cells") * oval), templates.stack("seen")[..., None] * (oval / 255)


def _residuals(cells: np.ndarray, weights: np.ndarray, average: np.ndarray) -> np.ndarray:
    """Each map, less as much of the average ear as it holds."""
    common = _unit(weights * average)
    return _unit(cells - (cells * common).sum(axis=(1, 2, 3), keepdims=True) * common)


def _standardised(scores: np.ndarray, maps: np.ndarray, state: State) -> np.ndarray:
    """Scores against each probe's in the cohort, but for its best there, which may be its own person."""
    if not state:
        return scores
    others = np.sort(correlations(maps, state["cohort"]), axis=1)[:, :-1]
    count = others.shape[1]
    variance = (count * others.var(axis=1, keepdims=True) + USUAL_WEIGHT * USUAL_SPREAD**2) / (
        count + USUAL_WEIGHT
    )
    return (scores - others.mean(axis=1, keepdims=True)) / np.sqrt(variance)


def _unit(maps: np.ndarray) -> np.ndarray:
    return unit_rows(maps.reshape(len(maps), -1)).reshape(maps.shape)
