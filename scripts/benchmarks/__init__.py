"""The measurements behind the manual's figures."""

import os

# Before NumPy loads. Its spare threads spin while they wait, which would count as processor time.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
