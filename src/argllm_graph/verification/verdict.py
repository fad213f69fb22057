"""From a strength to a verdict."""

from collections.abc import Iterable

from argllm_graph.verification.arguments import CLAIM, Argument
from argllm_graph.verification.fields import Reason, Verdict
from argllm_graph.verification.settings import Settings

# A strength that is exactly on a threshold must not cross it through floating-point error.
_ROUNDING = 1e-12


def thresholds(settings: Settings) -> tuple[float, float]:
    """The strengths below which a claim is false, and above which it is true."""
    margin = 0.0 if settings.two_way else settings.margin
    return 0.5 - margin, 0.5 + margin


def verdict_of(strength: float, settings: Settings) -> Verdict:
    """
    >>> [verdict_of(strength, Settings()) for strength in (0.39, 0.4, 0.6, 0.61)]
    ['false', 'undecided', 'undecided', 'true']
    """
    low, high = thresholds(settings)
    if strength > high + _ROUNDING:
        return "true"
    return "false" if settings.two_way or strength < low - _ROUNDING else "undecided"


def undecided_reason(arguments: Iterable[Argument]) -> Reason:
    strong_sides = {a.relation for a in arguments if a.parent == CLAIM and a.strength >= 0.5 - _ROUNDING}
    return "conflict" if len(strong_sides) == 2 else "weak"
