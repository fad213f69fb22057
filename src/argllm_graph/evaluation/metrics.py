"""Figures for one method on one data set. docs/evaluation.md defines each."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean

from argllm_graph.errors import needs_extra
from argllm_graph.evaluation.outcome import Answered, Outcome
from argllm_graph.verification.fields import Frozen

with needs_extra("eval", "Evaluating"):
    from scipy.stats import binomtest, mannwhitneyu
BINS = 10
_Z = NormalDist().inv_cdf(0.975)


class Estimate(Frozen):
    """A figure from `n` rows, with its 95% interval."""

    value: float
    low: float
    high: float
    n: int


class Bin(Frozen):
    strength: float
    share_true: float
    n: int


class Contestability(Frozen):
    corrected: Estimate | None
    """Of the decided verdicts that differ from their label, those that one edit makes equal to it."""
    reversed: Estimate | None
    """Of the decided verdicts, those that one edit turns into their opposite."""
    changed: Estimate | None
    """Of the decided verdicts, those that one edit turns into any other."""


class Scores(Frozen):
    """A figure that has no rows to stand on is None. Failed rows are counted, and are in no other figure."""

    data: str
    method: str
    rows: int
    failed: int
    accuracy: Estimate | None
    against_direct: Estimate | None
    f1: float | None
    brier: float | None
    auc: float | None
    coverage: Estimate | None
    decided_accuracy: Estimate | None
    wrong_way: Estimate | None
    three_way_accuracy: Estimate | None
    cost: dict[str, float]
    """Mean calls, input tokens and output tokens a row."""
    contestability: dict[str, Contestability]
    calibration: list[Bin]


def share(hits: Iterable[bool]) -> Estimate | None:
    """With Wilson's interval.

    >>> found = share([True] * 8 + [False] * 2)
    >>> found.value, round(found.low, 2), round(found.high, 2)
    (0.8, 0.49, 0.94)
    """
    if not (trials := list(hits)):
        return None
    low, high = binomtest(sum(trials), len(trials)).proportion_ci(method="wilson")
    return Estimate(value=fmean(trials), low=low, high=high, n=len(trials))


def paired_difference(pairs: Sequence[tuple[bool, bool]]) -> Estimate | None:
    """How much more often the first is right than the second, with the interval of Agresti and Min (2005).

    It is Wald's interval after half a row is added to each of the four cells.
    """
    if not pairs:
        return None
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    n = len(pairs) + 2
    centre, radius = (wins - losses) / n, _Z * math.sqrt(wins + losses + 1 - (wins - losses) ** 2 / n) / n
    low, high = max(centre - radius, -1), min(centre + radius, 1)
    return Estimate(value=(wins - losses) / len(pairs), low=low, high=high, n=len(pairs))


def measure(data: str, method: str, outcomes: Sequence[Outcome], direct: Sequence[Outcome]) -> Scores:
    answered = [o for o in outcomes if isinstance(o, Answered)]
    binary = [o for o in answered if o.label != "undecided"]
    decided = [o for o in answered if o.verdict != "undecided"]
    direct_right = {(o.data, o.position): o.two_way == o.label for o in direct if isinstance(o, Answered)}
    pairs = [
        (o.two_way == o.label, direct_right[o.data, o.position])
        for o in binary
        if (o.data, o.position) in direct_right
    ]
    three_way = any(o.label == "undecided" for o in outcomes)
    usages = [o.usage.to_dict() for o in answered]
    return Scores(
        data=data,
        method=method,
        rows=len(outcomes),
        failed=len(outcomes) - len(answered),
        accuracy=share(o.two_way == o.label for o in binary),
        against_direct=None if method == "direct" else paired_difference(pairs),
        f1=_f1(binary),
        brier=fmean((o.strength - (o.label == "true")) ** 2 for o in binary) if binary else None,
        auc=_auc(binary),
        coverage=share(o.verdict != "undecided" for o in answered),
        decided_accuracy=share(o.verdict == o.label for o in decided),
        wrong_way=share(o.verdict not in (o.label, "undecided") for o in binary),
        three_way_accuracy=share(o.verdict == o.label for o in answered) if three_way else None,
        cost={name: fmean(usage[name] for usage in usages) for name in usages[0]} if usages else {},
        contestability=_contestability(decided),
        calibration=_bins(binary),
    )


def _f1(binary: Sequence[Answered]) -> float | None:
    said_or_labelled = sum((o.two_way == "true") + (o.label == "true") for o in binary)
    return (
        2 * sum(o.two_way == o.label == "true" for o in binary) / said_or_labelled
        if said_or_labelled
        else None
    )


def _auc(binary: Sequence[Answered]) -> float | None:
    true, false = ([o.strength for o in binary if o.label == label] for label in ("true", "false"))
    if not (true and false):
        return None
    return float(mannwhitneyu(true, false, method="asymptotic").statistic) / (len(true) * len(false))


def _contestability(decided: Sequence[Answered]) -> dict[str, Contestability]:
    reaches: dict[str, list[tuple[Answered, frozenset[str]]]] = {}
    for outcome in decided:
        for edits, verdicts in (outcome.reach._asdict() if outcome.reach else {}).items():
            reaches.setdefault(edits, []).append((outcome, verdicts))
    return {
        edits: Contestability(
            corrected=share(o.label in verdicts for o, verdicts in rows if o.verdict != o.label),
            reversed=share(verdicts >= {"true", "false"} for _, verdicts in rows),
            changed=share(len(verdicts) > 1 for _, verdicts in rows),
        )
        for edits, rows in reaches.items()
    }


def _bins(binary: Sequence[Answered]) -> list[Bin]:
    bins: list[list[Answered]] = [[] for _ in range(BINS)]
    for outcome in binary:
        bins[min(int(outcome.strength * BINS), BINS - 1)].append(outcome)
    return [
        Bin(
            strength=fmean(o.strength for o in rows),
            share_true=fmean(o.label == "true" for o in rows),
            n=len(rows),
        )
        for rows in bins
        if rows
    ]
