import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.errors import InputError
from argllm_graph.objections.grammar import parse, parse_supposition
from argllm_graph.verification import Verification
from tests.trees import set_score, tree

V = tree(S1=0.6, S2=0.5, A1=0.8, A2=0.4, A1_S1=0.3).contest(set_score("S2", 0.9))


def brief(edits):
    return edits and "; ".join(" ".join(map(str, edit.to_dict().values())) for edit in edits)


COMMANDS = {
    "set A1 to 0.3": "set_score A1 0.3",
    "a2 -> 15%": "set_score A2 0.15",
    "A1.S1 0,6": "set_score A1.S1 0.6",
    "Give the second support a .75.": "set_score S2 0.75",
    "lower the claim to 0.3": "set_score C 0.3",
    "lower A1 by 0.1": "set_score A1 0.7",
    "lower A1": "set_score A1 0.55",
    "raise A1 a bit": "set_score A1 0.88",
    "make A1 much weaker": "set_score A1 0.3",
    "drop the second point": "remove S2",
    "S1 is irrelevant": "remove S1",
    "remove S1, S2 and A2": "remove S1; remove S2; remove A2",
    "remove A1 and A1.S1": "remove A1",
    "drop S1 and set A1 to 0.95": "remove S1; set_score A1 0.95",
    "set A1 and A2 to 0.2, S1 to 1": "set_score A1 0.2; set_score A2 0.2; set_score S1 1.0",
    "dig deeper into A1": "expand A1",
    "S1 really counts against the claim": "set_relation S1 attack",
    "make A1.S1 an attack": "set_relation A1.S1 attack",
    "undo; lower S2 a bit": "undo; set_score S2 0.4",
    "undo the last two changes": "undo; undo",
    "take that back": "undo",
    'reword A1 as "Bats see; remove S1"': "reword A1 Bats see; remove S1",
    'add an objection to S1 "owls hoot" and expand S2': "add S1 attack Owls hoot.; expand S2",
    'add "Owls hoot" as a support with score 0.5': "add C support Owls hoot. 0.5",
}
WITH_FREE_TEXT = {
    "add an objection: fruit bats see": "add C attack Fruit bats see.",
    "add an objection: Fruit bats see well. Score it 90%.": "add C attack Fruit bats see well. 0.9",
    "a point in favour (70%): they squint": "add C support They squint. 0.7",
    "against S1, sound is not sight": "add S1 attack Sound is not sight.",
    "Reword A2 to: Bats see, mostly.": "reword A2 Bats see, mostly.",
    "add support: they squint\nremove A2": "add C support They squint.; remove A2",
}
TWICE_EDITED = V.contest(set_score("C", 0.4))


@pytest.mark.parametrize(("words", "edits"), (COMMANDS | WITH_FREE_TEXT).items())
def test_a_command_is_read_exactly(words, edits):
    assert brief(parse(words, TWICE_EDITED if "two" in words else V)) == edits


@pytest.mark.parametrize(
    "words",
    [
        "remove all but A1",
        "remove any doubt about A1",
        "delete the last sentence of A1",
        "drop A1's support",
        "drop all arguments but A1",
        "drop two objections",
        "drop the first two objections",
        "drop A2, sorry, A1",
        "drop A2, A1",
        "drop A1 and S1 to 0.3",
        "drop A1 to 0.3",
        "lower A1's attacker to 0.1",
        "A1 is anything but weak",
        "A1 refuted the myth",
        "lower A1 to",
        "lower A1 by 10%",
        "remove A1?",
        "remove the last support",
        "reword A1: make it shorter",
        "add an objection:",
        "objection: that is far too high",
        "add an objection: bats see, and drop the survey one",
        "add an objection: bats see?",
        "decrea\u017fe A1",
        "add an objection: bats see, and remove S1",
        "add an objection: bats see. No, forget it",
        "add an objection: bats see, give it 70%",
        "the 5ft2 figure is in french inches, he was really about 5ft7",
    ],
)
def test_near_misses_are_no_commands(words):
    assert parse(words, V) is None


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("drop A1.2", "A1.2"),
        ("lower A1 to 0.95", "would not lower it"),
        ("S1 = 140%", "from 0 to 1"),
        ("set S1 to -0.7", "from 0 to 1"),
        ("lower S1 and raise S1", "twice"),
        ("remove A1 and raise A1.S1", "A1.S1"),
        ("remove the claim", "cannot be removed"),
        ("A1.S1 counts against the claim", "not about the claim"),
    ],
)
def test_a_command_that_cannot_be_carried_out_is_refused(words, problem):
    with pytest.raises(InputError, match=problem):
        parse(words, V)


EXTRA = st.from_regex(
    r"not|never|don't|no|all|but|except|unless|if|maybe|only|or|sorry|please|any|two|it|under"
    r"|[a-z]{0,6}q[a-z]{0,6}|[äöüéñ中]{1,4}",
    fullmatch=True,
)


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(COMMANDS)), EXTRA, st.data())
def test_any_extra_word_outside_a_quotation_makes_it_no_command(command, extra, data):
    words = command.split()
    outside = [n for n in range(len(words) + 1) if " ".join(words[:n]).count('"') % 2 == 0]
    words.insert(data.draw(st.sampled_from(outside)), extra)
    assert parse(" ".join(words), TWICE_EDITED) is None


def test_a_hand_written_trees_own_ids_are_ids():
    eyes = {"id": "eyes", "parent": "C", "relation": "attack", "text": "Bats see.", "base_score": 0.9}
    v = Verification.load({"claim": "Bats are blind.", "arguments": [eyes]})
    assert brief(parse("set Eyes to 0.2", v)) == "set_score eyes 0.2"
    assert parse("remove eyesight", v) is None


def test_a_supposition_is_no_command():
    words = "What if A1 was wrong and S1 were true?"
    assert parse(words, V) is None
    assert brief(parse_supposition(words, V)) == "set_score A1 0.0; set_score S1 1.0"
