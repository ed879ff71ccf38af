import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from multibio.datasets import Sample
from multibio.datasets.synthetic import synthetic_trait
from multibio.pipeline.cli.app import app

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

TEST_DATA = os.environ.get("MULTIBIO_TEST_DATA")

# With a folder of models named, nothing is ever downloaded.
os.environ["MULTIBIO_MODELS"] = str(Path(TEST_DATA or Path(__file__).parent).resolve() / "models")

# The workers inherit this. They fill the cores, and BLAS's idle threads would spin beside them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def data():
    """The public data sets. A test that needs them, or the pretrained models, asks for this."""
    if not TEST_DATA:
        pytest.skip("set MULTIBIO_TEST_DATA to run the tests on real data and models")
    return Path(TEST_DATA).resolve() / "data"


@pytest.fixture(scope="session")
def synthetic():
    """``synthetic(modality, person, count)`` gives samples of a synthetic person."""

    @cache
    def samples(modality, person, count=4):
        module = synthetic_trait(modality)
        contents = module.samples(person, count)
        return [Sample(c, modality, f"{person}_{n}{module.SUFFIX}") for n, c in enumerate(contents, 1)]

    return samples


@pytest.fixture(scope="session")
def cli():
    return lambda *words, **options: CliRunner().invoke(app, [str(word) for word in words], **options)


@pytest.fixture(scope="session")
def demo(cli, tmp_path_factory):
    """The demo's folder, and the run that made it."""
    folder = tmp_path_factory.mktemp("demo") / "the demo"
    return folder, cli("demo", folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With the data in place, a skipped test is a failure."""
    report = yield
    if TEST_DATA and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"skipped although MULTIBIO_TEST_DATA is set: {report.longrepr}"
    return report
