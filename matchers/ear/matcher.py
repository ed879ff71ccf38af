"""The default ear matcher: texture maps, less the average ear, compared elastically."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import Matcher, State
from multibio.matchers.ear.cohort import MOST_MEMBERS, Cohort, appeal
from multibio.matchers.ear.detection import locate
from multibio.matchers.ear.edges import log_brightness
from multibio.matchers.ear.elastic import correlations
from multibio.matchers.ear.model import shipped
from multibio.matchers.ear.pictures import detection_panel
from multibio.matchers.ear.quality import assess
from multibio.matchers.ear.texture import FRAME, LEVELS, OVAL, blurred, describe, without_paint
from multibio.matchers.imaging.multiresolution import subband_panels
from multibio.matchers.maths.subspace import Whitening, whitening
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates
from multibio.matchers.vectors import unit_rows

STEPS = 12  # of a stored byte in a standard deviation
SHARPENING = 0.8  # of the cells round it is taken off a cell, since broad patterns are the same in most ears
EVENING = 1.5  # of a typical cell's strength, added to each one's before dividing by it
POOR_DISCOUNT = ((0.15, 0.6), (0.92, 1))  # two qualities, and the factor on a correlation at each

FEWEST_PEOPLE = 4
LEAST_VARIANCE = 0.02  # of the mean, added to a cell's so that one that is seldom seen gains no weight


class EarTexture(Matcher):
    """The score is a correlation. Once fitted, it is in deviations above the probe's correlation with a cohort."""

    name = "ear-texture"
    modality = "ear"
    reveals = "a coarse map of an ear's folds and spots, from which a rough likeness could be made"
    pools = True

    def extract(self, sample: Sample) -> Template:
        ear = locate(sample)
        cells, seen = describe(without_paint(ear.cut(FRAME)), shipped().mixing)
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
        residuals = _residuals(cells, weights, average)
        state = {
            **whitening(residuals.reshape(len(cells), -1), people.labels)._asdict(),
            "mean": average,
            "steadiness": _steadiness(_evened(residuals, weights), people),
        }
        members = people.take(np.linspace(0, len(people) - 1, min(MOST_MEMBERS, len(people))).astype(int))
        return state | Cohort.of(_pooled(members, state))._asdict()

    def reference(self, people: Groups, state: State) -> Groups:
        maps = _pooled(people, state)
        if state:
            return Groups.singles(Templates.from_stacks(map=maps, appeal=appeal(maps, state["members"])))
        discounts = people.sums(_discount(people.rows))
        return Groups.singles(Templates.from_stacks(map=maps, discount=discounts / people.sizes[:, None]))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        maps = _maps(probes, state)
        scores = correlations(maps, references.rows.stack("map"))
        if state:
            cohort = Cohort(*(state[name] for name in Cohort._fields))
            return cohort.standardise(scores - references.rows.stack("appeal").T, maps)
        return scores * _discount(probes) * references.rows.stack("discount").T

    def explain(self, sample: Sample) -> list[Panel]:
        ear = locate(sample)
        upright = ear.cut(FRAME).pixels
        return [
            detection_panel(ear),
            Panel("Aligned", upright),
            *subband_panels(log_brightness(upright), LEVELS),
        ]


def _maps(templates: Templates, state: State) -> np.ndarray:
    """What sets each ear apart, of length 1: (count, rows, columns, channels)."""
    cells, weights = _weighted(templates)
    maps = _residuals(cells, weights, state["mean"] if state else shipped().texture)
    if not state:
        return _evened(maps, weights)
    whiten = Whitening.within(state)
    maps = whiten.damp(maps.reshape(len(maps), -1)).reshape(maps.shape)
    return _unit(_evened(maps, weights) * state["steadiness"])


def _evened(maps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The maps with no cell drowning the rest."""
    strength = np.linalg.norm(maps, axis=3, keepdims=True) / (weights + 1e-3)
    return _unit(maps / (strength + EVENING * np.median(strength, axis=(1, 2), keepdims=True) + 1e-9))


def _pooled(people: Groups, state: State) -> np.ndarray:
    """One map for each person."""
    return _unit(people.sums(_maps(people.rows, state)))


def _weighted(templates: Templates) -> tuple[np.ndarray, np.ndarray]:
    """The cells, faded away from the ear, and the weight (count, rows, columns, 1) that each then has."""
    return _unit(templates.stack("cells") * OVAL), templates.stack("seen")[..., None] * (OVAL / 255)


def _residuals(cells: np.ndarray, weights: np.ndarray, average: np.ndarray) -> np.ndarray:
    """Each map, less as much of the average ear as it holds, and sharpened."""
    common = _unit(weights * average)
    own = cells - (cells * common).sum(axis=(1, 2, 3), keepdims=True) * common
    return _unit(own - SHARPENING * blurred(own))


def _steadiness(maps: np.ndarray, people: Groups) -> np.ndarray:
    """How many times more each cell (rows, columns, 1) varies over everyone than within a person."""
    means = people.sums(maps) / np.float32(people.sizes[:, None, None, None])
    within = np.square(maps - means[people.labels]).sum(axis=0) / max(len(maps) - len(people), 1)
    total = np.square(maps).mean(axis=0)
    floor = LEAST_VARIANCE * total.mean() + 1e-12
    total, within = (blurred(part.mean(axis=2, keepdims=True)) + floor for part in (total, within))
    return total / within if len(maps) > len(people) else np.ones_like(total)


def _discount(templates: Templates) -> np.ndarray:
    """A factor (count, 1), at most 1, that keeps strangers' scores the same in tight crops and in poor pictures.

    Without their hair and necks, or their fine detail, all ears are more alike.
    """
    weights = np.square(templates.stack("seen")[..., None] / np.float32(255) * OVAL)
    shown = (weights.sum(axis=(1, 2)) / np.square(OVAL).sum()) ** 0.25
    return shown * np.interp(templates.quality, *POOR_DISCOUNT)[:, None]


def _unit(maps: np.ndarray) -> np.ndarray:
    return unit_rows(maps.reshape(len(maps), -1)).reshape(maps.shape)
