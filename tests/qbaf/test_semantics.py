import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argllm_graph.qbaf import SEMANTICS
from tests.qbaf.frameworks import any_semantics, scores, seeded

sides = st.lists(scores, max_size=6)


@pytest.mark.parametrize(
    ("semantics", "expected"),
    [
        ("dfquad", 0.8 - 0.8 * 0.5),
        ("quadratic_energy", 0.8 - 0.8 * 0.36),
        ("euler", 1 - 0.36 / (1 + 0.8 * math.exp(-0.75))),
    ],
)
def test_each_semantics_gives_what_its_formula_does(semantics, expected):
    assert SEMANTICS[semantics](0.8, [0.5, 0.5], [0.25]) == pytest.approx(expected, abs=1e-15)


@seeded
@given(any_semantics, scores, sides, st.data())
def test_equal_sides_in_any_order_leave_exactly_the_base_score(semantics, base, side, data):
    assert SEMANTICS[semantics](base, side, data.draw(st.permutations(side))) == base


@pytest.mark.parametrize("semantics", SEMANTICS)
def test_a_leaf_has_exactly_its_base_score(semantics):
    assert all(SEMANTICS[semantics](n / 100, [], []) == n / 100 for n in range(101))


def test_a_tie_in_decimals_is_exactly_one_half():
    for a in range(1, 10):
        for b in range(1, 10):
            assert SEMANTICS["dfquad"](0.5, [a / 10, b / 10], [(100 - (10 - a) * (10 - b)) / 100]) == 0.5
    assert SEMANTICS["euler"](0.5, [0.1, 0.7], [0.8]) == 0.5
    assert SEMANTICS["dfquad"](0.8, [0.5], [0.125]) == 0.5
    assert SEMANTICS["dfquad"](0.625, [0.3], [0.1]) == 0.5


def test_a_slight_lead_is_not_taken_for_a_tie():
    assert SEMANTICS["dfquad"](0.5, [0.9] * 15, [0.9] * 16) > 0.5


@seeded
@given(any_semantics, scores, sides, sides, st.sampled_from([1, 2000]))
def test_strengths_stay_between_zero_and_one_at_any_width(semantics, base, attacks, supports, copies):
    assert 0 <= SEMANTICS[semantics](base, attacks * copies, supports) <= 1
    assert 0 <= SEMANTICS[semantics](base, attacks, supports * copies) <= 1
