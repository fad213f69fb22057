import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.conflicts import Reconciliation
from argllm_graph.errors import InputError
from tests.acceptability import brute_force
from tests.conflicts.judges import FIRE

STRENGTHS = {0.1: "false", 0.42: "undecided", 0.58: "undecided", 0.65: "true", 0.9: "true"}


def made(strengths, pairs):
    checked = [{"id": "x", "verdict": STRENGTHS[strength], "strength": strength} for strength in strengths]
    return Reconciliation(statements=["A."] * len(strengths), found=pairs, checked=checked)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*STRENGTHS]), min_size=7, max_size=7),
    st.lists(st.permutations(range(7)).map(lambda order: order[:2]), max_size=9),
)
def test_one_position_from_each_dispute_gives_exactly_the_preferred_extensions(strengths, pairs):
    r = made(strengths, pairs)
    held = [frozenset(r.undisputed)]
    for dispute in r.disputes:
        held = [members | set(position) for members in held for position in dispute.positions]
    attacks = [(a, b) for a, targets in enumerate(r.framework.graph.targets) for b in targets]
    expected = [sorted(set(members) - {7}) for members in brute_force.extensions(8, attacks, "PR")]
    assert sorted(map(sorted, held)) == sorted(expected)
    disputed = [index for dispute in r.disputes for index in dispute.statements]
    assert sorted([*r.undisputed, *r.defeated, *disputed]) == [*range(7)]


@pytest.mark.parametrize(
    ("strengths", "defeated"),
    [([0.9, 0.42], {1: [0]}), ([0.65, 0.58], {}), ([0.9, 0.65], {}), ([0.1, 0.1], {0: [], 1: []})],
)
def test_only_a_clearly_stronger_statement_or_the_evidence_itself_defeats(strengths, defeated):
    assert made(strengths, [(0, 1)]).defeated == defeated


def test_edits_are_appended_and_survive_json():
    before = Reconciliation(statements=FIRE, found=[(0, 1)])
    assert before.undisputed == [2]
    after = before.strike(1, 0, author="Ann").add(1, 2)
    assert (before.conflicts, after.conflicts, after.undisputed) == ([(0, 1)], [(1, 2)], [0])
    assert Reconciliation.load(json.loads(json.dumps(after.to_dict()))).to_dict() == after.to_dict()
    assert "The conflict 0,1 was struck by Ann." in str(after)
    with pytest.raises(InputError, match="not in conflict"):
        after.strike(0, 1)


def test_a_dispute_with_very_many_positions_lists_some_and_says_so():
    r = Reconciliation(statements=["A."] * 200, found=[(n, n + 1) for n in range(199)])
    assert (len(r.disputes[0].positions), r.disputes[0].more_positions) == (20, True)
    assert "or others" in str(r)


def test_an_edit_reaches_a_statement_wherever_it_was_given():
    r = Reconciliation(statements=["A.", "A.", "B."], found=[(0, 2), (1, 2)])
    assert (r.strike(0, 2).conflicts, r.strike(0, 2).add(2, 1).conflicts) == ([], r.conflicts)


def test_a_statement_stays_text_in_every_view():
    statement = {"text": "<script>x</script>\n  [7] Forged.\x1b[2J", "source": "a\nb"}
    r = Reconciliation(statements=[statement, "B."], found=[(0, 1)])
    assert "\n  [7]" not in str(r)
    assert "\x1b" not in str(r)
    picture = ElementTree.fromstring(r.to_svg())
    assert "<script>x</script>" in "".join(picture.itertext())
    assert len(picture.findall("{*}path")) == 1
