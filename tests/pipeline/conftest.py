import shutil

import pytest

from multibio.pipeline import Gallery
from scripts.synthetic import vectors as synthetic_vectors

ENROLLED = range(1, 7)
STRANGER = 7


@pytest.fixture
def vectors():
    """The module of synthetic vectors, with its two matchers registered."""
    synthetic_vectors.install()
    return synthetic_vectors


@pytest.fixture(scope="session")
def folders(tmp_path_factory, synthetic):
    """``people/`` with three faces and prints of six people; ``probes/`` with one more of them and a stranger."""
    root = tmp_path_factory.mktemp("folders")
    for modality in ("face", "fingerprint"):
        for person in [*ENROLLED, STRANGER]:
            for number, sample in enumerate(synthetic(modality, person), 1):
                if number == 4 or person != STRANGER:
                    path = root / ("probes" if number == 4 else "people") / f"p{person}" / modality
                    path.mkdir(parents=True, exist_ok=True)
                    (path / f"{number}.{sample.name.rpartition('.')[2]}").write_bytes(sample.source)
    return root


@pytest.fixture(scope="session")
def _enrolled(folders):
    Gallery(folders / "all.gallery").enroll(folders / "people", matcher="gabor")
    return folders / "all.gallery"


@pytest.fixture
def gallery(_enrolled, tmp_path):
    """A gallery of ``people/`` that the test may change."""
    return Gallery(shutil.copy(_enrolled, tmp_path / "people.gallery"))


@pytest.fixture(scope="session")
def prints(synthetic):
    """``prints(person)`` gives the bytes of four prints."""
    return lambda person: [sample.source for sample in synthetic("fingerprint", person)]


@pytest.fixture(scope="session")
def faces(synthetic):
    return lambda person: [sample.source for sample in synthetic("face", person)]
