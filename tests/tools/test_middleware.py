import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver

from argllm_graph import Verification
from argllm_graph.tools import VerificationMiddleware
from argllm_graph.tools.state import merge_records
from tests.scripted import Scripted
from tests.tools.agents import (
    THREAD,
    TRUTHS,
    Obedient,
    agent,
    asking,
    contest,
    explain,
    results,
    run,
    set_score,
    shuffled,
    tool_node,
    verify,
)

anywhere = pytest.mark.parametrize("host", [agent, tool_node])
both_ways = pytest.mark.parametrize("asynchronous", [False, True])


@pytest.fixture
def model():
    return Scripted()


@pytest.fixture
def graph(model):
    """An agent that has verified one claim."""
    graph = agent(VerificationMiddleware(model), InMemorySaver())
    graph.invoke(asking(verify()), THREAD)
    return graph


def ask(graph, call):
    state = graph.invoke(asking(call), THREAD)
    return results(state)[0], state["verifications"]


def test_an_edit_works_after_summarisation_and_asks_no_model(model):
    summariser = SummarizationMiddleware(
        FakeListChatModel(responses=["They spoke of bats."]), trigger=("messages", 4), keep=("messages", 2)
    )
    graph = agent(VerificationMiddleware(model), InMemorySaver(), summariser)
    for calls in [[verify()], [], [], []]:
        state = graph.invoke(asking(*calls), THREAD)
    assert not [message for message in state["messages"] if message.type == "tool"]
    model.questions.clear()
    message, (record,) = ask(graph, contest(set_score("A1", 0.3)))
    assert "An agent lowered A1 from 0.80 to 0.30" in message.content
    assert "changes from false to undecided" in message.content
    assert (record["revision"], record["edits"][0]["actor"], model.questions) == (1, "agent", [])


def test_the_messages_alone_are_enough_without_a_checkpointer(model):
    graph = create_agent(Obedient(), middleware=[VerificationMiddleware(model)], name="editor")
    earlier = graph.invoke(asking(verify()))["messages"]
    state = graph.invoke({"messages": earlier + asking(contest(set_score("A1", "30%")))["messages"]})
    assert "An agent (editor) lowered A1" in results(state)[0].content


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (contest(set_score("A1", 0.3) | {"actor": "person"}), 'takes no "actor"'),
        (contest(set_score("A1", 0.3), set_score("A7", 0.3)), "It has C, S1 and A1"),
        (contest(set_score("A1", 30)), "from 0 to 1"),
        (contest(set_score("A1", 0.3), id="nosuch"), "Bats are blind."),
        (contest(), "at least one edit"),
    ],
)
def test_a_bad_edit_changes_nothing_and_says_why(graph, call, cause):
    message, (record,) = ask(graph, call)
    assert (message.status, record["revision"]) == ("error", 0)
    assert cause in message.content


def test_fields_that_a_model_left_blank_are_ignored(graph):
    edit = {"op": "add", "relation": "Attack", "text": "Bats see.", "target": "", "score": None}
    _, (record,) = ask(graph, contest(edit, id="", dry_run=None))
    assert Verification.load(record)["A2"].origin == "agent"


def test_among_several_verifications_an_edit_must_name_one(graph):
    _, (bats, cats) = ask(graph, verify("Cats purr."))
    message, records = ask(graph, contest(set_score("A1", 0.3)))
    assert records == [bats, cats]
    assert f"{bats['id']} (false): Bats are blind." in message.content
    _, records = ask(graph, contest(set_score("A1", 0.3), id=bats["id"][:6].upper()))
    assert [record["revision"] for record in records] == [1, 0]
    message, _ = ask(graph, explain())
    assert message.artifact == cats
    assert "What mattered most" in message.content
    assert bats["id"] in message.content


def test_a_dry_run_stores_nothing(graph):
    message, (record,) = ask(graph, contest(set_score("A1", 0), dry_run=True))
    assert "still FALSE" in message.content
    assert "changes from false" in message.content
    assert record["revision"] == 0


def test_threads_share_nothing_and_input_cannot_plant_a_record(graph):
    planted = {"verifications": graph.get_state(THREAD).values["verifications"]}
    state = graph.invoke(asking(explain()) | planted, {"configurable": {"thread_id": "2"}})
    assert "Nothing has been verified" in results(state)[0].content


def test_an_agent_cannot_quietly_undo_a_person(graph):
    v = Verification.load(graph.get_state(THREAD).values["verifications"][0])
    graph.update_state(THREAD, {"verifications": [v.contest(set_score("A1", 0), author="Ada").to_dict()]})
    message, _ = ask(graph, contest({"op": "undo"}))
    assert "A person (Ada) lowered A1" in message.content
    assert "An agent undid edit 1" in message.content


def test_running_a_step_again_from_its_checkpoint_inherits_no_edit(graph):
    ask(graph, contest({"op": "add", "relation": "attack", "text": "Bats see.", "score": 0.5}))
    first = graph.get_state(THREAD).values["verifications"][0]["edits"]
    before = next(step for step in graph.get_state_history(THREAD) if step.next == ("tools",))
    again = graph.invoke(None, before.config)["verifications"][0]["edits"]
    assert len(again) == 1
    assert again[0]["id"] != first[0]["id"]


@anywhere
@both_ways
@pytest.mark.parametrize("seed", range(3))
async def test_parallel_calls_swap_no_result_and_lose_no_edit(host, asynchronous, seed):
    graph = host(VerificationMiddleware(shuffled(seed)), InMemorySaver())
    made = results(await run(graph, asking(*map(verify, TRUTHS)), asynchronous))
    assert [message.artifact["claim"] for message in made] == list(TRUTHS)

    id, texts = made[0].artifact["id"], [f"Objection {number}." for number in range(5)]
    calls = [contest({"op": "add", "relation": "attack", "text": text}, id=id) for text in texts]
    calls.append(contest(set_score("S1", 0.4), id=id))
    edited = results(await run(graph, asking(*calls), asynchronous))
    v = Verification.load(results(await run(graph, asking(explain(id=id)), asynchronous))[0].artifact)
    assert (v.revision, v["S1"].base_score) == (6, 0.4)
    for text, message in zip(texts, edited, strict=False):
        (label,) = [argument.id for argument in v.arguments if argument.text == text]
        assert f"added {label}," in message.content


@anywhere
def test_of_two_parallel_edits_that_clash_one_is_refused(host, model):
    graph = host(VerificationMiddleware(model), InMemorySaver())
    graph.invoke(asking(verify()), THREAD)
    state = graph.invoke(asking(*[contest({"op": "remove", "target": "A1"})] * 2), THREAD)
    assert sorted(message.status for message in results(state)) == ["error", "success"]


def test_edits_made_apart_are_merged_and_one_that_clashes_is_kept_and_reported(graph):
    v = Verification.load(graph.get_state(THREAD).values["verifications"][0])
    edits = [{"op": "remove", "target": "A1"}, set_score("A1", 0.1), set_score("S1", 0.9)]
    apart = [v.contest(edit).to_dict() for edit in edits]
    graph.update_state(THREAD, {"verifications": apart})
    message, records = ask(graph, explain())
    assert [edit["op"] for edit in records[0]["edits"]] == ["remove", "set_score"]
    assert "Not applied, because another edit came first: set A1 to 0.10." in message.content
    assert merge_records(records, apart) == records


@both_ways
async def test_inner_model_calls_stay_out_of_the_message_stream(graph, asynchronous):
    calls = asking(verify("Cats purr."), contest({"op": "expand", "target": "A1"}))
    options = {"stream_mode": "messages", "subgraphs": True, "version": "v2"}
    if asynchronous:
        parts = [part async for part in graph.astream(calls, THREAD, **options)]
    else:
        parts = list(graph.stream(calls, THREAD, **options))
    messages = [part["data"][0] for part in parts]
    assert [message.status for message in messages if message.type == "tool"] == ["success"] * 2
    assert [message.text for message in messages if message.type != "tool"] == ["", "Done."]


def test_acceptability_is_there_unless_turned_off(graph, model):
    call = {"name": "check_acceptability", "args": {"arguments": ["a", "b"], "attacks": [["a", "b"]]}}
    assert "b: rejected (proved)" in ask(graph, call)[0].content
    assert len(VerificationMiddleware(model, acceptability=False, reconcile=False).tools) == 3
