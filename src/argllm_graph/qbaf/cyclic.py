"""Attributions where a cycle leads to the root. No shortcut holds there: each variant is evaluated afresh."""

from dataclasses import replace
from functools import cache

from argllm_graph.qbaf.gradient import derivative
from argllm_graph.qbaf.limits import Budget, TooLargeError
from argllm_graph.qbaf.network import Network
from argllm_graph.qbaf.semantics import Formula
from argllm_graph.qbaf.shapley import shapley_values
from argllm_graph.qbaf.strengths import evaluate

MAX_ARGUMENTS = 1_000
MAX_SHAPLEY = 15
STEP = 1e-6


def removal(network: Network, formula: Formula, intrinsic: bool) -> list[float]:
    budget = _budget(network, MAX_ARGUMENTS, "Removal")
    whole = evaluate(network, formula)[-1]
    values = []
    for x in range(len(network) - 1):
        present = evaluate(_as_leaf(network, x), formula, budget)[-1] if intrinsic else whole
        without = network.keep([y for y in range(len(network)) if y != x])
        values.append(present - evaluate(without, formula, budget)[-1])
    return values


def gradient(network: Network, formula: Formula) -> list[float | None]:
    budget = _budget(network, MAX_ARGUMENTS, "Gradient")
    whole = evaluate(network, formula)[-1]

    def slope(x: int, step: float) -> float:
        base = network.base.copy()
        base[x] += step
        return (evaluate(replace(network, base=base), formula, budget)[-1] - whole) / step

    values = []
    for x, base in enumerate(network.base):
        slopes = [slope(x, step) for step in (STEP, -STEP) if 0 <= base + step <= 1]
        values.append(derivative(base, slopes[0], slopes[-1], tolerance=1e-4 * max(1.0, abs(slopes[0]))))
    return values


def shapley(network: Network, formula: Formula) -> list[float]:
    budget = _budget(network, MAX_SHAPLEY, "Shapley", scale=4)
    root = len(network) - 1

    @cache
    def worth(connected: tuple[int, ...]) -> float:
        return evaluate(network.keep(connected), formula, budget)[0]

    absent = ([x for x in range(root) if not coalition >> x & 1] for coalition in range(1 << root))
    return shapley_values([worth(tuple(network.upstream(root, others))) for others in absent])


def _as_leaf(network: Network, x: int) -> Network:
    attackers, supporters = network.attackers.copy(), network.supporters.copy()
    attackers[x] = supporters[x] = []
    return replace(network, attackers=attackers, supporters=supporters)


def _budget(network: Network, most: int, method: str, scale: float = 1.0) -> Budget:
    if len(network) > most:
        raise TooLargeError(
            f"{method} attributions take up to {most:,} arguments when there is a cycle, "
            f"and {len(network):,} lead to this root. Break the cycles or use fewer arguments."
        )
    return Budget(scale)
