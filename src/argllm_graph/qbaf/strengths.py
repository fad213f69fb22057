"""A framework with its arguments numbered, and their strengths: in one pass, or by iteration on a cycle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import expm1, fsum, log1p

from argllm_graph.errors import InputError
from argllm_graph.qbaf.semantics import Formula, df_quad

Links = list[list[int]]

SETTLED = 1e-13  # the largest move in a round that counts as none
NEAR_HALF = 1e-11  # iteration only approaches a limit of 0.5, and the side it comes from is no verdict
CYCLE_UPDATES = 1_000_000
CYCLE_UPDATES_PER_ARGUMENT = 300
MAX_UPDATES = 5_000_000
MAX_WITH_A_CYCLE = 1_000
CERTAIN = 50.0  # stands for -log(0): 1 - exp(-50) rounds to exactly 1


class ConvergenceError(InputError):
    """The strengths on a cycle do not settle."""


class TooLargeError(InputError):
    """The attributions asked for would take more work than the stated limit."""


class Budget:
    """Counts strength updates, so that work which can grow faster than the framework always ends."""

    def __init__(self, scale: float = 1.0) -> None:
        self.limit = round(MAX_UPDATES * scale)
        self.spent = 0

    def spend(self, updates: int) -> None:
        self.spent += updates
        if self.spent > self.limit:
            raise TooLargeError(
                f"These attributions need more than {self.limit:,} strength updates, because changes travel "
                "far in this framework. Ask about an argument with fewer others leading to it."
            )


@dataclass(frozen=True)
class Network:
    names: list[str]
    base: list[float]
    attackers: Links
    supporters: Links

    def __len__(self) -> int:
        return len(self.names)

    def sources(self, x: int) -> list[int]:
        return self.attackers[x] + self.supporters[x]

    def update(self, x: int, strengths: Sequence[float], formula: Formula) -> float:
        """The strength of `x`, given those of its sources."""
        attacks = [strengths[a] for a in self.attackers[x]]
        supports = [strengths[s] for s in self.supporters[x]]
        return formula(self.base[x], attacks, supports)

    @cached_property
    def targets(self) -> list[list[tuple[int, bool]]]:
        """For each argument, what it points at, and whether it supports it."""
        targets: list[list[tuple[int, bool]]] = [[] for _ in self.names]
        for supports, links in ((False, self.attackers), (True, self.supporters)):
            for target, sources in enumerate(links):
                for source in sources:
                    targets[source].append((target, supports))
        return targets

    @cached_property
    def order(self) -> list[int]:
        """The arguments that lead to no cycle, each after its sources: all of them if there is no cycle."""
        waiting = [0] * len(self)
        for sources in (*self.attackers, *self.supporters):
            for source in sources:
                waiting[source] += 1
        order = [x for x, targets in enumerate(waiting) if not targets]
        for x in order:
            for source in self.sources(x):
                waiting[source] -= 1
                if not waiting[source]:
                    order.append(source)
        return order[::-1]

    @property
    def acyclic(self) -> bool:
        return len(self.order) == len(self)

    def leading_to(self, root: int) -> "Network":
        """The part with a path to `root`, which comes last. If acyclic, sources come before targets."""
        part = self.keep(self.upstream(root)[::-1])
        return part.keep(part.order) if part.acyclic else part

    def upstream(self, root: int, absent: Iterable[int] = ()) -> list[int]:
        """`root`, then every argument with a path to it that avoids the absent ones."""
        found, seen = [root], {root, *absent}
        for x in found:
            for source in self.sources(x):
                if source not in seen:
                    seen.add(source)
                    found.append(source)
        return found

    def keep(self, kept: Sequence[int]) -> "Network":
        """Only these arguments, numbered in this order, and the edges among them."""
        number = {x: i for i, x in enumerate(kept)}

        def among(links: Links) -> Links:
            return [[number[source] for source in links[x] if source in number] for x in kept]

        names, base = [self.names[x] for x in kept], [self.base[x] for x in kept]
        return Network(names, base, among(self.attackers), among(self.supporters))


def evaluate(network: Network, formula: Formula, budget: Budget | None = None) -> list[float]:
    """Every argument's strength."""
    strengths = network.base.copy()
    if not network.acyclic:
        _settle(network, strengths, formula, budget)
    for x in network.order:
        if network.attackers[x] or network.supporters[x]:
            strengths[x] = network.update(x, strengths, formula)
    if budget:
        budget.spend(len(network))
    return strengths


def _settle(network: Network, strengths: list[float], formula: Formula, budget: Budget | None) -> None:
    """Update the arguments on and between cycles all at once, from their base scores, until none moves."""
    cyclic = sorted(_evaluate_before_cycles(network, strengths, formula).difference(network.order))
    updates_left = CYCLE_UPDATES + CYCLE_UPDATES_PER_ARGUMENT * len(cyclic)
    stale, landmark = set(cyclic), strengths.copy()
    pointed_at = {x: stale.intersection(target for target, _ in network.targets[x]) for x in cyclic}
    for round_ in count(1):
        updates_left -= len(stale)
        if budget:
            budget.spend(len(stale))
        updated = {x: network.update(x, strengths, formula) for x in stale}
        moving = [x for x, strength in updated.items() if abs(strength - strengths[x]) > SETTLED]
        stale = {t for x, strength in updated.items() if strength != strengths[x] for t in pointed_at[x]}
        for x, strength in updated.items():
            strengths[x] = strength
        if not moving:
            for x in cyclic:
                if abs(strengths[x] - 0.5) < NEAR_HALF:
                    strengths[x] = 0.5
            return
        # Brent's method: a state seen before will recur for ever, so there is no need to wait.
        if all(strengths[x] == landmark[x] for x in moving) and strengths == landmark:
            raise _unsettled(network, moving, "oscillate for ever")
        if round_.bit_count() == 1:
            landmark = strengths.copy()
        if updates_left < 0:
            raise _unsettled(network, moving, f"still move after {round_:,} rounds")


def _evaluate_before_cycles(network: Network, strengths: list[float], formula: Formula) -> set[int]:
    """Evaluate the arguments that no cycle leads to, and return the others."""
    waiting = [len(network.sources(x)) for x in range(len(network))]
    ready = [x for x, sources in enumerate(waiting) if not sources]
    for x in ready:
        strengths[x] = network.update(x, strengths, formula)
        for target, _ in network.targets[x]:
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return {x for x, sources in enumerate(waiting) if sources}


def _unsettled(network: Network, moving: list[int], how: str) -> ConvergenceError:
    names = sorted(repr(network.names[x]) for x in moving)
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    return ConvergenceError(
        f"The strengths do not converge: those of {listed} {how}. "
        "Break the cycle, change a base score on it or try another semantics."
    )


def cyclic_budget(network: Network, method: str, most: int = MAX_WITH_A_CYCLE, scale: float = 1.0) -> Budget:
    """Where a cycle leads to the root no shortcut holds, so an attribution evaluates each variant afresh."""
    if len(network) > most:
        raise TooLargeError(
            f"{method} attributions take up to {most:,} arguments when there is a cycle, "
            f"and {len(network):,} lead to this root. Break the cycles or use fewer arguments."
        )
    return Budget(scale)


class Sides:
    """Under every semantics a whole side acts like one argument, and its members add up on some scale.

    That scale is the strength itself for the two that sum, and -log(1 - strength) for DF-QuAD.
    A total is indexed by whether the side supports: `[attack, support]`.
    """

    def __init__(self, network: Network, formula: Formula) -> None:
        self.network = network
        self.formula = formula
        self.multiplies = formula is df_quad

    def weight(self, strength: float) -> float:
        if not self.multiplies:
            return strength
        return -log1p(-strength) if strength < 1 else CERTAIN

    def totals(self, x: int, strengths: list[float]) -> list[float]:
        sides = self.network.attackers[x], self.network.supporters[x]
        return [fsum([self.weight(strengths[source]) for source in side]) for side in sides]

    def strength(self, x: int, totals: list[float]) -> float:
        attack, support = totals
        if self.multiplies:
            attack, support = -expm1(-attack), -expm1(-support)
        return self.formula(self.network.base[x], (attack,), (support,))
