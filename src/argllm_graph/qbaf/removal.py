"""Removal attributions: change one argument, and follow only what that change reaches.

To its targets, a removed argument is one of strength 0.
"""

from dataclasses import replace
from heapq import heappop, heappush

from argllm_graph.qbaf.semantics import Formula
from argllm_graph.qbaf.strengths import Budget, Network, Sides, cyclic_budget, evaluate

FADED = 1e-15  # a change this small is rounding, which could otherwise travel the length of a chain


def removal(network: Network, formula: Formula, intrinsic: bool) -> list[float]:
    """For each argument but the root: the root's strength with it, less that without it.

    With `intrinsic`, "with it" means at its base score, as if nothing attacked or supported it.
    """
    if not network.acyclic:
        return _with_a_cycle(network, formula, intrinsic)
    shift = _WhatIf(network, formula).shift
    players = range(len(network) - 1)
    return [(shift(x, network.base[x]) if intrinsic else 0.0) - shift(x, 0.0) for x in players]


class _WhatIf:
    def __init__(self, network: Network, formula: Formula) -> None:
        self.targets = network.targets
        self.root = len(network) - 1
        self.budget = Budget()
        self.sides = sides = Sides(network, formula)
        self.strengths = evaluate(network, formula)
        self.totals = [sides.totals(x, self.strengths) for x in range(len(network))]
        # Changes are measured from these, so that a source with no effect gets exactly 0.
        self.unchanged = [sides.strength(x, totals) for x, totals in enumerate(self.totals)]
        self.shortcuts = self._shortcuts() if sides.multiplies else {}

    def shift(self, x: int, strength: float) -> float:
        """How far the root moves if `x` has this strength."""
        change = strength - self.strengths[x]
        touched: dict[int, list[float]] = {}
        queue: list[int] = []
        while x != self.root:
            if not queue and x in self.shortcuts:
                x, slope = self.shortcuts[x]
                change *= slope
                continue
            if abs(change) > FADED:
                self.budget.spend(len(self.targets[x]))
                old = self.strengths[x]
                added = self.sides.weight(old + change) - self.sides.weight(old)
                for target, supports in self.targets[x]:
                    if target not in touched:
                        touched[target] = self.totals[target].copy()
                        heappush(queue, target)
                    touched[target][supports] += added
            if not queue:
                return 0.0
            x = heappop(queue)
            change = self.sides.strength(x, touched.pop(x)) - self.unchanged[x]
        return change

    def _shortcuts(self) -> dict[int, tuple[int, float]]:
        """Cross a whole chain in one step: for each argument on one, its top and the slope to there.

        Under the other semantics a change fades within some dozens of steps. Under DF-QuAD it need not, but
        an argument is linear in each of its sources as long as nothing stands on the other side.
        """
        shortcuts: dict[int, tuple[int, float]] = {}
        for x in reversed(range(self.root)):
            (target, supports), *others = self.targets[x]
            if others or self.totals[target][not supports]:
                continue
            low, high = self.totals[target].copy(), self.totals[target].copy()
            low[supports] -= self.sides.weight(self.strengths[x])
            high[supports] += self.sides.weight(1.0)
            step = self.sides.strength(target, high) - self.sides.strength(target, low)
            top, slope = shortcuts.get(target, (target, 1.0))
            shortcuts[x] = top, slope * step
        return shortcuts


def _with_a_cycle(network: Network, formula: Formula, intrinsic: bool) -> list[float]:
    budget = cyclic_budget(network, "Removal")
    whole = evaluate(network, formula)[-1]
    values = []
    for x in range(len(network) - 1):
        present = evaluate(_as_leaf(network, x), formula, budget)[-1] if intrinsic else whole
        without = network.keep([y for y in range(len(network)) if y != x])
        values.append(present - evaluate(without, formula, budget)[-1])
    return values


def _as_leaf(network: Network, x: int) -> Network:
    attackers, supporters = network.attackers.copy(), network.supporters.copy()
    attackers[x] = supporters[x] = []
    return replace(network, attackers=attackers, supporters=supporters)
