"""Find what the embeddings of synthetic people share, from those alone: python -m scripts.fitting.artificial"""

import numpy as np

from multibio.datasets import Sample
from multibio.datasets.synthetic import face, voice
from multibio.matchers import Templates, get_matcher
from multibio.matchers.artificial import FILE
from multibio.matchers.maths.subspace import Whitening
from multibio.matchers.vectors import unit_rows
from multibio.matchers.voice.background import shipped
from scripts.harness.protocols import extract_set

PEOPLE = range(3000, 3200)  # none of them appears in the demo or the tests
AXES = {"sface": 20, "campplus": 1}  # enough to spread synthetic strangers as real ones are
LEVEL = 0.62  # of the usual cosine with the first axis. The public sets' people stay under 0.5 of it.


def templates(modality: str, name: str, contents: list[bytes]) -> Templates:
    [found] = extract_set(
        get_matcher(modality, name), {"": [Sample(one, modality) for one in contents]}
    ).values()
    return Templates.of(filter(None, found))


def main() -> None:
    faces = templates("face", "sface", [face.samples(person, 1)[0] for person in PEOPLE])
    voices = templates("voice", "campplus", [voice.samples(person, 1)[0] for person in PEOPLE])
    embeddings = {
        "sface": faces.stack("vector"),
        "campplus": unit_rows(Whitening(**shipped("campplus"))(voices.stack("embedding").astype(np.float32))),
    }
    arrays = {}
    for name, rows in embeddings.items():
        axes = np.linalg.svd(rows, full_matrices=False).Vh[: AXES[name]]
        arrays |= {f"{name}.axes": axes, f"{name}.level": np.float32(LEVEL * np.abs(rows @ axes[0]).mean())}
    np.savez_compressed(FILE, **arrays)


if __name__ == "__main__":
    main()
