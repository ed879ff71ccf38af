"""Record what the ``dtcwt`` package gives on a synthetic picture, for the tests of our own transform.

The package needs NumPy 1, so this runs apart from the project:

    uv run --no-project --with dtcwt==0.14.0 --with "numpy<2" scripts/make_dtcwt_reference.py

With ``--time`` it writes nothing, and prints the package's seconds for a picture of an ear's size.
"""

import sys
import time
import timeit
from pathlib import Path

import dtcwt
import numpy as np

FILE = Path(__file__).parent.parent / "tests" / "matchers" / "dtcwt_reference.npz"
LEVELS = 4


def write() -> None:
    picture = np.random.default_rng(0).integers(0, 256, (48, 32), np.uint8)
    pyramid = dtcwt.Transform2d(biort="near_sym_a", qshift="qshift_a").forward(picture.astype(float), LEVELS)
    levels = {f"level{n}": bands.astype(np.complex64) for n, bands in enumerate(pyramid.highpasses, 1)}
    np.savez_compressed(FILE, picture=picture, lowpass=pyramid.lowpass, **levels)


def seconds() -> float:
    picture, transform = np.random.default_rng(0).random((192, 128), np.float32), dtcwt.Transform2d()
    return (
        min(timeit.repeat(lambda: transform.forward(picture, LEVELS), timer=time.process_time, number=20))
        / 20
    )


if __name__ == "__main__":
    if "--time" in sys.argv:
        print(seconds())
    else:
        write()
