"""Models whose weights are in this process. Everything here needs the `local` extra."""

import os

# OpenMP's idle threads spin for milliseconds, which on a busy machine starves the one that they wait for.
os.environ.setdefault("GOMP_SPINCOUNT", "20000")
