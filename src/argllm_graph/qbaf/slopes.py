"""The derivatives of each semantics at one argument."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import exp
from operator import mul
from typing import NamedTuple

from argllm_graph.qbaf import semantics
from argllm_graph.qbaf.semantics import MAX_EXPONENT, Formula, energy, product_force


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
