"""What has been proved so far about the arguments that the grounded labelling leaves undecided."""

import numpy as np
from numpy.typing import NDArray

from argllm_graph.acceptability.graph import AttackGraph, Mask

NO, YES, OPEN = 0, 1, -1


class Proofs:
    """`credulous` and `sceptical` hold YES, NO or OPEN for each argument.

    Under stable semantics they say what holds if there is an extension, and `exists` says whether there is.
    """

    def __init__(self, graph: AttackGraph, *, stable: bool) -> None:
        self.graph = graph
        self.stable = stable
        self.exists = OPEN if stable and graph.size else YES
        self.credulous = np.full(graph.size, OPEN, np.int8)
        self.sceptical = np.full(graph.size, OPEN, np.int8)
        self.admissible_sets: list[NDArray[np.intp]] = []

        possible = graph.defensible(~graph.self_attacking)
        self.rule_out(~possible)
        if not stable:
            self._accept(graph.self_defending)
        elif not (possible | graph.attacked_by(possible)).all():
            self.exists = NO

    def status(self, *, sceptical: bool) -> NDArray[np.int8]:
        return self.sceptical if sceptical else self.credulous

    def record(self, admissible: Mask) -> None:
        """Learn from an admissible set. Under stable semantics, only a stable one says anything."""
        if self.stable and not (admissible | self.graph.attacked_by(admissible)).all():
            return
        self.exists = YES
        self.admissible_sets.append(np.flatnonzero(admissible))
        self._accept(admissible)

    def rule_out(self, arguments: Mask) -> None:
        """Note that no extension holds any of `arguments`."""
        self.credulous[arguments] = NO
        self.sceptical[arguments] = NO

    def conclude(self) -> None:
        """Mark as sceptically accepted all that now follows without a search."""
        unopposed = ~self.graph.attacked_by(self.credulous != NO)
        if self.stable:
            certain = unopposed & (self.credulous != NO)
        else:
            # An admissible set that no admissible set attacks lies in every preferred extension.
            certain = self.graph.defensible(unopposed & (self.credulous == YES))
        certain = self.graph.closure(certain | (self.sceptical == YES))
        self.sceptical[certain] = self.credulous[certain] = YES
        self.rule_out(self.graph.attacked_by(certain))

    def _accept(self, arguments: Mask) -> None:
        self.credulous[arguments] = YES
        self.sceptical[self.graph.attacked_by(arguments)] = NO
