import pickle
from itertools import permutations
from random import Random
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.qbaf import QBAF, SEMANTICS, Estimate, TooLargeError, shapley
from tests.qbaf.frameworks import CYCLE, ROOT, any_semantics, frameworks, seeded, tree, worth


@settings(seeded, max_examples=40)
@given(frameworks(size=5, max_targets=3) | st.just(CYCLE), any_semantics)
def test_shapley_is_the_mean_effect_over_all_orders(q, semantics):
    players = [name for name in q.base if name != ROOT]
    found = q.attributions(ROOT, "shapley", semantics)
    for name in players:
        earlier = [order[: order.index(name)] for order in permutations(players)]
        effects = [worth(q, [*others, name], semantics) - worth(q, others, semantics) for others in earlier]
        assert found[name] == pytest.approx(fmean(effects), abs=1e-12)


def test_eighteen_arguments_are_exact_however_many_others_lead_nowhere():
    star = tree([0.5] + [0.1] * 17, lambda i: 0, attack=lambda i: False)
    found = QBAF({**star.base, "aside": 0.9}, [], star.supports).attributions(ROOT, "shapley")
    assert not isinstance(found, Estimate)
    assert found.pop("aside") == 0
    assert list(found.values()) == pytest.approx([0.5 * (1 - 0.9**17) / 17] * 17, abs=1e-14)


@pytest.mark.parametrize("semantics", SEMANTICS)
def test_samples_fall_within_their_stated_error(semantics, monkeypatch):
    random = Random(1)
    edges = [(f"a{i}", f"a{j}") for i in range(1, 12) for j in random.sample(range(i), min(i, 2))]
    q = QBAF({f"a{i}": random.random() for i in range(12)}, edges[0::2], edges[1::2])
    exact = q.attributions(ROOT, "shapley", semantics)
    monkeypatch.setattr(shapley, "MAX_EXACT", 0)
    estimate = q.attributions(ROOT, "shapley", semantics)
    assert estimate.error < 0.02
    assert estimate == pytest.approx(exact, abs=estimate.error)


def test_an_estimate_is_repeatable_adds_up_and_narrows_with_more_samples():
    q = tree([0.3 + i / 50 for i in range(25)], lambda i: (i - 1) // 3)
    backwards = QBAF(dict(reversed(q.base.copy().items())), q.attacks[::-1], q.supports[::-1])
    few, many = (q.attributions(ROOT, "shapley", samples=samples) for samples in (100, 1000))
    assert few == pytest.approx(backwards.attributions(ROOT, "shapley", samples=100), abs=1e-12)
    assert few != q.attributions(ROOT, "shapley", samples=100, seed=1)
    assert sum(few.values()) == pytest.approx(q.strengths()[ROOT] - q.base[ROOT])
    assert many.error < few.error / 2
    assert pickle.loads(pickle.dumps(many)).error == many.error


def test_frameworks_past_the_limits_are_refused():
    with pytest.raises(TooLargeError, match="up to 10,000 arguments"):
        tree([0.5] * 10_001, lambda i: 0).attributions(ROOT, "shapley")
    star = tree([0.5] * 16, lambda i: 0)
    with pytest.raises(TooLargeError, match="up to 15 arguments when there is a cycle"):
        QBAF(star.base, [*star.attacks, (ROOT, ROOT)], star.supports).attributions(ROOT, "shapley")
