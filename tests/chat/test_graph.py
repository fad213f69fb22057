import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from argllm_graph.chat import create_chat
from argllm_graph.ledger import Ledger
from argllm_graph.verification import Verification
from tests.scripted import Scripted
from tests.trees import set_score, tree

THREAD = {"configurable": {"thread_id": "one"}}


class Talk:
    def __init__(self, ledger=None, **script):
        self.model = Scripted(**script)
        self.graph = create_chat(self.model, ledger, InMemorySaver())

    def __call__(self, words):
        self.state = self.graph.invoke({"messages": [("user", words)]}, THREAD)
        return self.state["messages"][-1].text

    @property
    def v(self):
        return Verification.load(self.state["verification"])


@pytest.fixture
def ledger():
    with Ledger() as opened:
        yield opened


@pytest.fixture
def talk(ledger):
    talk = Talk(ledger)
    assert "**False**" in talk("Bats are blind.")
    talk.model.questions.clear()
    return talk


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("why?", "A1 lowers the claim by 0.40"),
        ("Why", "A1 lowers the claim by 0.40"),
        ("Are you sure?", "strength 0.20, below 0.40"),
        ("Why is the attack so strong?", "Without it, the claim's strength would be 0.60"),
        ("what would change your mind?", "To make it true:"),
        ("What would it take to make it true?", "To make it true:"),
        ("what if A1 were false?", "from false to undecided (strength 0.20 → 0.60)"),
        ("What if A1 was wrong and S1 were true", "from false to true (strength 0.20 → 1.00)"),
        ("If we removed the second point, what would happen?", "remove A1"),
        ("Suppose S1 were 90%.", "(strength 0.20 → 0.55)"),
        ("what if A9 were false?", "There is no A9"),
        ("show", "## Arguments"),
        ("history", "no edits yet"),
        ("thanks!", "stands at false"),
        ("What is the capital of France?", "state it as a claim"),
    ],
)
def test_questions_are_answered_from_the_tree_and_store_nothing(talk, ledger, question, answer):
    assert answer in talk(question)
    assert talk.model.questions == []
    assert [(row.id, row.revision) for row in ledger.list()] == [(talk.v.id, 0)]


def test_an_objection_moves_the_verdict_and_is_stored_with_its_words(talk, ledger):
    assert "changes from false to undecided" in talk("A1 is out of date, drop it")
    (edit,) = ledger.get(talk.v.id).edits
    assert (edit.op, edit.actor, edit.reason) == ("remove", "person", "A1 is out of date, drop it")
    assert "changes from undecided to false" in talk("undo")


@pytest.mark.parametrize(
    ("first", "second", "edit"),
    [
        ("set it to 0.3", "A1", {"op": "set_score", "target": "A1", "score": 0.3}),
        ("change S1", "0.9", {"op": "set_score", "target": "S1", "score": 0.9}),
        ("why is A1 there?", "drop it", {"op": "remove", "target": "A1"}),
        ("what if A1 were false?", "do it", {"op": "set_score", "target": "A1", "score": 0}),
        ("add an objection", "Fruit bats see well", {"relation": "attack", "text": "Fruit bats see well."}),
    ],
)
def test_a_second_message_completes_the_first(talk, first, second, edit):
    talk(first)
    assert talk.v.revision == 0
    talk(second)
    assert talk.v.edits[0].to_dict().items() >= edit.items()


@pytest.mark.parametrize(
    "claim",
    [
        "Lower taxes increase growth.",
        "Coal is unreliable.",
        "We only use 10% of our brains.",
        "Water boils at 100 C.",
    ],
)
def test_a_statement_about_something_else_is_a_new_claim(talk, ledger, claim):
    first = talk.v.id
    talk(claim)
    assert talk.v.claim == claim
    assert ledger.get(first).revision == 0


def test_without_a_ledger_the_thread_keeps_earlier_verifications(tmp_path):
    talk = Talk()
    talk("Bats are blind.")
    talk("lower A1 to 0.3")
    first = talk.v
    talk("Is it true that cats purr?")
    assert talk.v.claim == "Cats purr."
    talk(f"open {first.id[:6]}")
    assert talk.v == first
    assert list(tmp_path.iterdir()) == []
    json.dumps({k: value for k, value in talk.graph.get_state(THREAD).values.items() if k != "messages"})


def test_a_resumed_verification_follows_edits_made_elsewhere(ledger):
    v, talk = ledger.save(tree(S1=0.6, A1=0.9)), Talk(ledger)
    talk(f"resume {v.id[:4]}")
    ledger.contest(v.id, set_score("A1", 0.1))
    assert "The verdict is true" in talk("why?")


def test_a_failure_is_told_and_the_chat_goes_on(talk):
    talk.model.override = lambda system, question: "No idea."
    assert "Nothing was changed" in talk("add an objection: fruit bats see well")
    assert "not valid JSON" in talk('{"op": ')
    assert "stays false" in talk("lower S1")


def test_words_stay_text_in_a_reply(talk):
    assert "\\<b\\>\\[x\\]" in talk('add "<b>[x](y) bats see" as an attack with score 0.5')


async def test_it_runs_async_and_streams_progress_and_only_its_own_reply():
    graph, turn = (
        create_chat(Scripted()),
        {"messages": [("user", [{"type": "text", "text": "Bats are blind."}])]},
    )
    parts = [part async for part in graph.astream(turn, stream_mode=["messages", "custom"])]
    assert "score" in [data["stage"] for mode, data in parts if mode == "custom"]
    (reply,) = [data[0] for mode, data in parts if mode == "messages"]
    assert reply.text.startswith("# Bats are blind.")


def test_without_a_checkpointer_one_turns_output_carries_the_next():
    graph = create_chat(Scripted())
    state = graph.invoke({"messages": [("user", "Bats are blind.")]})
    state = graph.invoke(state | {"messages": [("user", "remove A1")]})
    assert state["verification"]["revision"] == 1
