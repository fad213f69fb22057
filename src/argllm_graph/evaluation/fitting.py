"""Fit a calibration: the curves under which strengths best foretell the labels, then a margin for them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from argllm_graph.errors import InputError, needs_extra
from argllm_graph.models.calibration import Calibration, Curve, Kind, kind_of
from argllm_graph.nodes.score import claim_strength
from argllm_graph.options import USUAL_MARGIN
from argllm_graph.verification import Verdict, Verification

with needs_extra("eval", "Evaluating"):
    from scipy.optimize import minimize
    from scipy.special import expit, logit
FEWEST_ROWS = 20
RIGHT_IF_DECIDED = 0.85
WIDEST_MARGIN = 0.4
TARGETS = {"true": 1.0, "undecided": 0.5, "false": 0.0}
OWN_SCORE = 0.1
"""How much it counts that the claim's base score is itself a fair probability."""
PULL = 0.05
"""Toward the starting curves, so that a few rows cannot fit wild ones."""

# Slope, shift, low and high: where the search starts, and its bounds. The bounds keep scores believable: what
# is plainly true and relevant shows 0.8 or more, and what is false nearly 0. Caution is the margin's job.
SEARCH: dict[Kind, list[tuple[float, float, float]]] = {
    "claim": [(0.5, 0.1, 3), (0, -8, 8), (0.02, 0.02, 0.1), (0.98, 0.9, 0.98)],
    "argument": [(1, 0.8, 3), (0.6, 0.6, 2), (0.01, 0.01, 0.02), (0.9, 0.88, 0.9)],
    "passage": [(1, 0.7, 3), (0, -1, 8), (0.1, 0.1, 0.3), (0.9, 0.8, 0.9)],
}
# Arguments that agree push a strength nearer to 0 or 1 than the odds warrant, which must not bend the curves.
SHARPNESS = (1, 0.2, 3)


def strength_under(curves: dict[Kind, Curve], v: Verification) -> float:
    """The claim's strength if its raw scores had gone through these curves."""
    curved = {
        a.id: curve(a.base_score)
        for a in v.arguments
        if a.origin != "neutral" and (curve := curves.get(kind_of(a.origin, a.parent)))
    }
    return claim_strength([vars(a) for a in v.arguments], v.settings.semantics, curved)


def margin_for(strengths: Sequence[float], labels: Sequence[Verdict]) -> float:
    """The narrowest margin outside which enough verdicts are right.

    >>> margin_for([0.95, 0.05, 0.7], ["true", "false", "false"])
    0.2
    """
    leans = np.array(strengths) - 0.5
    right = np.where(leans > 0, "true", "false") == np.array(labels)
    for margin in np.arange(USUAL_MARGIN, WIDEST_MARGIN, 0.01).round(2):
        if (decided := right[abs(leans) > margin]).sum() >= RIGHT_IF_DECIDED * len(decided):
            return float(margin)
    return WIDEST_MARGIN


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
    start, lowest, highest = np.array([SHARPNESS, *(number for kind in kinds for number in SEARCH[kind])]).T
    argued = [i for i, v in enumerate(verifications) if v.arguments[0].origin == "model"]
    targets = np.array([TARGETS[label] for label in labels])

    def curves_of(numbers: NDArray[np.float64]) -> dict[Kind, Curve]:
        rows = zip(kinds, numbers[1:].reshape(-1, 4).tolist(), strict=True)
        return {kind: Curve(**dict(zip(Curve.model_fields, row, strict=True))) for kind, row in rows}

    def loss(numbers: NDArray[np.float64]) -> float:
        curves = curves_of(numbers)
        beliefs = expit(numbers[0] * logit([strength_under(curves, v) for v in verifications]))
        own = [curves["claim"](verifications[i].arguments[0].base_score) - targets[i] for i in argued]
        errors = np.sum((beliefs - targets) ** 2) + OWN_SCORE * np.sum(np.square(own))
        return float(errors + PULL * np.sum((numbers - start) ** 2))

    curves = curves_of(
        minimize(loss, start, bounds=list(zip(lowest, highest, strict=True)), tol=1e-6).x.round(3)
    )
    strengths = [strength_under(curves, verifications[i]) for i in argued]
    stated = any(v.settings.scoring == "stated" for v in verifications)
    return Calibration(
        name=name,
        model=settings.model or "",
        scoring_model=settings.scoring_model or "",
        prompts=settings.prompts or "",
        quantizations=[settings.quantization],
        scoring="stated" if stated else "token_probabilities",
        curves=curves,
        margin=margin_for(strengths, [labels[i] for i in argued]) if len(argued) >= FEWEST_ROWS else None,
    )
