"""The two contestability properties of Freedman et al. (2025), which are stated for trees."""

from hypothesis import assume, given
from hypothesis import strategies as st

from argllm_graph.qbaf import QBAF
from tests.qbaf.frameworks import ROOT, any_semantics, frameworks, inner_scores, rescored, scores, seeded

ROUNDING = 1e-13


def direction(q, name):
    """1 for a pro argument, whose path to the root has an even number of attacks; -1 for a con argument."""
    if name == ROOT:
        return 1
    attacked = dict(q.attacks).get(name)
    return -direction(q, attacked) if attacked else direction(q, dict(q.supports)[name])


def gain(before, after, name, semantics):
    """How far the root moves toward the side of `name`."""
    return direction(after, name) * (after.strengths(semantics)[ROOT] - before.strengths(semantics)[ROOT])


def with_new_argument(q, data, scores):
    edge = [("new", data.draw(st.sampled_from(list(q.base))))]
    attack, support = (edge, []) if data.draw(st.booleans()) else ([], edge)
    return QBAF({**q.base, "new": data.draw(scores)}, q.attacks + attack, q.supports + support)


@seeded
@given(frameworks(size=12), any_semantics, st.data())
def test_raising_a_base_score_never_moves_the_root_against_that_argument(q, semantics, data):
    name = data.draw(st.sampled_from(list(q.base)))
    raised = rescored(q, name, data.draw(st.floats(q.base[name], 1)))
    assert gain(q, raised, name, semantics) >= -ROUNDING


@seeded
@given(frameworks(size=12), any_semantics, st.data())
def test_adding_an_argument_never_moves_the_root_against_it(q, semantics, data):
    assert gain(q, with_new_argument(q, data, scores), "new", semantics) >= -ROUNDING


@seeded
@given(frameworks(size=5, scores=inner_scores), st.data())
def test_under_quadratic_energy_a_higher_inner_score_always_moves_the_root(q, data):
    name = data.draw(st.sampled_from(list(q.base)))
    assume(len(set(q.base.values())) == len(q))  # at a tie the effect is squared, soon below a float's reach
    assert gain(q, rescored(q, name, 0.99), name, "quadratic_energy") > 0


@seeded
@given(frameworks(size=4, scores=inner_scores), st.data())
def test_under_quadratic_energy_a_new_argument_always_moves_the_root(q, data):
    assert gain(q, with_new_argument(q, data, inner_scores), "new", "quadratic_energy") > 0


def test_a_score_of_one_can_hide_a_change():
    q = QBAF({ROOT: 0.5, "sure": 1.0, "s": 0.2}, supports=[("sure", ROOT), ("s", "sure")])
    assert gain(q, rescored(q, "s", 0.9), "s", "quadratic_energy") == 0
