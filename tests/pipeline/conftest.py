import shutil
import sqlite3
import uuid
from contextlib import closing
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest

from multibio.datasets import Sample
from multibio.datasets.video import read_frames
from multibio.pipeline import Gallery
from multibio.pipeline.store.contract import TABLES
from scripts.harness.postgres import Postgres, programs
from scripts.synthetic import vectors as synthetic_vectors
from scripts.synthetic.answers import answer
from scripts.synthetic.clips import PHONE

ENROLLED = range(1, 7)
STRANGER = 7


class Files:
    """Places for galleries in SQLite, and ways to look at them and change them behind their backs."""

    def __init__(self, folder):
        self.folder = folder

    def place(self, name):
        return self.folder / name

    def copy(self, gallery, name):
        return Gallery(shutil.copy(gallery.path, self.place(name)))

    def content(self, gallery):
        return gallery.path.read_bytes()

    def edit(self, gallery, statement):
        with closing(sqlite3.connect(gallery.path)) as connection, connection:
            connection.execute(statement)


class Schemas:
    """The same in PostgreSQL, where the content is that of the live rows."""

    def __init__(self, server, folder):
        self.server, self.folder, self.prefix = server, folder, uuid.uuid4().hex[:8]

    def place(self, name):
        return self.server.address(f"{self.prefix}_{name}")

    def copy(self, gallery, name):
        gallery.backup(file := self.folder / uuid.uuid4().hex)
        (copy := Gallery(self.place(name))).index.database.store.restore(file, lambda rows: None)
        return copy

    def content(self, gallery):
        with gallery.index.database.store.transaction("scan") as rows:
            values = [value for table in TABLES for row in sorted(rows.dump(table)) for value in row]
        return b"".join(value if isinstance(value, bytes) else str(value).encode() for value in values)

    def edit(self, gallery, statement):
        with self.server.connect() as connection:
            connection.execute(f"SET search_path = {gallery.path.schema}; {statement}")


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip("install PostgreSQL's server to run the tests on it")
    with Postgres() as server:
        yield server


@pytest.fixture
def database(postgres, tmp_path):
    return Schemas(postgres, tmp_path)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """A test that asks for this runs on both stores."""
    return Files(tmp_path) if request.param == "sqlite" else request.getfixturevalue("database")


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


@pytest.fixture(scope="session")
def webcam(data):
    """Real frames of one person: one to enrol, a ``live`` one and a ``print``; and one of an ``other``."""
    live, attack = data / "attacks/nuaa/bona-fide", data / "attacks/nuaa/attack"
    return SimpleNamespace(
        enrolled=live / "0001_00_00_01_170.jpg",
        live=live / "0001_00_00_01_47.jpg",
        print=attack / "print-0001_00_00_01_328.jpg",
        other=live / "0003_01_00_01_131.jpg",
    )


@pytest.fixture(scope="session")
def turn_right(data):
    """A second of a real head that turns to its right, as RGB frames, 25 a second."""
    clip = Sample(data / "video/voxceleb/002/02-QanuGhOhb9A.mp4", "face")
    return [frame.pixels() for frame in islice(read_frames(clip), 22, 52)]


@pytest.fixture(scope="session")
def turner(data):
    """A real head's ``photo``, and a clip of the ``turns`` that it is asked for, strung together from one."""
    clip = Sample(data / "video/voxceleb/003/01-5ablueV_1tw.mp4", "face")
    to_right = [frame.pixels() for frame in islice(read_frames(clip), 80, 90, 3)][::-1]

    def turns(asked, saver=PHONE):
        return saver.record(answer(asked, to_right, lambda rgb: np.fliplr(rgb).copy()), times=count(0, 1 / 8))

    return SimpleNamespace(photo=to_right[0], turns=turns)
