"""The experiment of Jain et al. (2004) and Nandakumar (2005): real scores of bssr1, with SIMULATED soft traits.

Half of the people fit the calibration, the sensors' errors and the weights. The other half are the gallery.
Usage: python -m scripts.experiments.soft [--splits 20]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from multibio.fusion import make_method
from multibio.fusion.calibration.evidence import MATES, Evidence, fit_mates
from multibio.fusion.soft.model import Continuous, Discrete, SoftModel, bounded_gain
from scripts.benchmarks.fusion import accepts, bssr1

SYSTEMS = {"fingerprint": ["finger_left"], "face": ["face_c"], "both": ["face_c", "finger_left"]}
FMR = 0.001
UNBOUNDED = "all, unbounded"  # the thesis's plain sum of log ratios, which is no false match rate

# The simulation. Heights are those of Jain et al.; the sensors' errors are those of the thesis.
KINDS = (Discrete, Discrete, Continuous)
CLASSES, HEIGHT = [0, 1], 2  # columns
HEIGHTS = (165, 15)  # cm, mean and standard deviation
HEIGHT_ERROR = (2, 5)  # cm, likewise
CLASS_REJECTED = 0.25
CLASS_WRONG = 0.02  # of the rest


@dataclass(frozen=True)
class Half:
    """Some people: each one's probe against each one's reference, and their soft traits on both occasions."""

    scores: np.ndarray
    enrolled: np.ndarray
    observed: np.ndarray

    def fit(self, form: str, gallery: "Half") -> SoftModel:
        """What these people teach, for use on the population of ``gallery``."""
        model = SoftModel.fit(KINDS, self.enrolled, self.enrolled, self.observed, form)
        return replace(model, population=gallery.enrolled)

    def log_ratios(self, model: SoftModel, traits: Sequence[int] = range(len(KINDS))) -> np.ndarray:
        """(probes, people), from these traits alone."""
        probe, person = np.indices(self.scores.shape).reshape(2, -1)
        model = replace(model, weights=[w * (k in traits) for k, w in enumerate(model.weights)])
        return model.log_ratio(self.observed, self.enrolled[person], probe).reshape(self.scores.shape)

    def adjusted(self, model: SoftModel, traits: Sequence[int] = range(len(KINDS))) -> np.ndarray:
        """The scores as a gallery gives them."""
        return self.scores + bounded_gain(self.scores, self.log_ratios(model, traits))


def measured(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(people, traits) as the simulated sensors read them."""
    observed, shape = truth.copy(), (len(truth), len(CLASSES))
    read = np.abs(truth[:, CLASSES] - (rng.random(shape) < CLASS_WRONG))
    observed[:, CLASSES] = np.where(rng.random(shape) < CLASS_REJECTED, np.nan, read)
    observed[:, HEIGHT] += rng.normal(*HEIGHT_ERROR, len(truth))
    return observed


def score_matrices() -> dict[str, np.ndarray]:
    """Each matcher's (probes, references), with the mates on the diagonal."""
    columns, comparisons = bssr1()
    order = np.lexsort((comparisons.reference_person, comparisons.probe_person))
    return {name: column[order].reshape(comparisons.people, -1) for name, column in columns.items()}


def classes_of_faces(scores: np.ndarray) -> np.ndarray:
    """(people, 2) classes that split people by the two main ways in which strangers' faces score alike."""
    strangers = np.where(np.eye(len(scores), dtype=bool), np.nan, scores)
    strangers -= np.nanmean(strangers, axis=0)
    strangers = np.nan_to_num(strangers - np.nanmean(strangers, axis=1, keepdims=True))
    axes = np.linalg.eigh(strangers + strangers.T)[1][:, -len(CLASSES) :]
    return axes > np.median(axes, axis=0)


def calibrated(raw: np.ndarray, halves: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The default fusion of (probes, references, matchers) within each half, fitted on the first."""
    tables = [raw[np.ix_(half, half)].reshape(-1, raw.shape[2]) for half in halves]
    method = make_method(distances=()).fit(tables[0], np.eye(len(halves[0]), dtype=bool).ravel())
    return [method.decision_function(t).reshape(len(h), -1) for t, h in zip(tables, halves, strict=True)]


def variants(train: Half, test: Half) -> Iterator[tuple[str, np.ndarray]]:
    """The scores of ``test`` under each use of the soft traits."""
    model = train.fit("likelihood", test)
    yield "none", test.scores
    yield "classes", test.adjusted(model, CLASSES)
    yield "height", test.adjusted(model, [HEIGHT])
    yield "all", test.adjusted(model)
    yield "all, weighted form", test.adjusted(train.fit("weighted", test))
    mates = np.full(test.scores.size, np.array(fit_mates(np.diag(train.scores)), MATES))
    llr = Evidence(test.scores.ravel(), mates).llr.reshape(test.scores.shape)
    yield UNBOUNDED, llr + test.log_ratios(model)


def split(matrices: Mapping[str, np.ndarray], seed: int) -> Iterator[tuple[str, str, str, np.ndarray]]:
    """The scores of one split, after how the classes were drawn, the variant and the system."""
    rng, people = np.random.default_rng(seed), len(matrices["face_c"])
    halves, heights = np.array_split(rng.permutation(people), 2), rng.normal(*HEIGHTS, people)
    drawn = {
        "at random": rng.integers(0, 2, (people, len(CLASSES))),
        "to follow the face": classes_of_faces(matrices["face_c"]),
    }
    truths = {how: np.column_stack([classes, heights]) for how, classes in drawn.items()}
    observed = {how: measured(truth, np.random.default_rng([seed, 1])) for how, truth in truths.items()}
    for system, matchers in SYSTEMS.items():
        scores = calibrated(np.stack([matrices[name] for name in matchers], axis=2), halves)
        for how, truth in truths.items():
            both = (
                Half(own, truth[half], observed[how][half]) for own, half in zip(scores, halves, strict=True)
            )
            for name, adjusted in variants(*both):
                yield how, name, system, adjusted


def figures(scores: np.ndarray) -> tuple[float, float, float]:
    """In percent: rank-1, with a tie as a miss; genuine accepts at ``FMR``; false matches when asking for it."""
    genuine = np.eye(len(scores), dtype=bool)
    rank1 = np.mean(scores[genuine] > np.where(genuine, -np.inf, scores).max(axis=1))
    return 100 * rank1, accepts(scores, genuine, FMR), 100 * np.mean(scores[~genuine] >= -np.log10(FMR))


def show(results: Mapping[tuple[str, str, str], Sequence[tuple[float, float, float]]]) -> None:
    print(
        f"Simulated soft traits. In %: rank-1 / genuine accepts at {FMR:.1%} / false matches, asking for that"
    )
    print(f"{'classes drawn':20}{'soft traits':20}" + "".join(f"{system:>22}" for system in SYSTEMS))
    for how, name in dict.fromkeys(key[:2] for key in results):
        cell = "{:.1f} / {:.1f} /    -" if name == UNBOUNDED else "{:.1f} / {:.1f} / {:.2f}"
        cells = (cell.format(*np.mean(results[how, name, system], axis=0)) for system in SYSTEMS)
        print(f"{how:20}{name:20}" + "".join(f"{text:>22}" for text in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=20)
    splits, matrices, results = parser.parse_args().splits, score_matrices(), defaultdict(list)
    for seed in range(splits):
        for how, name, system, scores in split(matrices, seed):
            results[how, name, system].append(figures(scores))
    show(results)


if __name__ == "__main__":
    main()
