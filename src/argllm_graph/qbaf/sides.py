"""Each argument's two sides as running totals, so that changing one source costs the same at any width."""

from math import expm1, fsum, log1p

from argllm_graph.qbaf.network import Network
from argllm_graph.qbaf.semantics import Formula, df_quad

CERTAIN = 50.0  # stands for -log(0): 1 - exp(-50) rounds to exactly 1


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
