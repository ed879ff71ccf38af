"""The peers' error rates, beside the defaults' in the same run: python -m scripts.benchmarks.peers [TRAIT]...

A peer is tried in several settings, and the best for each set is shown. That is chosen after the fact, as many of
our own settings were. The modules of ``scripts/peers`` say what each peer needs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from multibio.datasets import Sample
from multibio.fusion.rates import eer, fnmr_at
from multibio.matchers import get_matcher
from multibio.matchers.vectors import unit_rows
from scripts.benchmarks.hand import held_out_pairs
from scripts.benchmarks.signature import ENROLLED, skilled_eer
from scripts.harness.calibration_sets import SETS
from scripts.harness.hand_sets import person_of
from scripts.harness.parts import run_parts
from scripts.harness.protocols import FMR, extract_set, gallery, load_set, pairs
from scripts.harness.signature_sets import SVC
from scripts.peers.face import opencv
from scripts.peers.fingerprint import nbis
from scripts.peers.pictures import dinov2, dinov2_vectors
from scripts.peers.signature import dtaidistance
from scripts.peers.vectors import cosines
from scripts.peers.voice import stock_campplus

Peer = Callable[[Sequence[Sample]], Mapping[str, np.ndarray]]
Trials = tuple[np.ndarray, np.ndarray]  # genuine and impostor scores

SHRINKAGES = (0.1, 0.5, 0.9)


def flattened(modality: str, name: str) -> tuple[list[Sample], np.ndarray]:
    """A set's samples, and the folder of each."""
    people = load_set(modality, name)
    folders = np.repeat(list(people), [len(own) for own in people.values()])
    return [one for own in people.values() for one in own], folders


def best(settings: Mapping[str, Trials]) -> str:
    name, (genuine, impostor) = min(settings.items(), key=lambda setting: eer(*setting[1]))
    return f"EER {eer(genuine, impostor):.2%}, FNMR {fnmr_at(genuine, impostor, FMR):.2%} ({name})"


def pair_trials(
    scores: Mapping[str, np.ndarray], folders: np.ndarray, people: np.ndarray
) -> dict[str, Trials]:
    """All pairs, but for those of two folders of one person."""
    mates, strangers = np.triu(folders[:, None] == folders, 1), np.triu(people[:, None] != people, 1)
    return {setting: (matrix[mates], matrix[strangers]) for setting, matrix in scores.items()}


def report_pairs(modality: str, matcher_name: str, peer: Peer, names: Iterable[str]) -> None:
    matcher = get_matcher(modality, matcher_name)
    for name in names:
        samples, folders = flattened(modality, name)
        print(f"{name}, {matcher.name}: {pairs(matcher, extract_set(matcher, load_set(modality, name)))}")
        print(f"{name}, {peer.__name__}: {best(pair_trials(peer(samples), folders, folders))}", flush=True)


def face() -> None:
    report_pairs("face", "sface", opencv, ("lfw", "orl", "yaleb", "cfp", "mfr2", "fgnet", "bollywood"))


def voice() -> None:
    sets = ("speechocean", "librispeech", "children", "ucla", "ucla-babble")
    report_pairs("voice", "campplus", stock_campplus, sets)


def fingerprint() -> None:
    report_pairs("fingerprint", "minutiae", nbis, SETS["fingerprint"])


def hand() -> None:
    for name in ("silhouettes", "hands11k", "dorsal"):
        samples, folders = flattened("hand", name)
        trials = pair_trials(dinov2(samples), folders, np.array([*map(person_of, folders)]))
        print(f"{name}, hand-shape: EER {held_out_pairs('hand-shape', name).errors()[0]:.2%}")
        print(f"{name}, dinov2: {best(trials)}", flush=True)


def gallery_trials(vectors: Mapping[str, np.ndarray], folders: np.ndarray) -> dict[str, Trials]:
    """Cosines to each person's mean, with or without discriminants, standardised over the gallery's people."""
    people, starts, counts = np.unique(folders, return_index=True, return_counts=True)
    enrolled = np.arange(len(folders)) < np.repeat(starts + counts // 2, counts)
    mates, trials = folders[~enrolled, None] == people, {}
    for setting, rows in vectors.items():
        spaces = {setting: rows}
        for shrinkage in SHRINKAGES:
            lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage)
            spaces[f"{setting}, LDA {shrinkage}"] = lda.fit(rows[enrolled], folders[enrolled]).transform(rows)
        for name, space in spaces.items():
            centred = unit_rows(space - space[enrolled].mean(axis=0))
            means = np.array([centred[enrolled & (folders == person)].mean(axis=0) for person in people])
            scores = centred[~enrolled] @ unit_rows(means).T
            standard = (scores - scores.mean(axis=1, keepdims=True)) / scores.std(axis=1, keepdims=True)
            trials[name] = standard[mates], standard[~mates]
    return trials


def ear() -> None:
    matcher = get_matcher("ear", "ear-texture")
    for name in ("ami", "awe"):
        samples, folders = flattened("ear", name)
        ours, vectors = extract_set(matcher, load_set("ear", name)), dinov2_vectors(samples)
        scores = {setting: cosines(rows) for setting, rows in vectors.items()}
        print(f"{name}, ear-texture, pairs: {pairs(matcher, ours)}; gallery: {gallery(matcher, ours)}")
        print(f"{name}, dinov2, pairs: {best(pair_trials(scores, folders, folders))}")
        print(f"{name}, dinov2, gallery: {best(gallery_trials(vectors, folders))}", flush=True)


def signature() -> None:
    """Genuine signatures against skilled forgeries, under one threshold for all writers."""
    matcher = get_matcher("signature", "dtw")
    for name in SVC:
        writers = [
            *zip(*(load_set("signature", part).values() for part in (name, f"{name}-forgeries")), strict=True)
        ]
        for count in (ENROLLED, 1):
            found = [dtaidistance(own[:count], own[count:] + forged) for own, forged in writers]
            tables = {setting: np.array([one[setting] for one in found]) for setting in found[0]}
            forgeries = len(writers[0][1])
            trials = {
                key: (t[:, :-forgeries].ravel(), t[:, -forgeries:].ravel()) for key, t in tables.items()
            }
            print(f"{name}, {count} enrolled, dtw: EER {skilled_eer(matcher, name, count):.2%}")
            print(f"{name}, {count} enrolled, dtaidistance: {best(trials)}", flush=True)


if __name__ == "__main__":
    run_parts(face, voice, fingerprint, hand, ear, signature)
