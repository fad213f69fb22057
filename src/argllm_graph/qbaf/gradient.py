"""Gradient attributions: the derivative of the root's strength by every base score, in one backward pass."""

from heapq import heappop, heappush
from math import fsum, isclose

from argllm_graph.qbaf.limits import Budget
from argllm_graph.qbaf.network import Network
from argllm_graph.qbaf.semantics import Formula
from argllm_graph.qbaf.slopes import SLOPES, Slopes
from argllm_graph.qbaf.strengths import evaluate

Pulls = list[list[tuple[int, float]]]  # for each argument: its targets, and ∂(their force) / ∂(its strength)


def gradient(network: Network, formula: Formula) -> list[float | None]:
    """For each argument, the derivative of the root by its base score, or None where there is none."""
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
        derivative(base, right[x] * slopes[x].by_base, left[x] * slopes[x].by_base, tolerance=1e-15)
        for x, base in enumerate(network.base)
    ]


def derivative(base: float, right: float, left: float, tolerance: float) -> float | None:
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
