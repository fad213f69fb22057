import pytest
from langchain_core.messages import AIMessage

from argllm_graph import Verifier
from argllm_graph.answers.claims import find_claims
from tests.scripted import ANSWER_PROMPTS, Scripted, piece_in

REFUSAL = AIMessage("", response_metadata={"finish_reason": "content_filter"})


def reader(**replies):
    """Each keyword is a kind of prompt, and maps pieces to the replies that they get."""

    def override(system, question):
        return replies.get(ANSWER_PROMPTS.get(system), {}).get(piece_in(question))

    return Scripted(override=override)


def find(text, model, question=None, most=50):
    return find_claims(text, question, most, Verifier(model).resources)


def claims(text, question=None, **replies):
    return [claim.text for claim in find(text, reader(**replies), question).claims]


def test_only_the_model_says_what_makes_no_claim():
    text = "Feel free to take 12 tablets! Have a great day."
    labels = {"Feel free to take 12 tablets!": {"Advice": 1.0}, "Have a great day.": {"Wish": 1.0}}
    found = find(text, reader(label=labels))
    assert found.claims == [("Feel free to take 12 tablets!", (0, 29), "")]
    assert [(part.text, part.reason) for part in found.skipped] == [("Have a great day.", "no claim")]


@pytest.mark.parametrize(("second", "checked"), [({"Yes": 0.3, "No": 0.7}, True), ({"No": 1.0}, False)])
def test_a_doubtful_piece_is_checked_unless_a_second_look_clears_it(second, checked):
    replies = {"label": {"Go well.": {"Advice": 0.6, "Wish": 0.4}}, "doubt": {"Go well.": second}}
    assert bool(claims("Go well.", **replies)) == checked


def test_a_sentence_may_make_several_claims_at_one_span():
    restated = {"It is old and has 3 rivers.": "- Rome is old.\n- Rome has 3 rivers."}
    found = find("Rome is big. It is old and has 3 rivers.", reader(restate=restated))
    assert found.claims[1:] == [("Rome is old.", (13, 40), ""), ("Rome has 3 rivers.", (13, 40), "")]


@pytest.mark.parametrize(
    ("restated", "comparison"),
    [
        ("Rome is not in Spain.", "Same"),
        ("Rome is not in Italy since 1870.", "Same"),
        ("Rome is not in Spain since 1871.", "Same"),
        ("Rome and Milan are not in Spain since 1870.", "Same"),
        ("Rome is in Spain since 1870.", "Opposite"),
        (REFUSAL, "Same"),
        (AIMessage("Rome is not in Spain since 1870", response_metadata={"finish_reason": "length"}), "Same"),
    ],
    ids=[
        "figure lost",
        "name changed",
        "figure changed",
        "name added",
        "negation lost",
        "refused",
        "cut off",
    ],
)
def test_a_restatement_that_changes_anything_gives_way_to_the_writers_words(restated, comparison):
    piece = "It is not in Spain since 1870."
    replies = {"restate": {piece: restated}, "compare": {piece: {comparison: 1.0}}}
    assert claims(f"Rome is big. {piece}", **replies)[1] == f"Rome is big. {piece}"


def test_a_yes_before_a_comma_is_a_claim_of_its_own():
    replies = {"label": {"Yes.": {"Answer": 1.0}}, "restate": {"Yes.": "The tart is safe."}}
    assert claims("Yes, it has almonds.", "Is the tart safe?", **replies) == [
        *("The tart is safe.", "Yes, it has almonds.")
    ]
    assert claims("On Sundays, it is free.", "What does it cost?") == ["On Sundays, it is free."]


def test_a_claim_names_the_heading_that_it_is_under():
    text = "## Basic\n- Costs 20\n\n## Pro\n- Costs 5"
    assert claims(text, restate={"Costs 5": "The Pro plan costs 5."}) == [
        *("Basic: Costs 20", "The Pro plan costs 5.")
    ]


def test_a_name_stays_in_view_through_a_run_of_pronouns():
    model = reader()
    find("Rome is old. " + " ".join(f"It has {n} hills." for n in range(9)), model)
    (last,) = [asked for asked in model.questions if asked.endswith('sentence: "It has 8 hills."')]
    assert "Rome is old." in last and "It has 3 hills." not in last


def test_a_piece_that_the_model_will_not_label_is_checked():
    assert claims("Take care!", label={"Take care!": REFUSAL}) == ["Take care!"]


def test_the_model_reads_little_past_the_limit():
    model = reader()
    found = find(" ".join(f"Rome has {n} hills." for n in range(500)), model, most=2)
    assert (len(found.claims), {part.reason for part in found.skipped}) == (2, {"limit"})
    assert len(found.skipped) == 498 and len(model.questions) < 15


def test_a_restatement_adds_neither_the_background_nor_a_courtesy():
    assert claims("It opened.", "Any cafe?", restate={"It opened.": "It opened.\nThere is a cafe."}) == [
        "It opened."
    ]
    replies = {
        "restate": {"Ring at 9, take care.": "Ring at 9.\nTake care!"},
        "doubt": {"Take care!": {"No": 1}},
    }
    assert claims("Ring at 9, take care.", "When?", **replies) == ["Ring at 9."]


def test_a_bare_answer_is_never_checked_without_its_question():
    assert claims("Lisbon", "Which city?", label={"Lisbon": {"Answer": 1.0}}) == ["Which city? Lisbon"]


@pytest.mark.parametrize(("answer", "is_kept"), [({"Yes": 1.0}, False), ({"No": 1.0}, True)])
def test_a_clause_that_a_restatement_leaves_out_is_checked_if_it_could_be_false(answer, is_kept):
    clause = "in response to falling demand abroad."
    piece, restated = f"It cut its prices {clause}", "The mill cut its prices."
    replies = {"restate": {piece: restated}, "doubt": {clause: answer}}
    found = claims(f"The mill is old. {piece}", **replies)[-1]
    assert found == (restated if is_kept else f"The mill is old. {piece}")
