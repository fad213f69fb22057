import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.errors import InputError, ModelUnavailableError
from argllm_graph.models import load_model
from argllm_graph.objections import interpret
from argllm_graph.verification import Add, Remove, Reword, SetScore, Undo, Verification
from benchmarks.objections import is_right, requests
from tests.conftest import SMALL_MODEL
from tests.scripted import Scripted
from tests.trees import argument, remove

V = Verification.load(
    {
        "claim": "Bats are blind.",
        "arguments": [
            argument("S1", 0.6, text="Bats find their way by the echoes of their calls."),
            argument("A1", 0.8, text="A 1985 survey found working eyes in every species."),
        ],
    }
)
SHRUGS = load_model(Scripted(override=lambda system, question: "Who knows."))


def no_model():
    raise AssertionError("These words need no model.")


def answering(answer):
    return lambda: load_model(Scripted(override=lambda system, question: answer(question)))


@pytest.mark.parametrize(
    ("words", "edits"),
    [
        ("the second point is out of date, drop it", [Remove(target="A1")]),
        ("Could you put a1 at 30%?", [SetScore(target="A1", score=0.3)]),
        ("the survey should be three out of ten", [SetScore(target="A1", score=0.3)]),
        ("the survey covered only 30% of bats, so weaken it", [SetScore(target="A1", score=0.55)]),
        ("make the supporting argument much stronger", [SetScore(target="S1", score=0.94)]),
        ("don't remove A1, just halve it", [SetScore(target="A1", score=0.4)]),
        ("I'd like to drop A1", [Remove(target="A1")]),
        ("drop S1 and A1 should be 50%", [Remove(target="S1"), SetScore(target="A1", score=0.5)]),
        ("S1=0.1 A1=.9", [SetScore(target="S1", score=0.1), SetScore(target="A1", score=0.9)]),
        ("Reword A1 as: NASA says bats see.", [Reword(target="A1", text="NASA says bats see.")]),
        (
            "Add an objection to S1: Dr. Li's bats see, and hear too. Score it 70%.",
            [Add(parent="S1", relation="attack", text="Dr. Li's bats see, and hear too.", score=0.7)],
        ),
        ('add "Remove A1. Now." as a support', [Add(relation="support", text="Remove A1. Now.")]),
        ('{"op": "remove", "target": "s1"}', [Remove(target="S1")]),
    ],
)
def test_plain_requests_need_no_model(words, edits):
    reading = interpret(words, V, no_model)
    assert (reading.edits, reading.question) == (edits, None)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "thanks!",
        "lower it",
        "remove A7",
        "set A1 to 7",
        "undo",
        "remove the claim",
        "the claim is false",
        "Should I remove A1?",
        "what if A1 were 0.2",
        "Do not, whatever happens, remove A1",
        "It would be wrong to remove A1",
        "remove A1, sorry, I mean S1",
        "raise A1 and lower A1",
        "drop S1 and set A7 to 0.2",
        "remove one of the arguments",
        "these arguments are weak",
    ],
)
def test_unclear_words_get_a_question_and_no_edit(words):
    reading = interpret(words, V, no_model)
    assert reading.edits == []
    assert "?" in reading.question


def test_rules_alone_make_no_wrong_edit_on_the_tuning_set_and_get_most_of_it_right():
    right = []
    for v, words, readings in requests("tuning"):
        edits = interpret(words, v, lambda: SHRUGS).edits
        matches = any(is_right(edits, reading, v) for reading in readings)
        assert matches or not edits, words
        right += [] if "" in readings else [matches]
    assert sum(right) / len(right) > 0.8


def test_a_step_after_an_undo_starts_from_the_restored_score():
    edited = V.contest(SetScore(target="A1", score=0.1))
    edits = interpret("undo that and lower A1 a little", edited, no_model).edits
    assert edits == [Undo(), SetScore(target="A1", score=0.7)]


def test_restoring_an_argument_undoes_only_its_own_removal():
    assert interpret("bring back A1", V.contest(remove("A1")), no_model).edits == [Undo()]
    assert interpret("bring back A1", V.contest([remove("A1"), remove("S1")]), no_model).edits == []


def test_a_position_is_not_guessed_where_nested_arguments_change_the_count():
    nested = V.contest(Add(parent="S1", relation="attack", text="Sound is not sight.", score=0.5))
    assert interpret("drop the first point", nested, no_model).edits == [Remove(target="S1")]
    assert "S1.A1" in interpret("drop the second point", nested, no_model).question


def test_the_ids_of_a_hand_written_tree_work_too():
    eyes = {"id": "eyes", "parent": "C", "relation": "attack", "text": "They see.", "base_score": 0.8}
    v = Verification.load({"claim": "Bats are blind.", "arguments": [eyes]})
    assert interpret("set Eyes to 0.2", v, no_model).edits == [SetScore(target="eyes", score=0.2)]


@pytest.mark.parametrize(("share", "edits"), [(0.95, [SetScore(target="A1", score=0.55)]), (0.5, [])])
def test_the_model_reads_an_idiom_only_when_it_is_sure(share, edits):
    model = answering(lambda question: {"Negative": share, "Factual": 1 - share})
    assert interpret("A1 is a load of old cobblers", V, model).edits == edits


@pytest.mark.parametrize(
    ("word", "fitting", "edits"),
    [
        ("eyes", ["survey"], [Remove(target="A1")]),
        ("none", ["survey"], [Remove(target="A1")]),
        ("echoes", ["survey"], []),
        ("none", ["survey", "calls"], []),
        ("eyes", [], []),
    ],
)
def test_the_model_finds_an_argument_by_its_topic_unless_its_answers_conflict(word, fitting, edits):
    def answer(question):
        fits = "vision" in question and any(clue in question for clue in fitting)
        return word if "closest" in question else "Yes" if fits else "No"

    assert interpret("drop the vision point", V, answering(answer)).edits == edits


@pytest.mark.parametrize(("yes", "sides"), [(0.9, ["support"]), (0.65, []), (0.1, ["attack"])])
def test_the_model_gives_a_new_argument_its_side_unless_it_is_torn(yes, sides):
    model = answering(lambda question: {"Yes": yes, "No": 1 - yes})
    assert [
        edit.relation for edit in interpret("You forgot that bats hunt at night", V, model).edits
    ] == sides


def test_a_model_that_cannot_be_reached_is_an_error_and_not_a_question():
    def missing():
        raise ModelUnavailableError("No such model.")

    with pytest.raises(ModelUnavailableError):
        interpret("drop the vision point", V, missing)


def test_a_real_small_model_either_makes_the_edit_that_was_ordered_or_asks():
    reading = interpret("drop the vision point", V, lambda: load_model(SMALL_MODEL))
    assert [edit.op for edit in reading.edits] == ["remove"] or "Which argument" in reading.question


def test_words_past_the_limit_are_refused():
    with pytest.raises(InputError, match="2,000 or fewer"):
        interpret("drop A1 " * 300, V, no_model)


PARTS = """
    A1 S1 C a7 the second point attack support claim it and but not don't add remove lower undo reword as
    to by that survey about 0.3 30% 1/0 -2 1,2,3 0 ² one both of too weak if X REF0 REF9
    , . : ; ? " ' - ( ) \x00 \ud800 é 蝙
"""


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS.split()), max_size=12), st.sampled_from([" ", ""]))
def test_any_words_give_edits_or_a_question(parts, space):
    reading = interpret(space.join(parts), V, lambda: SHRUGS)
    assert bool(reading.edits) != bool(reading.question)
