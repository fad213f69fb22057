"""Fit a calibration: the curves under which the semantics' own strengths best foretell the labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from argllm_graph.errors import InputError
from argllm_graph.models.calibration import Calibration, Curve, Kind, kind_of
from argllm_graph.qbaf import SEMANTICS
from argllm_graph.verification import Verdict, Verification

FEWEST_ROWS = 20
AT_THE_MARGIN = 0.72
"""A verdict that is only just decided should be right this often."""
TARGETS = {"true": 1.0, "undecided": 0.5, "false": 0.0}
PULL = 0.05
"""Toward the starting curves, so that a few rows cannot fit wild ones."""

# Slope, shift, low and high: where the search starts, and its bounds. The bounds keep a verdict open to
# argument: the claim's own score alone never decides it, a good argument keeps real weight, and one
# clear passage is enough to decide.
SEARCH: dict[Kind, list[tuple[float, float, float]]] = {
    "claim": [(0.5, 0.05, 3), (0, -8, 8), (0.4, 0.4, 0.5), (0.6, 0.5, 0.6)],
    "argument": [(1, 0.2, 3), (0, -8, 8), (0.02, 0.01, 0.1), (0.5, 0.3, 0.95)],
    "passage": [(1, 0.7, 3), (0, -1, 8), (0.1, 0.1, 0.3), (0.9, 0.8, 0.9)],
}


def strength_under(curves: dict[Kind, Curve], v: Verification) -> float:
    """The claim's strength if its raw scores had gone through these curves."""
    update = SEMANTICS[v.settings.semantics]
    forces: dict[tuple[str | None, str | None], list[float]] = {}
    for a in reversed(v.arguments):
        curve = None if a.origin == "neutral" else curves.get(kind_of(a.origin, a.parent))
        base = curve(a.base_score) if curve else a.base_score
        strength = update(base, forces.get((a.id, "attack"), []), forces.get((a.id, "support"), []))
        forces.setdefault((a.parent, a.relation), []).append(strength)
    return strength


def fit(verifications: Sequence[Verification], labels: Sequence[Verdict], name: str) -> Calibration:
    """`verifications` are uncalibrated. Only the kinds of statement that they hold get a curve."""
    if len(verifications) < FEWEST_ROWS or not {"true", "false"} <= set(labels):
        raise InputError(f"A calibration needs {FEWEST_ROWS} or more verified claims, both true and false.")
    settings = verifications[0].settings
    if settings.two_way:
        raise InputError("The paper's preset uses no calibration. Fit one with the default preset.")
    found = {kind_of(a.origin, a.parent) for v in verifications for a in v.arguments if a.origin != "neutral"}
    kinds = [kind for kind in SEARCH if kind in found]
    if not kinds:
        raise InputError("No row has a score to calibrate: none had an argument or a relevant passage.")
    start, lowest, highest = np.array([number for kind in kinds for number in SEARCH[kind]]).T
    targets = np.array([TARGETS[label] for label in labels])
    sharpness = logit(AT_THE_MARGIN) / logit(0.5 + (settings.margin or 0.1))

    def curves_of(numbers: NDArray[np.float64]) -> dict[Kind, Curve]:
        rows = zip(kinds, numbers.reshape(-1, 4).tolist(), strict=True)
        return {kind: Curve(**dict(zip(Curve.model_fields, row, strict=True))) for kind, row in rows}

    def loss(numbers: NDArray[np.float64]) -> float:
        curves = curves_of(numbers)
        beliefs = expit(sharpness * logit([strength_under(curves, v) for v in verifications]))
        return float(np.sum((beliefs - targets) ** 2) + PULL * np.sum((numbers - start) ** 2))

    best = minimize(loss, start, bounds=list(zip(lowest, highest, strict=True)), tol=1e-6).x
    return Calibration(
        name=name,
        model=settings.model or "",
        scoring_model=settings.scoring_model or "",
        prompts=settings.prompts or "",
        quantizations=[settings.quantization],
        scoring="stated"
        if any(v.settings.scoring == "stated" for v in verifications)
        else "token_probabilities",
        curves=curves_of(best.round(3)),
    )
