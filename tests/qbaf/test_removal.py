from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argllm_graph.qbaf import QBAF, SEMANTICS, TooLargeError, strengths
from tests.qbaf.frameworks import CYCLE, ROOT, any_semantics, frameworks, seeded, tree, worth


def by_definition(q, name, semantics, intrinsic=False):
    present = worth(q, q.base, semantics, as_leaf=name if intrinsic else None)
    return pytest.approx(present - worth(q, set(q.base) - {name}, semantics), abs=1e-12)


@seeded
@given(frameworks() | frameworks(max_targets=3) | st.just(CYCLE), any_semantics, st.booleans())
def test_removal_is_the_difference_that_deleting_makes(q, semantics, intrinsic):
    found = q.attributions(ROOT, "intrinsic_removal" if intrinsic else "removal", semantics)
    assert found == {name: by_definition(q, name, semantics, intrinsic) for name in q.base if name != ROOT}


def test_an_argument_hidden_by_a_certain_one_gets_exactly_zero():
    q = QBAF({"c": 0.3, "a": 0.7, "sure": 1, "s": 0.6}, [("a", "c")], [("sure", "c"), ("s", "c")])
    assert q.attributions("c")["s"] == 0


@pytest.mark.parametrize("semantics", SEMANTICS)
@pytest.mark.parametrize("shape", ["star", "chain", "chain that never fades"])
def test_work_grows_in_step_with_wide_stars_and_deep_chains(shape, semantics, monkeypatch):
    size, random = 2000, Random(0)
    monkeypatch.setattr(strengths, "MAX_UPDATES", 100 * size)
    if shape == "star":
        q = tree([0.5] + [random.random() / 500 for _ in range(size)], lambda i: 0)
    elif shape == "chain":
        q = tree([random.random() for _ in range(size)], lambda i: i - 1)
    else:
        q = tree([0.9999] * size, lambda i: i - 1, attack=lambda i: True)
    found = q.attributions(ROOT, "removal", semantics)
    for name in ("a1", "a7", "a1999"):
        assert found[name] == by_definition(q, name, semantics)


def test_work_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(strengths, "MAX_UPDATES", 50)
    with pytest.raises(TooLargeError, match="more than 50 strength updates"):
        tree([0.6] * 100, lambda i: (i - 1) // 2).attributions(ROOT, semantics="euler")
