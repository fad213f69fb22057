"""The gradual semantics: an argument's strength from its base score and its attackers and supporters.

Each one takes the net force of the two sides, then moves the base score by it. Two guarantees hold to the
last bit, since a verdict can turn on it: the order of a side does not matter, and with no net force the
strength is the base score.
"""

from collections.abc import Callable, Sequence
from math import exp, expm1, fsum, isclose, prod
from typing import Literal

Semantics = Literal["dfquad", "quadratic_energy", "euler"]
Formula = Callable[[float, Sequence[float], Sequence[float]], float]

ROUNDING = 1e-14  # 0.1 + 0.2 and 0.3 are a tie, though their floats differ
MAX_EXPONENT = 700.0  # exp overflows past 709


def df_quad(base: float, attacks: Sequence[float], supports: Sequence[float]) -> float:
    """DF-QuAD (Rago et al. 2016): move `base` toward 0 or 1 by the net force on it.

    >>> round(df_quad(0.5, attacks=[0.70], supports=[0.85]), 3)
    0.575
    """
    d = product_force(attacks, supports)
    return _keep_half(base, base + (1 - base) * d if d >= 0 else base + base * d)


def quadratic_energy(base: float, attacks: Sequence[float], supports: Sequence[float]) -> float:
    """Quadratic energy (Potyka 2018): move `base` toward 0 or 1 by h(E) = E² / (1 + E²).

    >>> quadratic_energy(0.5, attacks=[], supports=[1.0])
    0.75
    """
    e = energy(attacks, supports)
    h = e * e / (1 + e * e)
    return _keep_half(base, base + (1 - base) * h if e >= 0 else base - base * h)


def euler(base: float, attacks: Sequence[float], supports: Sequence[float]) -> float:
    """Euler-based (Amgoud and Ben-Naim 2018): 1 - (1 - w²) / (1 + w exp(E)), written as w plus a change.

    >>> round(euler(0.8, attacks=[1.0] * 50, supports=[]), 3)
    0.64
    """
    e = min(energy(attacks, supports), MAX_EXPONENT)
    return _keep_half(base, base + (1 - base) * (base * expm1(e) / (1 + base * exp(e))))


SEMANTICS: dict[str, Formula] = {"dfquad": df_quad, "quadratic_energy": quadratic_energy, "euler": euler}


def product_force(attacks: Sequence[float], supports: Sequence[float]) -> float:
    """d = ∏(1 - a) - ∏(1 - s). Sorted, because the rounding of a product depends on its order."""
    return _net(prod([1.0 - a for a in sorted(attacks)]), prod([1.0 - s for s in sorted(supports)]))


def energy(attacks: Sequence[float], supports: Sequence[float]) -> float:
    """E = Σs - Σa."""
    return _net(fsum(supports), fsum(attacks))


def _net(up: float, down: float) -> float:
    return 0.0 if isclose(up, down, rel_tol=ROUNDING) else up - down


def _keep_half(base: float, strength: float) -> float:
    """Keep rounding from picking a side for a strength that was moved onto 0.5."""
    return 0.5 if abs(strength - 0.5) < ROUNDING and abs(base - 0.5) > ROUNDING else strength
