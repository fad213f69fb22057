"""The attack relation over arguments numbered from 0, and what can be read off it in linear time."""

from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

Mask: TypeAlias = NDArray[np.bool_]
"""A set of arguments: one truth value for each."""


class AttackGraph:
    """`matrix[a, b]` is true when `a` attacks `b`."""

    def __init__(self, matrix: csr_array) -> None:
        self.matrix = matrix
        self.size: int = matrix.shape[0]

    @classmethod
    def from_pairs(cls, size: int, attackers: ArrayLike, targets: ArrayLike) -> "AttackGraph":
        rows, columns = np.asarray(attackers, np.int32), np.asarray(targets, np.int32)
        return cls(csr_array((np.ones(len(rows), bool), (rows, columns)), shape=(size, size)))

    @cached_property
    def transposed(self) -> csr_array:
        return self.matrix.T.tocsr()

    @cached_property
    def mutual(self) -> csr_array:
        """The attacks that are returned, self-attacks among them."""
        return self.matrix.multiply(self.transposed).tocsr()

    @cached_property
    def targets(self) -> list[list[int]]:
        return _rows(self.matrix)

    @cached_property
    def attackers(self) -> list[list[int]]:
        return _rows(self.transposed)

    @cached_property
    def self_attacking(self) -> Mask:
        return np.asarray(self.matrix.diagonal(), bool)

    @cached_property
    def self_defending(self) -> Mask:
        """The arguments that are admissible on their own, since they return every attack."""
        answers_all = np.diff(self.mutual.indptr) == np.diff(self.transposed.indptr)
        return np.asarray(answers_all & ~self.self_attacking)

    def mask(self, members: ArrayLike = ()) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[np.asarray(members, int)] = True
        return mask

    def attacked_by(self, members: Mask) -> Mask:
        return np.asarray(self.transposed @ members)

    def attacking(self, members: Mask) -> Mask:
        return np.asarray(self.matrix @ members)

    def restricted_to(self, members: Mask) -> "AttackGraph":
        return self if members.all() else AttackGraph(self.matrix[members][:, members])

    def closure(self, start: Mask) -> Mask:
        """`start` with all that it defends, directly or not. From the empty set, the grounded extension."""
        standing = np.diff(self.transposed.indptr)
        inside = start | (standing == 0)
        queue = np.flatnonzero(inside).tolist()
        if not queue:
            return np.asarray(inside)
        counts, members, beaten, targets = standing.tolist(), inside.tolist(), set(), self.targets
        for winner in queue:
            for loser in targets[winner]:
                if loser not in beaten:
                    beaten.add(loser)
                    for relieved in targets[loser]:
                        counts[relieved] -= 1
                        if not counts[relieved] and not members[relieved]:
                            members[relieved] = True
                            queue.append(relieved)
        return np.array(members, bool)

    def defensible(self, candidates: Mask) -> Mask:
        """The largest subset of `candidates` that attacks all its attackers.

        It holds every admissible subset, and is itself admissible when `candidates` is conflict-free.
        """
        answers = self.transposed @ candidates.astype(np.int32)
        queue = np.flatnonzero((answers == 0) & self.attacking(candidates)).tolist()
        if not queue:
            return candidates
        counts, members, targets = answers.tolist(), candidates.tolist(), self.targets
        for unanswered in queue:
            for lost in targets[unanswered]:
                if members[lost]:
                    members[lost] = False
                    for freed in targets[lost]:
                        counts[freed] -= 1
                        if not counts[freed]:
                            queue.append(freed)
        return np.array(members, bool)

    def grounded(self) -> tuple[Mask, Mask]:
        """The grounded labelling, as the accepted arguments and the undecided ones."""
        accepted = self.closure(self.mask())
        return accepted, ~accepted & ~self.attacked_by(accepted)


def _rows(matrix: csr_array) -> list[list[int]]:
    columns, starts = matrix.indices.tolist(), matrix.indptr.tolist()
    return [columns[starts[row] : starts[row + 1]] for row in range(matrix.shape[0])]
