"""Gradient attributions: the derivative of the root's strength by every base score, in one backward pass."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import accumulate
from math import exp, fsum, isclose
from operator import mul
from typing import NamedTuple

from argllm_graph.qbaf import semantics
from argllm_graph.qbaf.semantics import MAX_EXPONENT, Formula, energy, product_force
from argllm_graph.qbaf.strengths import Budget, Network, cyclic_budget, evaluate

Pulls = list[list[tuple[int, float]]]  # for each argument: its targets, and ∂(their force) / ∂(its strength)
STEP = 1e-6


class Slopes(NamedTuple):
    by_base: float  # ∂strength / ∂base
    rising: float  # ∂strength / ∂force, as the force rises
    falling: float  # the same as it falls; they differ only at a tie under DF-QuAD
    force: list[float]  # ∂force / ∂source: attackers, then supporters


def _df_quad(base: float, attacks: Sequence[float], supports: Sequence[float]) -> Slopes:
    d = product_force(attacks, supports)
    force = [-room for room in _left_by_others(attacks)] + _left_by_others(supports)
    return Slopes(1 - abs(d), 1 - base if d >= 0 else base, 1 - base if d > 0 else base, force)


def _quadratic_energy(base: float, attacks: Sequence[float], supports: Sequence[float]) -> Slopes:
    e = energy(attacks, supports)
    by_force = (1 - base if e >= 0 else base) * 2 * abs(e) / (1 + e * e) ** 2
    return Slopes(1 / (1 + e * e), by_force, by_force, _signs(attacks, supports))


def _euler(base: float, attacks: Sequence[float], supports: Sequence[float]) -> Slopes:
    growth = exp(min(energy(attacks, supports), MAX_EXPONENT))
    divisor = 1 + base * growth
    shared = (1 - base * base) * growth / divisor / divisor
    return Slopes(2 * base / divisor + shared, base * shared, base * shared, _signs(attacks, supports))


SLOPES: dict[Formula, Callable[[float, Sequence[float], Sequence[float]], Slopes]] = {
    semantics.df_quad: _df_quad,
    semantics.quadratic_energy: _quadratic_energy,
    semantics.euler: _euler,
}


def _signs(attacks: Sequence[float], supports: Sequence[float]) -> list[float]:
    return [-1.0] * len(attacks) + [1.0] * len(supports)


def _left_by_others(side: Sequence[float]) -> list[float]:
    """For each member of a side, ∏(1 - x) over the others; without dividing, since 1 - x may be 0."""
    factors = [1 - x for x in side]
    before = list(accumulate(factors, mul, initial=1.0))
    after = list(accumulate(reversed(factors), mul, initial=1.0))
    return list(map(mul, before[:-1], reversed(after[:-1])))


def gradient(network: Network, formula: Formula) -> list[float | None]:
    """For each argument, the derivative of the root by its base score, or None where there is none."""
    if not network.acyclic:
        return _by_differences(network, formula)
    strengths = evaluate(network, formula)
    slopes: list[Slopes] = []
    pulls: Pulls = [[] for _ in strengths]
    for x, base in enumerate(network.base):
        attacks = [strengths[a] for a in network.attackers[x]]
        supports = [strengths[s] for s in network.supporters[x]]
        slopes.append(SLOPES[formula](base, attacks, supports))
        for source, pull in zip(network.sources(x), slopes[x].force, strict=True):
            pulls[source].append((x, pull))
    right, left = _backward(slopes, pulls)
    return [
        _derivative(base, right[x] * slopes[x].by_base, left[x] * slopes[x].by_base, tolerance=1e-15)
        for x, base in enumerate(network.base)
    ]


def _derivative(base: float, right: float, left: float, tolerance: float) -> float | None:
    """One-sided at a base score of 0 or 1; elsewhere it exists only if both sides agree."""
    if base == 1:
        return left + 0.0  # adding 0.0 turns -0.0 into 0.0
    return right + 0.0 if base == 0 or isclose(right, left, abs_tol=tolerance) else None


def _backward(slopes: list[Slopes], pulls: Pulls) -> tuple[list[float], list[float]]:
    """The right and left derivatives of the root by each argument's strength."""
    right, left = [1.0] * len(slopes), [1.0] * len(slopes)
    smooth = [True] * len(slopes)  # no tie lies between this argument and the root
    budget = Budget()

    def follow(x: int, change: float) -> float:
        """Past a tie the effects of several paths do not add up, so follow them until they join."""
        forces: dict[int, float] = {}
        queue: list[int] = []
        while True:
            budget.spend(len(pulls[x]))
            for target, pull in pulls[x]:
                if target not in forces:
                    heappush(queue, target)
                forces[target] = forces.get(target, 0.0) + pull * change
            x = heappop(queue)
            force = forces.pop(x)
            change = force * (slopes[x].rising if force > 0 else slopes[x].falling)
            if not queue:
                return change * (right[x] if change > 0 else left[x])

    for x in reversed(range(len(slopes) - 1)):
        smooth[x] = all(smooth[t] and slopes[t].rising == slopes[t].falling for t, _ in pulls[x])
        if smooth[x]:
            right[x] = left[x] = fsum([pull * slopes[t].rising * right[t] for t, pull in pulls[x]])
        else:
            right[x], left[x] = follow(x, 1.0), -follow(x, -1.0)
    return right, left


def _by_differences(network: Network, formula: Formula) -> list[float | None]:
    budget = cyclic_budget(network, "Gradient")
    whole = evaluate(network, formula)[-1]

    def slope(x: int, step: float) -> float:
        base = network.base.copy()
        base[x] += step
        return (evaluate(replace(network, base=base), formula, budget)[-1] - whole) / step

    values = []
    for x, base in enumerate(network.base):
        slopes = [slope(x, step) for step in (STEP, -STEP) if 0 <= base + step <= 1]
        values.append(_derivative(base, slopes[0], slopes[-1], tolerance=1e-4 * max(1.0, abs(slopes[0]))))
    return values
