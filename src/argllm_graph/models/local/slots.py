"""Which tokens have their keys and values cached, and where."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Row: TypeAlias = NDArray[np.int64]


class Slots:
    """Recent rows of tokens over a fixed number of cache slots. Equal beginnings share slots.

    >>> slots = Slots(capacity=4)
    >>> slots.place([np.array([7, 8]), np.array([7, 9])])
    [(array([0, 1]), 0), (array([0, 2]), 1)]
    >>> slots.place([np.array([7, 9, 5])])
    [(array([0, 2, 3]), 2)]
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._paths: dict[bytes, Row] = {}  # Least recently used first.
        self._sorted: list[bytes] = []  # A row shares the most with one of its two neighbours here.
        self._free = np.arange(capacity)

    def place(self, rows: Sequence[Row]) -> list[tuple[Row, int]]:
        """For each row, the slot of each token, and how many of those an earlier row has filled.

        The rows together must fit: see `distinct_tokens`.
        """
        placed, busy = [], set[bytes]()
        for row in rows:
            key, known = row.tobytes(), self._free[:0]
            at = bisect_left(self._sorted, key)
            for other in self._sorted[max(at - 1, 0) : at + 1]:
                shared = self._paths[other][: common_length(row, np.frombuffer(other, np.int64))]
                known = max(known, shared, key=len)
                if key.startswith(other):
                    self._drop(other)
            if len(self._free) < (needed := len(row) - len(known)):
                self._make_room(needed, known, busy)
            self._paths[key], self._free = np.concatenate([known, self._free[:needed]]), self._free[needed:]
            insort(self._sorted, key)
            busy.add(key)
            placed.append((self._paths[key], len(known)))
        return placed

    def _drop(self, key: bytes) -> None:
        del self._paths[key], self._sorted[bisect_left(self._sorted, key)]

    def _make_room(self, needed: int, known: Row, busy: set[bytes]) -> None:
        free = np.ones(self.capacity, bool)
        free[known] = False
        for key, path in reversed(list(self._paths.items())):
            if key in busy or free.sum() - free[path].sum() >= max(needed, self.capacity // 8):
                free[path] = False
            else:
                self._drop(key)
        self._free = np.flatnonzero(free)


def common_length(first: Row, second: Row) -> int:
    length = min(len(first), len(second))
    differences = (first[:length] != second[:length]).nonzero()[0]
    return int(differences[0]) if len(differences) else length


def distinct_tokens(rows: Sequence[Row]) -> int:
    """How many slots the rows take together.

    >>> distinct_tokens([np.array(row) for row in ([7, 8], [7, 9], [7, 8, 1])])
    4
    """
    ordered = sorted(rows, key=np.ndarray.tobytes)
    return sum(map(len, rows)) - sum(common_length(*pair) for pair in pairwise(ordered))
