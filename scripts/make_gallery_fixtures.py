"""Write the galleries that every later release must open: python scripts/make_gallery_fixtures.py

There is one of synthetic people for each gallery format and template version. None is ever rewritten.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

import synthetic_vectors
from multibio.datasets.synthetic import synthetic_trait
from multibio.matchers import Matcher, catalogue, get_matcher
from multibio.pipeline import Gallery, Identification
from multibio.pipeline.store.database import FORMAT

FOLDER = Path(__file__).parent.parent / "tests" / "pipeline" / "galleries"
PASSPHRASE = "synthetic"
STRANGER = 9


def path_of(matcher: Matcher) -> Path:
    return FOLDER / f"format-{FORMAT}.{matcher.modality}.{matcher.name}.v{matcher.version}.gallery"


def outcome(found: Identification) -> dict[str, Any]:
    return {"subject": found.subject, "scores": {one.subject: one.score for one in found.candidates}}


def search_probes(path: Path) -> list[dict[str, Any]]:
    """What one matcher's gallery says of the stored probes of its trait: a mate and a stranger."""
    gallery = Gallery(path)
    [modality] = gallery.index.matchers()
    return [outcome(one) for one in gallery.identify(sorted((FOLDER / "probes").glob(f"{modality}-*")))]


def search_vectors(path: Path) -> list[dict[str, Any]]:
    """What the gallery that is encrypted, and has a trained fusion and soft traits, says of its probes."""
    synthetic_vectors.install()
    probes = [
        dict(zip(("vector", "second"), pair, strict=True)) for pair in np.load(FOLDER / "probes/vectors.npy")
    ]
    found = Gallery(path, PASSPHRASE).identify(probes, soft=[{"height": 150}] * len(probes))
    return [outcome(one) for one in found]


def _write_matcher(matcher: Matcher, path: Path) -> None:
    trait = synthetic_trait(matcher.modality)
    for name, content in (("mate", trait.samples(1, 3)[2]), ("stranger", trait.samples(STRANGER, 1)[0])):
        if not (probe := FOLDER / "probes" / f"{matcher.modality}-{name}{trait.SUFFIX}").exists():
            probe.write_bytes(content)
    people = range(1, 6 if matcher.needs_training else 3)
    Gallery(path).enroll(
        {f"person-{n}": trait.samples(n, 3)[:2] for n in people}, matcher.modality, matcher=matcher.name
    )


def _write_vectors(path: Path) -> None:
    synthetic_vectors.install()
    traits = [synthetic_vectors.identities(13, seed) for seed in range(2)]
    shots = np.array([[synthetic_vectors.captures(trait, seed) for trait in traits] for seed in range(3)])
    np.save(FOLDER / "probes/vectors.npy", shots[2][:, [0, -1]].swapaxes(0, 1))
    people = {
        f"person-{n}": {"vector": list(shots[:2, 0, n]), "second": list(shots[:2, 1, n])} for n in range(12)
    }
    soft = {name: {"height": 150 + 4 * n} for n, name in enumerate(people)}
    Gallery(path, PASSPHRASE).enroll(people, soft=soft, method="logistic")


def main() -> None:
    (FOLDER / "probes").mkdir(parents=True, exist_ok=True)
    record = FOLDER / "decisions.json"
    decisions = json.loads(record.read_text()) if record.exists() else {}
    for matcher in [get_matcher(modality, name) for modality, names in catalogue().items() for name in names]:
        if not (path := path_of(matcher)).exists():
            _write_matcher(matcher, path)
            decisions[path.name] = search_probes(path)
    if not (path := FOLDER / f"format-{FORMAT}.encrypted.gallery").exists():
        _write_vectors(path)
        decisions[path.name] = search_vectors(path)
    record.write_text(json.dumps(decisions, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
