"""Which tokens have their keys and values cached, and where."""

from collections import OrderedDict
from collections.abc import Sequence

ROOT = -1


class TokenTree:
    """A trie of token sequences over a fixed number of cache slots, so that equal prefixes share slots.

    >>> tree = TokenTree(capacity=4)
    >>> tree.place([[7, 8], [7, 9]])
    ([[0, 1], [0, 2]], {0, 1, 2})
    >>> tree.place([[7, 9, 5]])
    ([[0, 2, 3]], {3})
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        # (parent's slot, token) -> slot, least recently used first, and every child before its parent.
        self._slots: OrderedDict[tuple[int, int], int] = OrderedDict()

    def place(self, rows: Sequence[Sequence[int]]) -> tuple[list[list[int]], set[int]]:
        """The slot of each token of each row, and the slots that are newly taken.

        The rows together must fit: see `distinct_tokens`.
        """
        paths = [self._known_path(row) for row in rows]
        for row, path in zip(rows, paths, strict=True):
            self._touch(row, path)
        new: set[int] = set()
        for row, path in zip(rows, paths, strict=True):
            for token in row[len(path) :]:
                edge = (path[-1] if path else ROOT, token)
                if edge not in self._slots:
                    self._slots[edge] = self._free_slot()
                    new.add(self._slots[edge])
                path.append(self._slots[edge])
            self._touch(row, path)
        return paths, new

    def _known_path(self, row: Sequence[int]) -> list[int]:
        path: list[int] = []
        slot: int | None = ROOT
        for token in row:
            if (slot := self._slots.get((slot, token))) is None:  # type: ignore[arg-type]
                break
            path.append(slot)
        return path

    def _touch(self, row: Sequence[int], path: list[int]) -> None:
        for edge in reversed(list(zip([ROOT, *path], row[: len(path)], strict=False))):
            self._slots.move_to_end(edge)

    def _free_slot(self) -> int:
        if len(self._slots) < self.capacity:
            return len(self._slots)
        return self._slots.popitem(last=False)[1]


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)))


def distinct_tokens(rows: Sequence[list[int]]) -> int:
    """How many slots the rows take together.

    >>> distinct_tokens([[7, 8], [7, 9], [7, 8, 1]])
    4
    """
    ordered = sorted(rows)
    return sum(len(b) - common_length(a, b) for a, b in zip([[], *ordered], ordered, strict=False))
