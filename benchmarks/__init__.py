"""Benchmarks. Run one from the root of the checkout: `python -m benchmarks.workloads`."""

import os

# Thread pools read these when their library is imported. One-thread figures need them.
ONE_THREAD = ("POLARS_MAX_THREADS", "RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
for variable in ONE_THREAD:
    os.environ.setdefault(variable, "1")
