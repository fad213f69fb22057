import pytest
from hypothesis import given
from hypothesis import strategies as st

from argllm_graph.qbaf import QBAF, SEMANTICS
from tests.qbaf.frameworks import CYCLE, ROOT, any_semantics, frameworks, rescored, seeded, tree

quarters = st.sampled_from([0.0, 0.25, 0.5, 0.75, 1.0])


@seeded
@given(frameworks(size=6, scores=quarters, max_targets=3) | st.just(CYCLE), any_semantics)
def test_the_gradient_is_the_slope_on_both_sides_or_none(q, semantics):
    root = q.strengths(semantics)[ROOT]
    for name, found in q.attributions(ROOT, "gradient", semantics).items():
        slopes = [
            (rescored(q, name, q.base[name] + step).strengths(semantics)[ROOT] - root) / step
            for step in (1e-7, -1e-7)
            if 0 <= q.base[name] + step <= 1
        ]
        assert found == (pytest.approx(slopes[0], abs=1e-5) if max(slopes) - min(slopes) < 1e-5 else None)


@pytest.mark.parametrize(("base", "expected"), [(0.8, {"a": None, "s": None}), (0.5, {"a": -0.5, "s": 0.5})])
def test_a_tie_has_no_derivative_unless_the_base_score_is_one_half(base, expected):
    q = QBAF({"c": base, "a": 0.6, "s": 0.6}, [("a", "c")], [("s", "c")])
    assert q.attributions("c", "gradient") == {"c": 1, **expected}


def test_paths_that_cancel_before_a_tie_have_a_derivative():
    q = QBAF({"c": 0.8, "a": 0.6, "s": 0.6, "x": 0.5}, [("a", "c")], [("s", "c"), ("x", "a"), ("x", "s")])
    assert q.attributions("c", "gradient")["x"] == 0


@pytest.mark.parametrize("semantics", SEMANTICS)
def test_overwhelming_support_does_not_overflow(semantics):
    q = tree([0.5] + [1.0] * 2000, lambda i: 0, attack=lambda i: False)
    assert max(q.attributions(ROOT, "gradient", semantics).values()) == pytest.approx(0, abs=1e-6)
