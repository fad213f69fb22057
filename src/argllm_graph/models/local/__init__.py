"""Models whose weights are in this process. Everything here needs the `local` extra.

They are fast because an argument stops at its first sentence and a score is read from one forward pass. All
requests in flight share passes (`decoding`), tokens that rows have in common are read once (`engines`,
`slots`), and int8 weights are mapped from disk, so that processes share one copy (`int8`).
"""

import os

# OpenMP's idle threads spin for milliseconds, which on a busy machine starves the one that they wait for.
os.environ.setdefault("GOMP_SPINCOUNT", "20000")
