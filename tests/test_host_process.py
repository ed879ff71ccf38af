"""Importing and calling the library leaves the settings of the program around it as they were."""

import subprocess
import sys
import threading
import warnings

from multibio.datasets.notices import without_warnings

# Other libraries set things up as they are imported, so they are imported before the first look.
HOST = """
import csv, gc, io, locale, logging, os, random, signal, sys, threading, warnings
import av, cv2, matplotlib.figure, numba, numpy, scipy.signal, scipy.stats, sklearn.linear_model, threadpoolctl
from PIL import Image, ImageFile
Image.init()

def settings():
    return {
        "warnings": list(warnings.filters),
        "environment": dict(os.environ),
        "logging": (logging.root.level, list(logging.root.handlers), av.logging.get_level()),
        "Pillow": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, sorted(Image.registered_extensions())),
        "NumPy": (numpy.geterr(), numpy.get_printoptions(), numpy.random.get_state()[1].tobytes()),
        "threads": (cv2.getNumThreads(), {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}),
        "Numba": (numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES),
        "Matplotlib": repr(matplotlib.rcParams.copy()),
        "Python": (random.getstate(), csv.field_size_limit(), gc.isenabled(), os.getcwd()),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
    }

before = settings()
from multibio.datasets.synthetic import synthetic_trait
from multibio.pipeline import inspect, verify
for modality in ("hand", "voice", "signature"):
    first, second = synthetic_trait(modality).samples(1, 2)
    assert verify(first, second, modality).score is not None
inspect(first, modality=modality)
print(*(name for name, value in settings().items() if value != before[name]))
"""


def test_the_hosts_settings_stay(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")  # a limit that was left behind must show
    assert subprocess.check_output([sys.executable, "-c", HOST], text=True).strip() == ""


def test_warnings_are_ignored_only_in_the_thread_that_asks_and_only_meanwhile(recwarn):
    before = list(warnings.filters)
    with without_warnings():
        warnings.warn("ours", stacklevel=1)
        other = threading.Thread(target=warnings.warn, args=["another thread's"])
        other.start()
        other.join()
    warnings.warn("later", stacklevel=1)
    assert [str(one.message) for one in recwarn] == ["another thread's", "later"]
    assert warnings.filters == before
