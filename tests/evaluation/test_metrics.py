import random

import pytest
from sklearn import metrics

from argllm_graph.evaluation.metrics import measure, paired_difference
from argllm_graph.evaluation.outcome import Answered, Failed, reach
from argllm_graph.verification import Settings, Usage, Verification, verdict_of


def outcomes(rows, method="default"):
    return [
        Answered("set", n, str(n), method, label, strength, verdict_of(strength, Settings()), Usage(calls=3))
        for n, (label, strength) in enumerate(rows)
    ]


def test_two_way_figures_match_scikit_learn():
    chance = random.Random(0)
    truths = [chance.random() < 0.4 for _ in range(200)]
    strengths = [round(chance.random() * 0.8 + 0.2 * truth, 1) for truth in truths]
    said = [strength > 0.5 for strength in strengths]
    scores = measure(
        "set", "default", outcomes(zip(map(str.lower, map(str, truths)), strengths, strict=True)), []
    )
    assert scores.accuracy.value == pytest.approx(metrics.accuracy_score(truths, said))
    assert scores.f1 == pytest.approx(metrics.f1_score(truths, said))
    assert scores.brier == pytest.approx(metrics.brier_score_loss(truths, strengths))
    assert scores.auc == pytest.approx(metrics.roc_auc_score(truths, strengths))
    assert sum(bin.n for bin in scores.calibration) == 200


def test_three_way_labels_and_failures_are_counted_apart():
    rows = [("true", 0.9), ("true", 0.55), ("false", 0.8), ("undecided", 0.5), ("undecided", 0.1)]
    direct = outcomes([("true", 0.1), ("true", 0.9)], "direct")
    scores = measure(
        "set", "default", [*outcomes(rows), Failed("set", 5, "5", "default", "true", "No.")], direct
    )
    assert (scores.rows, scores.failed, scores.cost["calls"]) == (6, 1, 3)
    assert (scores.accuracy.value, scores.wrong_way.value) == pytest.approx((2 / 3, 1 / 3))
    assert (scores.coverage.value, scores.decided_accuracy.value) == pytest.approx((3 / 5, 1 / 3))
    assert scores.three_way_accuracy.value == pytest.approx(2 / 5)
    assert (scores.against_direct.value, scores.against_direct.n) == (0.5, 2)


def test_the_paired_interval_covers_the_true_difference():
    chance = random.Random(0)
    cells, weights = [(True, False), (False, True), (True, True)], [0.2, 0.1, 0.7]
    intervals = [paired_difference(chance.choices(cells, weights, k=100)) for _ in range(500)]
    assert 0.92 < sum(found.low <= 0.1 <= found.high for found in intervals) / 500 < 0.98


def test_trying_the_extremes_finds_what_trying_every_score_finds():
    chance = random.Random(0)
    for semantics in ("dfquad", "quadratic_energy") * 8:
        shape = [("C", None, None), ("S1", "C", "support"), ("A1", "C", "attack"), ("A1.S1", "A1", "support")]
        arguments = [
            {"id": id, "parent": parent, "relation": side, "text": "Text.", "base_score": chance.random()}
            for id, parent, side in shape
        ]
        v = Verification.load(
            {"claim": "Claim.", "arguments": arguments, "settings": {"semantics": semantics}}
        )
        edits = [
            {"op": "set_score", "target": id, "score": n / 20} for id, *_ in shape[1:] for n in range(21)
        ]
        assert reach(v).rescoring == {v.verdict, *(v.contest(edit).verdict for edit in edits)}


def test_the_claims_own_score_is_not_an_edit_that_counts():
    v = Verification.load({"claim": "Claim.", "arguments": [{"id": "C", "base_score": 0.9}]})
    assert reach(v) == ({"true"}, {"true", "undecided", "false"})
