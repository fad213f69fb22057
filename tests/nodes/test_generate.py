import pytest
from langchain_core.messages import AIMessage

from argllm_graph import verify
from tests.scripted import Scripted

CLAIM = "Bats are blind."


def cut_off(text):
    return AIMessage(text, response_metadata={"finish_reason": "length"})


def supporter_says(*replies):
    """A model whose supporters are these replies, in turn."""
    left = list(replies)
    return Scripted(argue=lambda claim, side, number: left.pop(0) if side == "for" else "Point 1 against it.")


def test_depth_and_breadth_give_a_full_tree_whose_labels_extend_their_parents():
    v = verify(CLAIM, Scripted(), depth=2, breadth=2)
    assert len(v.arguments) == 1 + 4 + 16
    assert (v["A2.S2"].parent, v["A2.S2"].relation) == ("A2", "support")


@pytest.mark.parametrize(
    "reply",
    [
        "None",
        "None. Nothing supports it.",
        "None\n\nNo fact supports it.",
        cut_off("**None**\n\nThe claim is false since"),
        "None \u2014 bats see.",
        AIMessage("", additional_kwargs={"refusal": "No."}),
    ],
)
def test_a_declined_argument_has_no_effect(reply):
    v = verify(CLAIM, supporter_says(reply))
    assert [a.id for a in v.arguments] == ["C", "A1"]
    assert [(d.relation, d.reason) for d in v.dropped] == [("support", "declined")]


@pytest.mark.parametrize(("label", "reason"), [("Declined", "declined"), ("Echo", "repeat")])
def test_a_refusal_or_a_repeat_in_any_words_is_read_by_the_model_and_dropped_with_its_branch(label, reason):
    model = Scripted(sides={"Point 1 for (Bats are blind).": label})
    v = verify(CLAIM, model, depth=2)
    assert [a.id for a in v.arguments] == ["C", "A1", "A1.S1", "A1.A1"]
    assert [(d.parent, d.reason) for d in v.dropped] == [("C", reason)]
    assert any(
        "Said before: Point 1 for (Bats are blind).\nText: Point 1 against" in q for q in model.questions
    )


def test_a_sentence_that_begins_with_none_is_an_argument():
    assert verify(CLAIM, supporter_says("None of them can read."))["S1"].text == "None of them can read."


@pytest.mark.parametrize(
    "reply",
    [
        '"This is true because they use sonar."',
        "Sure! Here is one:\n\n**This is true because** they use sonar.",
        'Here\'s a sentence: "This is true because they use sonar."',
    ],
)
def test_what_a_chat_model_wraps_an_argument_in_is_left_out(reply):
    assert verify(CLAIM, supporter_says(reply))["S1"].text == "They use sonar."


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_reply_longer_than_a_record_holds_counts_as_cut_off(preset):
    argument = verify(CLAIM, supporter_says("They use sonar. " * 4000), preset=preset)["S1"]
    assert argument.truncated if preset == "paper" else argument.text.endswith("sonar.")


def test_repeats_of_the_claim_or_of_another_argument_are_dropped():
    v = verify(
        CLAIM,
        Scripted(argue=lambda claim, side, n: "BATS are blind!" if side == "for" else "They see."),
        breadth=2,
    )
    assert [a.text for a in v.arguments] == [CLAIM, "They see."]
    assert [d.reason for d in v.dropped] == ["repeat"] * 3


def test_cut_off_text_keeps_its_whole_sentences():
    assert (
        verify(CLAIM, supporter_says(cut_off("This is true because they use sonar. And th")))["S1"].text
        == "They use sonar."
    )


def test_without_a_whole_sentence_the_model_is_asked_once_more():
    assert (
        verify(CLAIM, supporter_says(cut_off("They use"), "They use sonar."))["S1"].text == "They use sonar."
    )
    assert (
        verify(CLAIM, supporter_says(cut_off("They use"), cut_off("They use so"))).dropped[0].reason
        == "unfinished"
    )


def test_the_papers_preset_keeps_and_marks_capped_text_and_asks_five_times():
    model = supporter_says(cut_off("They use sonar. And th"))
    v = verify(CLAIM, model, preset="paper")
    assert (v["S1"].text, v["S1"].truncated, v.settings.scoring) == ("They use sonar. And th", True, "stated")
    assert (v.strength, v.verdict, v.usage.calls) == (pytest.approx(0.35), "false", 5)
