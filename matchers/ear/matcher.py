"""The default ear matcher: texture maps, less the average ear, compared elastically."""

import numpy as np

from multibio.datasets import Sample
from multibio.matchers.contract import Matcher, State
from multibio.matchers.ear.cohort import MOST_MEMBERS, Cohort, appeal
from multibio.matchers.ear.detection import locate
from multibio.matchers.ear.edges import log_brightness
from multibio.matchers.ear.elastic import correlations
from multibio.matchers.ear.maps import conditions, unit
from multibio.matchers.ear.model import average_texture
from multibio.matchers.ear.pictures import detection_panel
from multibio.matchers.ear.quality import judge
from multibio.matchers.ear.texture import FRAME, LEVELS, blurred, describe, without_paint
from multibio.matchers.imaging.multiresolution import subband_panels
from multibio.matchers.maths.subspace import Whitening, whitening
from multibio.matchers.panels import Panel
from multibio.matchers.templates import Groups, Template, Templates

STEPS = 12  # of a stored byte in a standard deviation
LEAST_CLARITY = 0.1  # so that a byte still tells the cells that were seen

FEWEST_PEOPLE = 4
LEAST_VARIANCE = 0.02  # of the mean, added to a cell's so that one that is seldom seen gains no weight


class EarTexture(Matcher):
    """The score is a correlation. Once fitted, it is in deviations above the probe's correlation with a cohort.

    A template holds the texture's ``cells``, and as ``seen`` how far each shows an ear: its share inside the
    picture, times the ear's clarity.
    """

    name = "ear-texture"
    modality = "ear"
    reveals = "a coarse map of an ear's folds and spots, from which a rough likeness could be made"
    revision = 2
    pools = True

    def extract(self, sample: Sample) -> Template:
        ear = locate(sample)
        cells, seen = describe(without_paint(ear.cut(FRAME)), average_texture().mixing)
        (quality, advice), clarity = judge(ear)
        arrays = {
            "cells": np.clip(np.rint(STEPS * cells), -127, 127).astype(np.int8),
            "seen": np.rint(255 * max(clarity, LEAST_CLARITY) * seen).astype(np.uint8),
        }
        return Template(arrays, quality, advice=advice)

    def fit(self, people: Groups) -> State:
        if len(people) < FEWEST_PEOPLE:
            return {}
        maps, _ = conditions()(people.rows)
        state = whitening(maps.reshape(len(maps), -1), people.labels)._asdict()
        state["steadiness"] = _steadiness(maps, people)
        members = people.take(np.linspace(0, len(people) - 1, min(MOST_MEMBERS, len(people))).astype(int))
        maps, factors = _pooled(members, state)
        return state | Cohort.of(maps)._asdict() | {"usual_factor": np.median(factors, axis=0)}

    def reference(self, people: Groups, state: State) -> Groups:
        maps, factors = _pooled(people, state)
        appeals = {"appeal": appeal(maps, state["members"])} if state else {}
        return Groups.singles(Templates.from_stacks(map=maps, factor=factors, **appeals))

    def compare(self, probes: Templates, references: Groups, state: State) -> np.ndarray:
        maps, factors = _maps(probes, state)
        scores = correlations(maps, references.rows.stack("map"))
        factors = np.maximum(factors, references.rows.stack("factor").T)
        if not state:
            return scores * factors
        # The cohort already allows for as much of a condition as is usual in the gallery.
        scores = scores * np.minimum(factors / state["usual_factor"], 1)
        cohort = Cohort(*(state[name] for name in Cohort._fields))
        return cohort.standardise(scores - references.rows.stack("appeal").T, maps)

    def explain(self, sample: Sample) -> list[Panel]:
        ear = locate(sample)
        upright = ear.cut(FRAME).pixels
        return [
            detection_panel(ear),
            Panel("Aligned", upright),
            *subband_panels(log_brightness(upright), LEVELS),
        ]


def _maps(templates: Templates, state: State) -> tuple[np.ndarray, np.ndarray]:
    """What sets each ear apart, of length 1: (count, rows, columns, channels); and its factor, (count, 1)."""
    maps, factors = conditions()(templates)
    if state:
        steady = Whitening.within(state).damp(maps.reshape(len(maps), -1)).reshape(maps.shape)
        maps = unit(steady * state["steadiness"])
    return maps, factors


def _pooled(people: Groups, state: State) -> tuple[np.ndarray, np.ndarray]:
    """One map and one factor for each person."""
    maps, factors = _maps(people.rows, state)
    return unit(people.sums(maps)), people.sums(factors) / np.float32(people.sizes[:, None])


def _steadiness(maps: np.ndarray, people: Groups) -> np.ndarray:
    """How many times more each cell (rows, columns, 1) varies over everyone than within a person."""
    means = people.sums(maps) / np.float32(people.sizes[:, None, None, None])
    within = np.square(maps - means[people.labels]).sum(axis=0) / max(len(maps) - len(people), 1)
    total = np.square(maps).mean(axis=0)
    floor = LEAST_VARIANCE * total.mean() + 1e-12
    total, within = (blurred(part.mean(axis=2, keepdims=True)) + floor for part in (total, within))
    return total / within if len(maps) > len(people) else np.ones_like(total)
