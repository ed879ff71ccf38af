"""Kernels are cached for the user, and never outlive the source that they were compiled from."""

import os
import shutil
import subprocess
import sys

from multibio.datasets import notices
from multibio.matchers.maths import compiled

KERNEL = """
from multibio.matchers.maths.compiled import kernel
from multibio.matchers.scaling.rule import scaled

@kernel
def answer():
    return scaled(2)
"""
RULE = """
from multibio.datasets.units import FACTOR
from multibio.matchers.maths.compiled import inner

@inner
def scaled(x):
    return FACTOR * x
"""
RUN = """
import numba
from multibio.matchers.kernels import answer
print(answer(), "cached" if answer.stats.cache_hits else "compiled", repr(numba.config.CACHE_DIR))
"""


def test_a_kernel_is_compiled_again_only_when_a_file_that_it_uses_changes(tmp_path):
    package = tmp_path / "multibio"
    for folder in ("matchers/maths", "matchers/scaling", "datasets"):
        (package / folder).mkdir(parents=True)
    for folder in ("", "matchers", "datasets"):
        (package / folder / "__init__.py").touch()
    shutil.copy(compiled.__file__, package / "matchers/maths")
    shutil.copy(notices.__file__, package / "datasets")
    (package / "matchers/kernels.py").write_text(KERNEL)
    (package / "matchers/scaling/rule.py").write_text(RULE)
    home = {"XDG_CACHE_HOME": str(tmp_path / "home"), "HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}

    def run_with(file, text):
        (package / file).write_text(text)
        return subprocess.check_output(
            [sys.executable, "-c", RUN], cwd=tmp_path, env=os.environ | home, text=True
        )

    assert run_with("datasets/units.py", "FACTOR = 3") == "6 compiled ''\n"
    assert run_with("matchers/unused.py", "FACTOR = 4") == "6 cached ''\n"
    assert run_with("datasets/units.py", "FACTOR = 50") == "100 compiled ''\n"
    assert not list(package.rglob("*.nbi"))
