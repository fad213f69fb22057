import random

import pytest

from argllm_graph.qbaf import SEMANTICS
from argllm_graph.verification import Expand, Written, compare
from tests.trees import UNDO, add, random_tree, remove, set_score, tree


def test_a_change_says_who_did_what_and_what_moved():
    v = tree(0.5, S1=0.6, A1=0.9)
    assert str(compare(v, v.contest(set_score("A1", 0.2), actor="agent"))).splitlines() == [
        "An agent lowered A1 from 0.90 to 0.20.",
        "The verdict changes from false to true (strength 0.35 → 0.70).",
        "Moved: C 0.35 → 0.70 and A1 0.90 → 0.20.",
    ]


@pytest.mark.parametrize(
    ("v", "edits", "why"),
    [
        (tree(S1=1, S2=0.9), set_score("S2", 0.1), "S1 (1.00) already supports the claim"),
        (tree(S1=0.9), {"op": "reword", "target": "S1", "text": "X"}, "Rewording keeps the base score"),
        (tree(S1=0.9), set_score("S1", 0.9), "already was"),
        (tree(S1=0.9), set_score("S1", 0.88), "only a little"),
        (tree(S1=0.9), add(score=0), "A1 is too weak"),
        (tree(S1=0.9, S1_S1=1), set_score("S1", 0.1), "comes mostly from S1.S1"),
        (tree(0.02, A1=0.9), remove("A1"), "little room to fall"),
        (tree(A1=1), add("support", 0.9, parent="A1"), "A1 has little room to rise"),
        (tree(S1=0.9), [set_score("S1", 0.1), UNDO], "cancel out"),
    ],
)
def test_an_edit_that_changes_little_says_why_and_what_would(v, edits, why):
    after = v.contest(edits)
    change = compare(v, after)
    assert why in change.why[0]
    assert after.contest(change.flips[0].edits).verdict != v.verdict


def test_an_expansion_that_added_nothing_says_so():
    v = tree(S1=0.9)
    assert "adding nothing" in str(
        compare(v, v.with_edit(Expand(target="S1"), actor="person", written=Written()))
    )


@pytest.mark.parametrize("semantics", SEMANTICS)
def test_every_small_change_has_a_reason(semantics):
    rng = random.Random(3)
    for _ in range(60):
        v = random_tree(rng, 8, semantics)
        target = rng.choice(v.arguments[1:]).id
        turn = {"op": "set_relation", "target": target, "relation": "attack"}
        edits = [rng.choice([set_score("C", rng.random()), turn, add(parent=target)]), remove(target), UNDO]
        after = v.contest(edits[: rng.randint(1, 3)])
        little = abs(after.strength - v.strength) < 0.05 and after.verdict == v.verdict
        assert bool(compare(v, after).why) == little
