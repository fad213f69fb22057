import pytest
from langgraph.types import Command

from argllm_graph import Ledger, Verification, create_verifier
from tests.postgres import postgres_server, postgres_url  # noqa: F401
from tests.scripted import Scripted

PostgresSaver = pytest.importorskip("langgraph.checkpoint.postgres").PostgresSaver
THREAD = {"configurable": {"thread_id": "bats"}}


def test_a_paused_review_is_resumed_from_new_connections(postgres_url):  # noqa: F811
    def on_a_new_connection(given, model):
        with PostgresSaver.from_conn_string(postgres_url) as saver:
            saver.setup()
            return create_verifier(model, review=True, checkpointer=saver).invoke(given, THREAD)

    paused = on_a_new_connection({"claim": "Bats are blind."}, Scripted())
    first = paused["__interrupt__"][0].value["argllm"]["verification"]
    idle = Scripted()
    edit = {"op": "set_score", "target": "A1", "score": 0}
    assert "__interrupt__" in on_a_new_connection(Command(resume={"edits": [edit], "author": "ana"}), idle)
    ended = on_a_new_connection(Command(resume="approve"), idle)

    v = Verification.load(ended["verification"])
    assert "__interrupt__" not in ended
    assert (v.id, v.revision, v.edits[0].author, idle.questions) == (first["id"], 1, "ana", [])
    assert v.strength > first["strength"]
    with Ledger(postgres_url) as writer, Ledger(postgres_url) as reader:
        assert reader.get(writer.save(v).id) == v
