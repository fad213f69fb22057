import json
from typing import get_args

import pytest

from argllm_graph.conversation import OWN_SCORE, respond
from argllm_graph.verification import Verification
from argllm_graph.verification.fields import Origin
from argllm_graph.verifier import Verifier
from tests.objections.readers import reader
from tests.trees import remove, set_score, tree


class Talk:
    """Keeps what a caller would, with the memory passed through JSON."""

    def __init__(self, v):
        self.v, self.memory, self.answers = v, None, {}
        self.model = reader(self.answers)
        self.verifier = Verifier(self.model)

    def __call__(self, words, **answers):
        self.answers.clear()
        self.answers.update(answers)
        self.turn = respond(
            words,
            self.v,
            self.memory,
            model=lambda: self.verifier.resources.model,
            preview=self.verifier.contest,
            author="reviewer",
        )
        self.memory, self.v = json.loads(json.dumps(self.turn.memory)), self.turn.revised or self.v
        return "\n".join(self.turn.lines)


@pytest.fixture
def talk():
    return Talk(tree(S1=0.6, A1=0.9, A2=0.3))


@pytest.mark.parametrize("origin", get_args(Origin))
def test_why_tells_where_an_argument_of_any_origin_came_from(origin):
    record = tree(S1=0.6).to_dict()
    record["arguments"][1]["origin"] = origin
    assert "Its base score is 0.60" in Talk(Verification.load(record))("why S1?")


def scores(v):
    return {argument.id: argument.base_score for argument in v.arguments[1:]}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("why?", "A1 lowers the claim by"),
        ("why is A1 so strong?", "Without it, the claim's strength would be 0.65"),
        ("what would change your mind?", "To make it true:"),
        ("what if A1 were false?", "from false to true"),
        ("what if A9 were false?", "A9"),
        ("history", "no edits yet"),
        ("yes", "Nothing is waiting"),
    ],
)
def test_answers_are_computed_and_change_nothing(talk, question, answer):
    assert answer in talk(question)
    assert (talk.model.questions, talk.v.revision) == ([], 0)


def test_a_command_counts_at_once_and_its_edits_are_undone_together(talk):
    talk("drop A2 and set S1 to 0.1")
    assert [(e.actor, e.author, e.reason) for e in talk.v.edits] == [
        ("person", "reviewer", "drop A2 and set S1 to 0.1")
    ] * 2
    talk("undo")
    assert scores(talk.v) == {"S1": 0.6, "A1": 0.9, "A2": 0.3}


def test_a_models_reading_is_shown_with_its_effect_and_counts_after_a_yes(talk):
    shown = talk("A1 is old hat", commands="remove A1")
    assert f'Remove A1: "{talk.v["A1"].text}"' in shown
    assert "would change from false to true (strength 0.33 → 0.65)" in shown
    assert talk.v.revision == 0
    talk("yes please")
    assert (talk.v.verdict, talk.v.edits[0].reason) == ("true", "A1 is old hat")
    assert "Nothing is waiting" in talk("yes")


@pytest.mark.parametrize("replies", [["no"], ["undo"], ["why?", "ok", "no"], ["approve", "cancel"]])
def test_nothing_but_a_yes_makes_a_proposal_count(talk, replies):
    talk("set A2 to 0.2")
    talk("A1 is old hat", commands="remove A1")
    for reply in [*replies, "yes"]:
        talk(reply)
        assert (talk.v.revision, talk.turn.sign_off) == (1, None)


def test_a_yes_that_only_the_model_hears_is_asked_for_again(talk):
    talk("A1 is old hat", commands="remove A1")
    assert 'Say "yes"' in talk("well, quite", kind="Chat", commands="yes")
    assert talk.v.revision == 0


def test_the_other_one_corrects_a_proposal(talk):
    talk("the first con can go", commands="remove first objection")
    assert "Remove A2" in talk("no, the other one", kind="Chat", commands="remove another")
    assert "the first con can go" in talk.model.questions[-1]
    talk("yes")
    assert list(scores(talk.v)) == ["S1", "A1"]


@pytest.mark.parametrize(
    ("first", "answers", "second", "proposed"),
    [
        ("set S1 to", {"commands": "unfinished"}, "0.4", "Lower S1 from 0.60 to 0.40"),
        ("why A2?", {}, "drop it", "Remove A2"),
        ("S1 is feeble", {"commands": "lower S1"}, "10%", "Lower S1 from 0.60 to 0.10"),
    ],
)
def test_a_second_message_completes_the_first(talk, first, answers, second, proposed):
    talk(first, **answers)
    assert proposed in talk(second)
    assert talk.v.revision == 0


@pytest.mark.parametrize("rescoring", ["0.6", "set A3 to 60%", "make it 0.6"])
def test_an_own_argument_shows_a_score_that_can_be_changed_and_asks_no_model(talk, rescoring):
    assert f"scored {OWN_SCORE:.2f}" in talk("add an objection: fruit bats see")
    assert 'Add A3, an attack on the claim, scored 0.60: "Fruit bats see."' in talk(rescoring)
    talk("yes")
    assert (talk.v.revision, talk.v["A3"].base_score, talk.model.questions) == (1, 0.6, [])


def test_a_proposed_argument_can_be_changed_in_any_words_or_withdrawn(talk):
    talk("they squint", kind="Fact", side="Against")
    assert "Add S2, a support" in talk("that was meant in favour", kind="Chat", commands="flip it")
    talk("drop it")
    assert "Nothing is waiting" in talk("yes")


def test_more_arguments_against_are_written_once_and_stored_as_shown(talk):
    shown = talk("any more against?", commands="expand C against")
    talk.model.questions.clear()
    talk("yes")
    (new,) = talk.v.edits[0].after
    assert (new.relation, talk.model.questions) == ("attack", [])
    assert f'scored {new.base_score:.2f}: "{new.text}"' in shown


@pytest.mark.parametrize("v", [tree(S1=0.6, A1=0.9), tree(0.1, S1=0.1, A1=1.0, A2=1.0), tree(0.0)])
def test_marking_it_asks_for_the_reason_and_proposes_what_is_needed(v):
    talk = Talk(v)
    assert "What is your reason" in talk("ok mark it as true")
    assert "to true" in talk("they bump into things", kind="Fact")
    talk("yes")
    assert talk.v.verdict == "true"
    assert [e.text for e in talk.v.edits if e.op == "add"] == ["They bump into things."]


def test_a_proposal_is_shown_again_if_the_tree_changed_meanwhile(talk):
    talk("A1 is old hat", commands="remove A1")
    talk.v = talk.v.contest(set_score("S1", 0.1))
    assert "would stay" not in talk("yes").partition("\n")[0]
    assert (talk.v.revision, talk.turn.proposal["verdict_after"]) == (1, "undecided")
    talk.v = talk.v.contest(remove("A1"))
    assert "no longer applies" in talk("yes")


def test_where_that_comes_from_is_about_the_argument_just_discussed(talk):
    talk("why A2?")
    assert talk("where does that come from?", kind="Question", topic="it").startswith("A2 attacks")


def test_a_removed_argument_is_said_to_be_removed(talk):
    talk("remove S1")
    assert "S1 was removed" in talk("why S1?")


def test_a_sign_off_is_handed_to_the_caller(talk):
    talk("reject: The survey is old.")
    assert talk.turn.sign_off == {"decision": "rejected", "reason": "The survey is old."}


def test_a_failure_is_told_and_forgets_nothing(talk):
    talk("A1 is old hat", commands="remove A1")
    assert "not valid JSON" in talk('{"op": ')
    talk("yes")
    assert "A1" not in talk.v


def test_an_argument_that_falls_short_serves_as_the_reason_for_marking_it():
    talk = Talk(tree(0.1, A1=1.0))
    assert 'say "mark it true"' in talk("they bump into things", kind="Fact", side="For")
    assert "to true" in talk("mark it true")
    talk("yes")
    assert talk.v.verdict == "true"
    assert [(e.text, e.reason) for e in talk.v.edits if e.op == "add"] == [("They bump into things.", None)]


def test_an_argument_is_no_reason_for_the_opposite_verdict(talk):
    assert "mark it" not in talk("they have eyes", kind="Fact", side="Against")
    assert "What is your reason" in talk("mark it true")


@pytest.mark.parametrize(
    ("question", "meant"),
    [("where does the second argument come from?", "A1"), ("Who wrote the last objection?", "A2")],
)
def test_a_position_in_a_question_is_counted_and_not_left_to_the_model(talk, question, meant):
    assert talk(question, kind="Question", topic="verdict").startswith(f"{meant} attacks the claim")


def test_a_bare_undo_is_not_its_own_reason(talk):
    talk("drop A2")
    talk("undo")
    assert [edit.reason for edit in talk.v.edits] == ["drop A2", None]


def test_that_argument_is_the_only_one_that_there_is():
    talk = Talk(tree(S1=0.6))
    assert talk("where does that argument come from?", kind="Question", topic="it").startswith("S1 supports")
