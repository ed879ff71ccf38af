"""Kernels are cached for the user or the install, and never outlive the source that they were compiled from."""

import os
import shutil
import subprocess
import sys

import pytest

from multibio.datasets import notices
from multibio.matchers import caches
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
import logging, sys
logging.basicConfig(level="INFO", stream=sys.stdout, format="%(message)s")
sys.prefix = "install"
{first}
from multibio.matchers.kernels import answer
print(answer(), "cached" if answer.stats.cache_hits else "compiled")
"""
NO_HOME = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "multibio"
    for folder in ("matchers/maths", "matchers/scaling", "datasets"):
        (package / folder).mkdir(parents=True)
    for folder in ("", "matchers", "datasets"):
        (package / folder / "__init__.py").touch()
    for module, folder in {compiled: "matchers/maths", caches: "matchers", notices: "datasets"}.items():
        shutil.copy(module.__file__, package / folder)
    (package / "matchers/kernels.py").write_text(KERNEL)
    (package / "matchers/scaling/rule.py").write_text(RULE)
    (package / "datasets/units.py").write_text("FACTOR = 3")
    return package


def run(package, first="", **variables):
    home = dict.fromkeys(NO_HOME, str(package.parent / "home"))
    environment = os.environ | home | {"NUMBA_CACHE_DIR": "", caches.VARIABLE: ""} | variables
    command = [sys.executable, "-B", "-c", RUN.format(first=first)]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True)


def test_a_kernel_is_compiled_again_only_when_a_file_that_it_uses_changes(package):
    assert run(package).endswith("Only the first run has this wait.\n6 compiled\n")
    (package / "matchers/unused.py").write_text("FACTOR = 4")
    assert run(package) == "6 cached\n"
    (package / "datasets/units.py").write_text("FACTOR = 50")
    assert run(package).endswith("100 compiled\n")
    assert not list(package.rglob("*.nbi"))


def test_with_no_home_only_a_prepared_install_of_this_processor_spares_the_wait(package):
    assert run(package, **NO_HOME).endswith("`multibio prepare` spares that.\n6 compiled\n")
    run(package, MULTIBIO_CACHE="install/share/multibio")
    assert run(package, **NO_HOME) == "6 cached\n"
    assert run(package, **NO_HOME, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="").endswith("6 compiled\n")


def test_a_kernel_runs_although_it_cannot_be_kept(package):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert run(package, full_disk).endswith("6 compiled\n")
    assert run(package).endswith("6 compiled\n")


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("*.nbi", lambda whole: b""),
        ("*.nbc", lambda whole: whole[:100]),
        ("*.nbc", lambda whole: whole[:500] + bytes(500) + whole[1000:]),
    ],
)
def test_a_damaged_kernel_is_compiled_again(package, files, damage):
    run(package)
    [file] = package.parent.rglob(files)
    file.write_bytes(damage(file.read_bytes()))
    assert run(package).endswith("6 compiled\n")
    assert run(package) == "6 cached\n"
