"""An incremental SAT solver whose models are the extensions of a framework, under a budget."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pysat.solvers import Solver

from argllm_graph.acceptability.framework import AttackGraph, Mask
from argllm_graph.threads import check_cancelled


class OutOfBudget(Exception):
    """The time, or the allowance of conflicts, is spent."""


class GaveUp(Exception):
    """One call reached its limit of conflicts. What the solver learned stays for the next."""


@dataclass(frozen=True)
class Budget:
    deadline: float = math.inf
    """A `time.monotonic()` reading."""
    conflicts: float = math.inf
    """For each solver. It bounds the work in a way that no clock affects."""
    searches: float = math.inf
    """The same, since a search that meets no conflict still reads the whole framework."""


class Oracle:
    """Finds stable extensions, or complete ones. The clauses are loaded by the first search.

    Variable `a + 1` says that argument `a` is in the set. For complete extensions, `size + a + 1` says
    that the set attacks it.
    """

    def __init__(self, graph: AttackGraph, budget: Budget, *, stable: bool) -> None:
        self.graph = graph
        self.budget = budget
        self.stable = stable
        self._variables = graph.size if stable else 2 * graph.size
        # MiniSat looks for an interrupt at every decision. CaDiCaL never does, and Glucose only at restarts.
        self._solver = Solver(name="minisat-gh")
        self._loaded, self._searches = False, 0
        self._alarm: threading.Timer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._alarm:
            self._alarm.cancel()
            self._alarm.join()
        self._solver.delete()

    def holds(self, arguments: Mask) -> list[int]:
        literals: list[int] = (np.flatnonzero(arguments) + 1).tolist()
        return literals

    def attacks(self, arguments: Mask) -> list[int]:
        return [literal + self.graph.size for literal in self.holds(arguments)]

    def switch(self) -> int:
        """A fresh literal. Clauses that hold its negation count only while it is assumed."""
        self._variables += 1
        return self._variables

    def add(self, clause: Sequence[int]) -> None:
        self._solver.add_clause(clause)

    def lean_toward(self, arguments: Mask) -> None:
        """Have searches try first to hold and defend `arguments`, and no more."""
        self._load()
        phases = arguments if self.stable else np.concatenate([arguments, self.graph.attacking(arguments)])
        self._solver.set_phases((np.where(phases, 1, -1) * np.arange(1, len(phases) + 1)).tolist())

    def find(self, assumptions: Sequence[int] = (), effort: int | None = None) -> Mask | None:
        """An extension that meets the assumptions, or None if there is none. `effort` caps conflicts."""
        self._load()
        self._searches += 1
        while True:
            self.check_budget()
            # Even an unlimited search returns now and then, so that Python can act on Ctrl-C or a cancel.
            self._solver.conf_budget(effort or 10_000)
            satisfiable = self._solver.solve_limited(assumptions, expect_interrupt=True)
            if satisfiable is not None:
                return np.array(self._solver.get_model()[: self.graph.size]) > 0 if satisfiable else None
            if effort:
                raise GaveUp

    def find_any(
        self, wanted: Mask, assumptions: Sequence[int] = (), effort: int | None = None
    ) -> Mask | None:
        """The same, holding at least one argument of `wanted` and leaning toward many."""
        self._load()
        switch, literals = self.switch(), self.holds(wanted)
        self.add([-switch, *literals])
        self._solver.set_phases(literals)
        try:
            return self.find([*assumptions, switch], effort)
        finally:
            self.add([-switch])

    def check_budget(self) -> None:
        check_cancelled()
        conflicts = self._solver.accum_stats()["conflicts"]
        spent = conflicts >= self.budget.conflicts or self._searches > self.budget.searches
        if spent or time.monotonic() >= self.budget.deadline:
            raise OutOfBudget

    def _load(self) -> None:
        if self._loaded:
            return
        self.check_budget()
        for count, clause in enumerate(self._clauses()):
            self._solver.add_clause(clause)
            if not count % 1024:
                self.check_budget()
        self._loaded = True
        if (seconds := self.budget.deadline - time.monotonic()) < threading.TIMEOUT_MAX:
            self._alarm = threading.Timer(seconds, self._solver.interrupt)
            self._alarm.start()

    def _clauses(self) -> Iterator[list[int]]:
        size = self.graph.size
        for argument, numbers in enumerate(self.graph.attackers):
            attackers = [number + 1 for number in numbers]
            held, attacked = argument + 1, size + argument + 1
            if self.stable:
                yield [held, *attackers]
                yield from ([-held, -attacker] for attacker in attackers)
                continue
            yield [-held, -attacked]
            yield [-attacked, *attackers]
            yield [held, *(-size - attacker for attacker in attackers)]
            for attacker in attackers:
                yield [-attacker, attacked]
                yield [-held, size + attacker]
