"""Sorting heaps by person: python -m scripts.benchmarks.grouping [accuracy] [scale]

accuracy  Every set, with the grouping's constants and DBSCAN's chosen on all sets but lfw and cfp
scale     100,000 synthetic embeddings in heaps of three shapes, beside the time to extract as many lfw photos
"""

import resource
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from sklearn.cluster import DBSCAN

from multibio.datasets import Sample
from multibio.matchers import Template
from multibio.matchers.vectors import VectorMatcher, unit_rows
from multibio.pipeline.engine.extraction import Extracted, entries_of, extract_samples
from multibio.pipeline.engine.grouping.cores import FALSE_LINKS, find_cores
from multibio.pipeline.engine.grouping.heap import TemplateHeap
from multibio.pipeline.engine.grouping.joining import LEAST_LEAD, join_cores
from multibio.pipeline.verbs.choice import pair_scorers
from multibio.pipeline.verbs.group import sort_by_person
from scripts.harness.heaps import MatrixHeap, Pairs, parts_of
from scripts.harness.parts import run_parts
from scripts.harness.protocols import load_set
from scripts.synthetic.vectors import identities

SCORED = ["lfw", "cfp"]
TUNING = {
    "face": ["bollywood", "fgnet", "mfr2", "orl", "yaleb"],
    "voice": ["children", "librispeech", "speechocean", "ucla", "ucla-babble"],
    "fingerprint": ["fvc2000-db3", "fvc2004-db1"],
    "hand": ["hands11k"],
    "ear": ["ami"],
    "signature": ["svc2004-task2"],
}
DRAWS = 5  # of each shape of heap from each set
WRONG_COST = 3  # of a wrong pair, in missed pairs
LARGE = 100_000


@dataclass(frozen=True)
class Labelled:
    """A set with all its scores.

    Attributes:
        people: (samples,) each one's person, usable or not.
        row: (samples,) each one's row in the matrices, or -1 if it was refused.
        distances: By the kind of embedding, (usable, usable) of 1 less the cosine.
        product: The errors of ``group`` itself on the whole set.
    """

    people: np.ndarray
    row: np.ndarray
    scores: np.ndarray
    distances: dict[str, np.ndarray]
    product: Pairs

    @classmethod
    def of(cls, modality: str, name: str) -> "Labelled":
        people = list(load_set(modality, name).values())
        [scorer] = pair_scorers([modality], None, None)
        extracted = list(extract_samples((sample for own in people for sample in own), [scorer.matcher]))
        usable = np.array([bool(one.templates) for one in extracted])
        entries = entries_of((n, n, one) for n, one in enumerate(one for one in extracted if one.templates))
        everyone = np.arange(usable.sum())
        scores, vectors = TemplateHeap([scorer], entries).between(everyone, everyone), {}
        if isinstance(matcher := scorer.matcher, VectorMatcher):
            templates = entries[scorer.key].templates
            vectors["the network's"] = unit_rows(matcher.embed(templates, {}))
            vectors["embed's"] = matcher.vectors(templates, {})[0]
        whose = np.repeat(np.arange(len(people)), [len(own) for own in people])
        return cls(
            whose,
            np.where(usable, np.cumsum(usable) - 1, -1),
            (scores + scores.T) / 2,
            {kind: np.maximum(1 - own @ own.T, 0) for kind, own in vectors.items()},
            Pairs.of(whose, _groups([member.group for member in sort_by_person(extracted, [scorer])])),
        )

    def errors(self, method: "Method", samples: np.ndarray) -> Pairs:
        """Of a method on some of the samples. A refused one stays alone."""
        rows, groups = self.row[samples], np.full(len(samples), -1)
        groups[rows >= 0] = method(self, rows[rows >= 0])
        return Pairs.of(self.people[samples], groups)

    def trials(self, method: "Method") -> Iterator[tuple[str, int, Pairs]]:
        """The shape, the size and the errors of each heap that is drawn from the set."""
        whole = self.errors(method, np.arange(len(self.people)))
        for shape, samples in parts_of(self.people, DRAWS):
            yield shape, len(samples), whole if shape == "whole" else self.errors(method, samples)


Method = Callable[[Labelled, np.ndarray], np.ndarray]
"""The groups of some rows of a set."""


def ours(false_links: float, least_lead: float, data: Labelled, rows: np.ndarray) -> np.ndarray:
    heap = MatrixHeap(data.scores[np.ix_(rows, rows)])
    return join_cores(heap, find_cores(heap, false_links), least_lead).label


def dbscan(kind: str, radius: float, least: int, data: Labelled, rows: np.ndarray) -> np.ndarray:
    distances = data.distances[kind][np.ix_(rows, rows)]
    return DBSCAN(radius, min_samples=least, metric="precomputed").fit_predict(distances)


def cost(method: Method, sets: list[Labelled]) -> float:
    """Each heap's errors as a share of its true pairs, or of a third of its samples if those are more."""
    trials = (trial for data in sets for trial in data.trials(method))
    return sum((WRONG_COST * p.wrong + p.missed) / max(p.mates, size / 3) for _, size, p in trials)


def _groups(names: list[str | None]) -> np.ndarray:
    numbers = np.unique([name or "" for name in names], return_inverse=True)[1]
    return np.where([name is None for name in names], -1, numbers)


def accuracy() -> None:
    tuning = {name: Labelled.of(modality, name) for modality, names in TUNING.items() for name in names}
    scored = {name: Labelled.of("face", name) for name in SCORED}
    print(
        f"Cost on the tuning sets, by FALSE_LINKS ({FALSE_LINKS} ships) and LEAST_LEAD ({LEAST_LEAD} ships)"
    )
    for links, lead in [
        *product([FALSE_LINKS], (0.6, 0.7, 0.8, 0.9, 1)),
        *product((0.01, 0.1), [LEAST_LEAD]),
    ]:
        method = partial(ours, links, lead)
        print(f"  {links}, {lead}: {cost(method, [*tuning.values()]):.1f}")
        for name, data in scored.items():
            print(f"    {name}: {data.errors(method, np.arange(len(data.people)))}")
    for name, data in (scored | tuning).items():
        print(f"{name}: {data.product}")
        trials = list(data.trials(partial(ours, FALSE_LINKS, LEAST_LEAD)))
        for shape in dict.fromkeys(shape for shape, *_ in trials if shape != "whole"):
            print(f"  {shape}: {Pairs.total([pairs for own, _, pairs in trials if own == shape])}")
    faces, settings = [tuning[name] for name in TUNING["face"]], [*product(np.arange(40, 63) / 100, (2, 3))]
    for kind in faces[0].distances:
        tuned = min(settings, key=lambda setting: cost(partial(dbscan, kind, *setting), faces))
        for name, data in scored.items():
            everyone = np.arange(len(data.people))
            errors = {setting: data.errors(partial(dbscan, kind, *setting), everyone) for setting in settings}
            best = min(settings, key=lambda setting: errors[setting].errors)
            for how, (radius, least) in (("the other face sets", tuned), ("itself", best)):
                print(
                    f"DBSCAN, {kind} vectors, {name}, tuned on {how} ({radius}, {least}): "
                    f"{errors[radius, least]}"
                )


def scale() -> None:
    [scorer] = pair_scorers(["face"], None, None)
    photos = [sample for own in load_set("face", "lfw").values() for sample in own][:210]
    list(extract_samples(photos[:10], [scorer.matcher]))
    start = time.process_time()
    list(extract_samples(photos[10:], [scorer.matcher]))
    extraction = (time.process_time() - start) / len(photos[10:]) * LARGE
    print(f"Extracting {LARGE:,} faces would take {extraction:.0f} s of CPU time")
    random = np.random.default_rng(0)
    shapes = {
        "uneven": np.minimum(random.zipf(2, LARGE), 500),
        "mostly once": np.where(np.arange(LARGE) % 50, 1, 2),
        "one fills half": np.append(LARGE // 2, np.ones(LARGE, int)),
    }
    for shape, sizes in shapes.items():
        people = random.permutation(np.repeat(np.arange(len(sizes)), sizes)[:LARGE])
        noise = random.uniform(0.5, 0.9, (LARGE, 1))  # so that mates have cosines from 0.55 to 0.8
        vectors = unit_rows(identities(LARGE)[people] + noise * identities(LARGE, seed=1))
        extracted = [Extracted(Sample(b"", "face"), {scorer.key: [Template({"vector": v})]}) for v in vectors]
        start = time.process_time()
        members = sort_by_person(extracted, [scorer])
        seconds, peak = (
            time.process_time() - start,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        )
        errors = Pairs.of(people, _groups([member.group for member in members]))
        print(f"{shape}: {seconds:.0f} s, {seconds / extraction:.0%} of that; peak {peak:.2f} GiB; {errors}")


if __name__ == "__main__":
    run_parts(accuracy, scale)
