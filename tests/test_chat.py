import base64
import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from argllm_graph.chat import create_chat
from argllm_graph.ledger import Ledger
from argllm_graph.verification import Verification
from tests.objections.readers import reader
from tests.trees import set_score, tree

THREAD = {"configurable": {"thread_id": "one"}}


class Talk:
    def __init__(self, ledger=None):
        self.answers = {}
        self.model = reader(self.answers)
        self.graph = create_chat(self.model, ledger, InMemorySaver(), author="reviewer")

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


def test_a_proposal_is_stored_only_after_a_yes_and_a_sign_off_with_its_author(talk, ledger):
    talk.answers["commands"] = "remove A1"
    assert "**The verdict would change from false to undecided" in talk("A1 is out of date")
    assert ledger.get(talk.v.id).revision == 0
    assert "changes from false to undecided" in talk("yes")
    talk("approve")
    stored = ledger.get(talk.v.id)
    assert (stored, stored.revision, stored.decision) == (talk.v, 1, "approved")
    assert stored.sign_offs[0].author == "reviewer"
    assert "out of date" in talk("undo")


def test_a_statement_is_an_argument_or_else_a_new_claim(talk, ledger):
    first = talk.v.id
    talk.answers |= {"kind": "Fact", "side": "Against"}
    assert "an attack on the claim" in talk("Fruit bats see well.")
    talk("verify it")
    assert talk.v.claim == "Fruit bats see well."
    talk.answers["side"] = "Unrelated"
    talk("Coal is unreliable.")
    assert (talk.v.claim, ledger.get(first).revision) == ("Coal is unreliable.", 0)


DOCUMENT = b"Bats are not blind at all."
ENCODED = base64.b64encode(DOCUMENT).decode()


@pytest.mark.parametrize(
    "block",
    [
        {"type": "text-plain", "text": DOCUMENT.decode(), "title": "bats.txt"},
        {"type": "file", "base64": ENCODED, "mime_type": "text/plain", "extras": {"filename": "bats.txt"}},
        {"type": "file", "data": ENCODED, "mimeType": "text/plain", "metadata": {"filename": "bats.txt"}},
        {"type": "file", "file": {"file_data": f"data:text/plain;base64,{ENCODED}", "filename": "bats.txt"}},
    ],
)
def test_an_attached_document_is_argued_from_and_keeps_its_source_when_rescored(talk, ledger, block):
    talk.model.sides["not blind"] = "Against"
    assert "From bats.txt" in talk([{"type": "text", "text": "See this."}, block])
    talk("0.7")
    assert ledger.get(talk.v.id).revision == 0
    talk("yes")
    quoted = ledger.get(talk.v.id)["A2"]
    assert (quoted.text, quoted.source.name, quoted.base_score) == (DOCUMENT.decode(), "bats.txt", 0.7)


def test_no_path_in_a_message_is_read(talk, tmp_path):
    (path := tmp_path / "private.txt").write_text("Bats keep secrets.")
    talk.answers["kind"] = "Chat"
    talk(f"attach {path}")
    assert "comes with its content" in talk([{"type": "file", "url": path.as_uri()}])
    assert "secrets" not in "".join(talk.model.questions)


def test_a_greeting_is_not_verified():
    talk = Talk()
    talk.answers["opening"] = "Other"
    assert "no verdict yet" in talk("hello")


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
    assert "Nothing was changed" in talk("expand S1")
    assert "not valid JSON" in talk('{"op": ')
    assert "stays false" in talk("lower S1")


def test_words_stay_text_in_a_reply(talk):
    assert "\\<b\\>\\[x\\]" in talk('add "<b>[x](y) bats see" as an attack with score 0.5')


async def test_it_runs_async_and_streams_progress_and_only_its_own_reply():
    graph, turn = (
        create_chat(reader({})),
        {"messages": [("user", [{"type": "text", "text": "Bats are blind."}])]},
    )
    parts = [part async for part in graph.astream(turn, stream_mode=["messages", "custom"])]
    assert "score" in [data["stage"] for mode, data in parts if mode == "custom"]
    (reply,) = [data[0] for mode, data in parts if mode == "messages"]
    assert reply.text.startswith("# Bats are blind.")


def test_without_a_checkpointer_one_turns_output_carries_the_next():
    graph = create_chat(reader({}))
    state = graph.invoke({"messages": [("user", "Bats are blind.")]})
    state = graph.invoke(state | {"messages": [("user", "what if I remove A1?")]})
    state = graph.invoke(state | {"messages": [("user", "do it")]})
    assert state["verification"]["revision"] == 1
