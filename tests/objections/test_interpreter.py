import pytest

from argllm_graph.errors import InputError
from argllm_graph.models import load_model
from argllm_graph.objections import interpret
from tests.objections.readers import reader
from tests.objections.test_grammar import V, brief
from tests.trees import tree


def read(words, v=V, **answers):
    return interpret(words, v, lambda: load_model(reader(answers)))


@pytest.mark.parametrize("words", ["lower A1 to 0.3", '{"op": "set_score", "target": "A1", "score": 0.3}'])
def test_a_command_is_exact_and_loads_no_model(words):
    reading = interpret(words, V, None)
    assert (brief(reading.edits), reading.exact, reading.question) == ("set_score A1 0.3", True, None)


@pytest.mark.parametrize(
    ("words", "commands", "edits"),
    [
        ("[citation needed] A1 is weak", "lower A1", "set_score A1 0.55"),
        ("remove all but A1", "remove all arguments except A1", "remove S1; remove S2; remove A2"),
        ("drop A1's support", "remove all supports of A1", "remove A1.S1"),
        ("the final con is a tenth", "set last objection 0.1", "set_score A2 0.1"),
        ("the echo one is on the wrong side", "flip [echo and sound]", "set_relation S2 attack"),
        (
            "S2 misses that barn owls hoot, ok?",
            'attack S2 "barn owls do hoot"',
            "add S2 attack Barn owls hoot.",
        ),
        ("S1 out, and out again", "remove S1; remove S1", "remove S1"),
        ("the last two cons can go", "remove last two objections", "remove A1; remove A2"),
        ("and barn owls hoot", 'add objection "barn owls hoot"', "add C attack Barn owls hoot."),
        ("S1 down, A2 up", "lower S1 somewhat and raise A2", "set_score S1 0.35; set_score A2 0.65"),
        ("A1's children out", "remove A1's children", "remove A1.S1"),
        ("S1 out", '{"answer": "remove S1"}', "remove S1"),
    ],
)
def test_a_models_reading_is_worked_out_against_the_tree_and_is_never_exact(words, commands, edits):
    reading = read(words, commands=commands, match="B")
    assert (brief(reading.edits), reading.exact) == (edits, False)


@pytest.mark.parametrize(
    ("words", "commands", "question"),
    [
        ("one should go", "remove ?", "Which argument"),
        ("one should go", "remove A2", "Which argument"),
        ("the owl one should go", "remove [owl]", "Which argument"),
        ("put that at 0.4", "set it 0.4", "Which argument"),
        ("remove any doubt about A1", "remove all doubts about A1", "What should happen to A1"),
        ("drop an objection", "remove objection", "A1 or A2"),
        ("S1 or else S2 to 0.3", "set S1 or S2 0.3", "What should happen"),
        ("A7 should go", "remove A7", "A7"),
        ("S1 should be", "unfinished", "the rest"),
        ("S1 should be", "set S1", "score of S1"),
        ("attack S1 saying", 'attack S1 "Owls hoot at night"', "What should the argument say"),
        ("lose S1 and keep S1", "remove S1; keep S1", "go or stay"),
        ("S1 twelve out of ten", "set S1 1.2", "from 0 to 1"),
        ("S1 and S2 out", "remove S1; I cannot help with S2", "could not read"),
    ],
)
def test_in_doubt_it_asks_and_proposes_nothing(words, commands, question):
    reading = read(words, commands=commands, match={"A": 0.4, "B": 0.4, "None": 0.2})
    assert (reading.edits, reading.exact) == ([], False)
    assert question in reading.question


@pytest.mark.parametrize("kind", ["Suppose", "Keep", "Chat", "Question"])
def test_only_a_request_gives_edits(kind):
    assert read("S1 could go", kind=kind, commands="remove S1").edits == []


def test_a_stated_fact_is_an_argument_in_the_persons_own_words():
    reading = read("fruit bats see well", kind="Fact", side="Against")
    assert brief(reading.edits) == "add C attack Fruit bats see well."


def test_a_topic_is_sought_among_more_arguments_than_one_question_holds():
    many = tree(**{f"S{n}": 0.5 for n in range(1, 15)})
    assert brief(read("that can go", many, commands="remove [owls]", match="B").edits) == "remove S14"


def test_too_long_a_message_is_refused_before_any_model():
    with pytest.raises(InputError, match="2,000"):
        interpret("a " * 1001, V, None)
