import random

import pytest

from argllm_graph.qbaf import SEMANTICS
from tests.trees import random_tree, remove, set_score, tree


def test_influence_is_what_removing_the_argument_would_undo():
    v = tree(0.3, S1=0.4, A1=0.9, A1_A1=0.2)
    influences = v.explain().influences
    assert [(i.id, i.side) for i in influences] == [("A1", "con"), ("S1", "pro"), ("A1.A1", "pro")]
    for influence in influences:
        assert influence.effect == pytest.approx(v.strength - v.contest(remove(influence.id)).strength)


@pytest.mark.parametrize(
    ("v", "descriptions"),
    [
        (tree(0.5, S1=0.62, A1=0.9), ["lower A1 from 0.90 to 0.41"]),
        (tree(0.5, S1=0.9, A1=0.9), ["lower A1 from 0.90 to 0.69", "lower S1 from 0.90 to 0.69"]),
        (tree(0.7, A1=0.9, A1_S1=0.9, A1_S2=0.9), ["remove A1"]),
        (tree(0.7, A1=1, A2=1), ["lower A1 from 1.00 to 0.00 and lower A2 from 1.00 to 0.14"]),
        (tree(0.9), ["add an attack on the claim scored 0.56"]),
        (tree(0.9, S1=0.9), ["add an attack on the claim scored 1.00 and lower S1 from 0.90 to 0.44"]),
        (tree(0.9, settings={"semantics": "euler"}), ["lower the claim's own base score from 0.90 to 0.39"]),
    ],
)
def test_a_flip_is_the_most_natural_change_that_is_enough(v, descriptions):
    assert [flip.description for flip in v.explain().flips] == descriptions


@pytest.mark.parametrize("semantics", SEMANTICS)
def test_every_flip_works_and_no_smaller_single_change_does(semantics):
    rng = random.Random(2)
    for _ in range(40):
        v = random_tree(rng, rng.randint(1, 7), semantics)
        flips = v.explain().flips
        assert {flip.verdict for flip in flips} == {"true", "false"} - {v.verdict}
        for flip in flips:
            assert v.contest(flip.to_dict()["edits"]).verdict == flip.verdict
            for spared in range(len(flip.edits)):
                assert v.contest(flip.edits[:spared] + flip.edits[spared + 1 :]).verdict != flip.verdict
            first = flip.edits[0]
            single = len(flip.edits) == 1 and first.op == "set_score" and first.target != "C"
            reach = max(0, abs(first.score - v[first.target].base_score) - 0.0101) if single else 1
            for a in v.arguments[1:]:
                for score in max(0, a.base_score - reach), min(1, a.base_score + reach):
                    assert v.contest(set_score(a.id, score)).verdict != flip.verdict


def test_a_saturated_wide_tree_still_gets_a_flip():
    v = tree(0.5, **{f"S{n}": 0.9 for n in range(1, 121)}, A1=0.9)
    (flip, *_) = v.contest(set_score("C", 0.8)).explain().flips
    assert (flip.verdict, len(flip.edits) >= 120) == ("false", True)


def test_an_explanation_reads_as_sentences():
    assert str(tree(0.5, S1=0.62, A1=0.9).explain()).splitlines() == [
        "The verdict is false (strength 0.36, below 0.40).",
        "What mattered most: A1 lowers the claim by 0.45 and S1 raises the claim by 0.31.",
        "  A1: Text of A1.",
        "  S1: Text of S1.",
        "To make it true: lower A1 from 0.90 to 0.41.",
    ]


def test_a_step_that_is_needed_several_times_is_said_once():
    (flip,) = tree(0.02, settings={"semantics": "euler"}).explain().flips
    assert len(flip.edits) > 2
    assert flip.description.count("scored 1.00") == 1
    assert f"scored 1.00 ({sum(edit.score == 1 for edit in flip.edits)} times)" in flip.description
