import pytest
from hypothesis import given
from hypothesis import strategies as st

from argllm_graph.qbaf import QBAF, SEMANTICS, ConvergenceError, strengths
from tests.qbaf.frameworks import CYCLE, ROOT, any_semantics, frameworks, seeded, tree

MUTUAL = [("a", "b"), ("b", "a")]


def assert_fixed_point(q, semantics):
    found = q.strengths(semantics)
    for name, base in q.base.items():
        attacks, supports = ([found[s] for s, t in edges if t == name] for edges in (q.attacks, q.supports))
        assert found[name] == pytest.approx(SEMANTICS[semantics](base, attacks, supports), abs=1e-12)


@seeded
@given(frameworks(max_targets=3), any_semantics)
def test_every_strength_follows_from_those_of_its_sources(q, semantics):
    assert_fixed_point(q, semantics)


@seeded
@given(frameworks(max_targets=3) | st.just(CYCLE), any_semantics, st.data())
def test_the_order_of_listing_changes_no_bit(q, semantics, data):
    base, attacks, supports = (
        data.draw(st.permutations(x)) for x in (list(q.base.items()), q.attacks, q.supports)
    )
    assert QBAF(dict(base), attacks, supports).strengths(semantics) == q.strengths(semantics)


def test_a_chain_of_100_000_arguments():
    q = tree([1.0] * 100_000, parent=lambda i: i - 1, attack=lambda i: True)
    assert list(q.strengths().values()) == [0.0, 1.0] * 50_000


@pytest.mark.parametrize("semantics", SEMANTICS)
def test_cycles_settle_with_what_leads_into_and_out_of_them(semantics):
    q = QBAF({**CYCLE.base, "out": 0.5}, [*CYCLE.attacks, (ROOT, "out")], CYCLE.supports)
    assert_fixed_point(q, semantics)


def test_mutual_support_tends_to_one():
    assert QBAF({"a": 0.5, "b": 0.5}, supports=MUTUAL).strengths() == pytest.approx({"a": 1, "b": 1})


def test_a_limit_of_one_half_is_exactly_one_half():
    assert QBAF({"a": 0.625}, attacks=[("a", "a")]).strengths("quadratic_energy") == {"a": 0.5}


def test_a_change_may_take_thousands_of_rounds_to_go_round_a_ring():
    ring = [(f"a{i}", f"a{(i + 1) % 3000}") for i in range(3000)]
    q = QBAF({source: float(source == ROOT) for source, _ in ring}, supports=ring)
    assert set(q.strengths().values()) == {1.0}


def test_an_oscillation_is_reported_with_its_arguments():
    with pytest.raises(ConvergenceError, match="'a', 'b' oscillate"):
        QBAF({"a": 1, "b": 1, "c": 0.5}, attacks=MUTUAL).strengths()


def test_a_cycle_too_slow_to_settle_is_reported(monkeypatch):
    monkeypatch.setattr(strengths, "CYCLE_UPDATES", 1000)
    with pytest.raises(ConvergenceError, match="still move"):
        QBAF({"a": 1e-6, "b": 1e-6}, supports=MUTUAL).strengths()
