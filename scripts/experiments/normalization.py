"""Table 3.2 of Nandakumar (2005): eigenface, minutiae and hand geometry under seven normalisations.

The users are virtual. As in the thesis, single samples are compared, five a user, and impostors share a
fingerprint sensor. Unlike there, the normalisations are fitted on other people than are measured.
Usage: python -m scripts.experiments.normalization
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from multibio.datasets.virtual import pair_people
from multibio.fusion import make_method
from multibio.matchers import Groups, Matcher, State, Templates, get_matcher
from scripts.benchmarks import fusion as benchmark_fusion
from scripts.fitting.hand_whitening import matcher_without
from scripts.harness.hand_sets import extracted
from scripts.harness.protocols import FMR, REJECTED, Extracted, data_folder, extract_set, load_set

SPLITS = 40
SAMPLES = 5
PAIRINGS = 10  # of each fingerprint set with faces and hands, in each half of a split
BASIS_PEOPLE = 12  # of orl, who give the eigenfaces and are in no user
TRAITS = ("face", "fingerprint", "hand")
DISTANCES = (0, 2)
TANH_SLOPES = (0.01, 0.1, 0.01)
NORMALIZATIONS = ("none", "minmax", "zscore", "mad", "sigmoid", "tanh", "parzen")
RULES = ("sum", "max", "min")


class Source(NamedTuple):
    """One set's scores of every sample with every other, and each person's rows."""

    scores: np.ndarray
    rows: dict[str, np.ndarray]

    @classmethod
    def of(cls, matcher: Matcher, people: Extracted, state: State, name: str) -> "Source":
        templates = [template for own in people.values() for template in own]
        usable = [row for row, template in enumerate(templates) if template]
        references = matcher.reference(Groups.of([one] for one in templates if one), state)
        scores = np.full((len(templates),) * 2, np.nan)
        scores[np.ix_(usable, usable)] = matcher.compare(
            Templates.of(filter(None, templates)), references, state
        )
        owners = np.repeat(list(people), [*map(len, people.values())])
        return cls(scores, {f"{name}/{person}": np.flatnonzero(owners == person) for person in people})

    def halves(self, random: np.random.Generator) -> list["Source"]:
        names = np.array_split(random.permutation(list(self.rows)), 2)
        return [Source(self.scores, {name: self.rows[name] for name in half}) for half in names]


class Table(NamedTuple):
    """Scores of (comparisons, traits), with distances as distances, and their labels."""

    scores: np.ndarray
    genuine: np.ndarray


def faces() -> Source:
    matcher = get_matcher("face", "eigenface")
    people = list(extract_set(matcher, load_set("face", "orl")).items())
    basis = matcher.fit(Groups.of([*filter(None, own)] for _, own in people[:BASIS_PEOPLE]))
    scores, rows = Source.of(matcher, dict(people[BASIS_PEOPLE:]), basis, "orl")
    return Source(-scores, rows)


def hands() -> Source:
    """The measurements are whitened by the people of another set. A raw score is minus a log distance."""
    people = extracted("geometry14", "silhouettes")
    scores, rows = Source.of(matcher_without("geometry14", people), people, {}, "silhouettes")
    return Source(np.exp(-scores), rows)


def fingerprints() -> list[Source]:
    matcher = get_matcher("fingerprint", "minutiae")
    names = sorted(folder.name for folder in (data_folder() / "fingerprint").glob("fvc*"))
    return [
        Source.of(matcher, extract_set(matcher, load_set("fingerprint", name)), {}, name) for name in names
    ]


def compared(sets: Sequence[Source], random: np.random.Generator) -> Table:
    """All pairs of samples of one pairing's users. ``sets`` are in the order of ``TRAITS``."""
    names = {trait: source.rows for trait, source in zip(TRAITS, sets, strict=True)}
    users = pair_people(names, seed=int(random.integers(2**31))).users.values()
    first, second = np.triu_indices(len(users) * SAMPLES, 1)
    columns = []
    for trait, source in zip(TRAITS, sets, strict=True):
        rows = np.concatenate([random.permutation(source.rows[user[trait]])[:SAMPLES] for user in users])
        columns.append(source.scores[rows[first], rows[second]])
    return Table(np.transpose(columns), first // SAMPLES == second // SAMPLES)


def splits() -> Iterator[tuple[Table, Table]]:
    """Comparisons to fit on and to measure on, which share no person."""
    everyone = [faces(), hands(), *fingerprints()]
    for seed in range(SPLITS):
        random, tables = np.random.default_rng(seed), []
        for face, hand, *prints in zip(*(source.halves(random) for source in everyone), strict=True):
            parts = [compared((face, finger, hand), random) for finger in prints * PAIRINGS]
            tables.append(Table(*map(np.concatenate, zip(*parts, strict=True))))
        yield tables[0], tables[1]


def accepts(scores: np.ndarray, genuine: np.ndarray) -> float:
    """The percentage of genuine comparisons that pass at 0.1% false accepts. A failure does not pass."""
    return benchmark_fusion.accepts(np.nan_to_num(scores, nan=REJECTED), genuine, FMR)


def fused_accepts(rule: str, normalize: str | None, train: Table, test: Table) -> float:
    method = make_method(rule, normalize, distances=DISTANCES, k=TANH_SLOPES).fit(*train)
    return accepts(method.decision_function(test.scores), test.genuine)


def summary(results: Sequence[float]) -> str:
    return f"{np.mean(results):8.1f} ({np.std(results):4.1f})"


def main() -> None:
    halves = list(splits())
    print("Genuine accepts % at 0.1% false accepts: mean (standard deviation)")
    for column, trait in enumerate(TRAITS):
        sign = -1 if column in DISTANCES else 1
        print(
            f"{trait:12}"
            + summary([accepts(sign * test.scores[:, column], test.genuine) for _, test in halves])
        )
    print(f"{'llr':12}" + summary([fused_accepts("llr", None, *split) for split in halves]))
    print(f"\n{'':12}" + "".join(f"{rule:>15}" for rule in RULES))
    for name in NORMALIZATIONS:
        print(
            f"{name:12}"
            + "".join(summary([fused_accepts(r, name, *split) for split in halves]) for r in RULES)
        )


if __name__ == "__main__":
    main()
