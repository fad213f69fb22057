"""Shapley attributions: each argument's effect on the root, averaged over all orders of adding them."""

from collections.abc import Mapping
from functools import cache
from heapq import heappop, heappush
from math import comb, fsum, sqrt
from operator import mul, sub
from random import Random

from argllm_graph.qbaf.semantics import Formula
from argllm_graph.qbaf.strengths import Budget, Network, Sides, TooLargeError, cyclic_budget, evaluate

MAX_EXACT = 18  # arguments, the root included
MAX_CYCLIC = 15
MAX_SAMPLED = 10_000
MIN_SAMPLES, MAX_SAMPLES = 100, 4_000
SAMPLED_ADDITIONS = 500_000  # arguments times samples, where the bounds above allow
CONFIDENCE = 0.95


class Estimate(dict[str, float]):
    """Sampled attributions. With 95% confidence, all of them at once are within `error` of the exact ones."""

    def __init__(self, values: Mapping[str, float], error: float, samples: int) -> None:
        super().__init__(values)
        self.error = error
        self.samples = samples

    def __repr__(self) -> str:
        return f"Estimate({super().__repr__()}, error={self.error:.2g}, samples={self.samples})"


def exact(network: Network, formula: Formula) -> list[float]:
    """Decide on the arguments from the leaves up, so that coalitions share what they have in common."""
    root = len(network) - 1
    strengths = [0.0] * len(network)
    worth = [0.0] * (1 << root)

    def decide(x: int, coalition: int) -> None:
        strength = network.update(x, strengths, formula)
        if x == root:
            worth[coalition] = strength
            return
        strengths[x] = 0.0
        decide(x + 1, coalition)
        strengths[x] = strength
        decide(x + 1, coalition | 1 << x)

    decide(0, 0)
    return shapley_values(worth)


def with_a_cycle(network: Network, formula: Formula) -> list[float]:
    budget = cyclic_budget(network, "Shapley", MAX_CYCLIC, scale=4)
    root = len(network) - 1

    @cache
    def worth(connected: tuple[int, ...]) -> float:
        return evaluate(network.keep(connected), formula, budget)[0]

    absent = ([x for x in range(root) if not coalition >> x & 1] for coalition in range(1 << root))
    return shapley_values([worth(tuple(network.upstream(root, others))) for others in absent])


def shapley_values(worth: list[float]) -> list[float]:
    """φ(x) = Σ |S|! (n - |S| - 1)! / n! · (v(S + x) - v(S)), from v listed by the bit mask of S.

    >>> shapley_values([0.0, 1.0, 0.0, 2.0])
    [1.5, 0.5]
    """
    n = len(worth).bit_length() - 1
    by_size = [1 / (n * comb(n - 1, size)) for size in range(n)]
    weights = [by_size[others.bit_count()] for others in range(len(worth) // 2)]
    values = []
    for _ in range(n):
        without, with_ = worth[0::2], worth[1::2]
        values.append(fsum(map(mul, weights, map(sub, with_, without))))
        worth = without + with_  # rotates the masks, which brings the next player to the lowest bit
    return values


def sampled(network: Network, formula: Formula, samples: int | None, seed: int) -> Estimate:
    """Average over random orders, with a normal interval that is corrected for the number of arguments."""
    from statistics import NormalDist  # slow to import, and needed only here

    if len(network) > MAX_SAMPLED:
        raise TooLargeError(
            f"Shapley attributions take up to {MAX_SAMPLED:,} arguments, and {len(network):,} lead to "
            'this root. Use method="removal" or "gradient".'
        )
    usual = max(MIN_SAMPLES, min(MAX_SAMPLES, SAMPLED_ADDITIONS // len(network)))
    samples = samples or usual
    players = sorted(range(len(network) - 1), key=lambda x: str(network.names[x]))
    sums, squares = [0.0] * len(players), [0.0] * len(players)
    random, sides = Random(seed), Sides(network, formula)
    budget = Budget(scale=max(1.0, samples / usual))
    for _ in range(samples):
        random.shuffle(players)
        for x, effect in _effects(sides, players, budget).items():
            sums[x] += effect
            squares[x] += effect * effect
    variance = max((squares[x] - sums[x] ** 2 / samples) / (samples - 1) for x in players)
    z = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / (2 * len(players)))
    # The second term is the rule of three: it covers large effects too rare to have been drawn.
    error = z * sqrt(max(variance, 0.0) / samples) + 3 / samples
    return Estimate({network.names[x]: sums[x] / samples for x in players}, error, samples)


def _effects(sides: Sides, order: list[int], budget: Budget) -> dict[int, float]:
    """Add the arguments in this order, and note how far each moves the root."""
    root, targets = len(order), sides.network.targets
    totals = [[0.0, 0.0] for _ in targets]
    weights = [0.0] * root
    present = {root}
    before = sides.network.base[root]
    effects = {}
    for added in order:
        present.add(added)
        queue, queued = [added], {added}
        while queue:
            x = heappop(queue)
            strength = sides.strength(x, totals[x])
            if x == root:
                effects[added], before = strength - before, strength
            elif change := sides.weight(strength) - weights[x]:
                weights[x] += change
                for target, supports in targets[x]:
                    totals[target][supports] += change
                    if target in present and target not in queued:
                        queued.add(target)
                        heappush(queue, target)
        budget.spend(len(queued))
    return effects
