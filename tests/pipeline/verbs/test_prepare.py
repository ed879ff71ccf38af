"""After ``prepare``, nothing is left to compile."""

import hashlib
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from multibio.matchers import caches
from multibio.matchers.networks import models
from multibio.pipeline import InputError, prepare

# Its kernels are those of the rehearsal alone. Then the verbs run, and must need no other.
REHEARSAL = """
import sys
from pathlib import Path
from numba.extending import is_jitted
from multibio import matchers
from multibio.datasets.synthetic import synthetic_trait
from multibio.pipeline import Gallery, inspect
from multibio.pipeline.search import candidates
from multibio.pipeline.verbs.prepare import rehearse

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("multibio.")]
    found = {one for module in modules for one in vars(module).values() if is_jitted(one)}
    return {one.__name__: len(one.signatures) for one in found if one.targetoptions.get("nogil")}

rehearse()
before = compiled()
written = sum(file.read_text().count("\\n@kernel\\n") for file in Path(matchers.__file__).parent.rglob("*.py"))
assert all(before.values()) and len(before) == written, before
candidates._EXHAUSTIVE_PEOPLE = 0
for trait in ("fingerprint", "ear", "signature"):
    people = {f"p{n}": synthetic_trait(trait).samples(n, 2) for n in range(3)}
    (gallery := Gallery(trait)).enroll(people, trait)
    assert gallery.identify(people["p1"][0], top=1).subject == "p1"
    inspect(*people["p1"], modality=trait)
assert compiled() == before
"""


def test_the_rehearsal_runs_every_kernel_as_the_verbs_do(tmp_path):
    subprocess.run([sys.executable, "-c", REHEARSAL], cwd=tmp_path, check=True)


@pytest.fixture
def quick(monkeypatch):
    """``quick(code)`` runs that code in the rehearsal's place."""
    usual = subprocess.run

    def swap(code):
        monkeypatch.setattr(
            subprocess, "run", lambda _, **options: usual([sys.executable, "-c", code], **options)
        )

    return swap


def test_it_fills_the_environment_for_all_users(cli, quick, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.delenv(caches.VARIABLE, raising=False)
    quick("import os; os.mkdir(os.environ['MULTIBIO_CACHE'] + '/kernels')")
    usual = os.umask(0o077)
    try:
        assert cli("prepare").stdout.strip() == str(tmp_path / "share/multibio")
    finally:
        os.umask(usual)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")] == [0o755] * 3


def test_prepared_models_are_found_with_no_setting(quick, tmp_path, monkeypatch):
    (tmp_path / "tiny.onnx").write_bytes(content := b"a stand-in")
    tiny = replace(models.MODELS["yunet"], file="tiny.onnx", sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setattr(models, "MODELS", {tiny.name: tiny})
    monkeypatch.setenv("MULTIBIO_MODELS", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.delenv(caches.VARIABLE, raising=False)
    quick("")
    folder = prepare(models=True)
    monkeypatch.delenv("MULTIBIO_MODELS")
    assert models.list_models() == [(tiny, folder / "models/tiny.onnx", True)]


def test_a_failure_names_the_folder_and_the_cause(quick, tmp_path, monkeypatch):
    monkeypatch.setenv(caches.VARIABLE, f"{os.devnull}/cache")
    with pytest.raises(InputError, match=r"null/cache cannot be written: .* name another folder"):
        prepare()
    monkeypatch.setenv(caches.VARIABLE, str(tmp_path))
    quick("raise MemoryError")
    with pytest.raises(InputError, match="could not be prepared: MemoryError"):
        prepare()
