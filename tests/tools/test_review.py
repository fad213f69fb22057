import operator
import time
from itertools import count
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain_core.messages import AIMessage, ToolMessage, convert_to_messages
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from argllm_graph import ArgLLMError, Ledger, Verification
from argllm_graph.tools import VerificationMiddleware, verify_claim_tool
from tests.scripted import Scripted
from tests.tools.agents import (
    THREAD,
    TRUTHS,
    Obedient,
    agent,
    asking,
    contest,
    obey,
    results,
    run,
    set_score,
    shuffled,
    tool_node,
    verify,
)

anywhere = pytest.mark.parametrize("host", [agent, tool_node])
CHOSEN = dict(zip(TRUTHS, [0.11, 0.22, 0.33], strict=True))


def shown(pause):
    return pause.value["argllm"]["verification"]


async def review_all(graph, asynchronous, by_id):
    """Give each claim its own score, then approve it. Returns the results, and the ids that were shown."""
    state, seen = await run(graph, asking(*map(verify, TRUTHS)), asynchronous), {}
    for turn in range(2 * len(TRUTHS)):
        (pause,) = state["__interrupt__"]
        record = shown(pause)
        assert seen.setdefault(record["claim"], record["id"]) == record["id"]
        answer = "approve" if record["edits"] else set_score("A1", CHOSEN[record["claim"]])
        named = by_id(turn)
        state = await run(graph, Command(resume={pause.id: answer} if named else answer), asynchronous)
    assert "__interrupt__" not in state
    for claim, message in zip(TRUTHS, results(state), strict=True):
        record = message.artifact
        assert (record["claim"], record["id"]) == (claim, seen[claim])
        assert [(edit["actor"], edit["score"]) for edit in record["edits"]] == [("person", CHOSEN[claim])]


@anywhere
@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("seed", range(3))
async def test_parallel_reviews_keep_their_own_claims_and_answers(host, asynchronous, seed):
    model = shuffled(seed)
    graph = host(VerificationMiddleware(model, review=True), InMemorySaver())
    await review_all(graph, asynchronous, by_id=lambda turn: [False, True, turn % 2][seed])
    asked = [question for question in model.questions if any(claim in question for claim in TRUTHS)]
    assert len(asked) == len(set(asked))


async def test_calls_that_arrive_in_another_order_on_resume_swap_nothing():
    arrivals = count()

    def stagger(request, handler):
        turn, place = next(arrivals) // len(TRUTHS), list(TRUTHS).index(request.tool_call["args"]["claim"])
        time.sleep(0.03 * (len(TRUTHS) - 1 - place if turn else place))
        return handler(request)

    middleware = VerificationMiddleware(Scripted(), review=True)
    await review_all(
        tool_node(middleware, InMemorySaver(), wrap_tool_call=stagger), False, lambda turn: False
    )


async def test_reviews_resume_inside_a_subgraph_on_an_async_database(tmp_path):
    inner = tool_node(VerificationMiddleware(shuffled(0), review=True))
    async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "checkpoints.db")) as saver:
        outer = StateGraph(MessagesState).add_node("inner", inner).add_edge(START, "inner")
        await review_all(outer.compile(checkpointer=saver), True, by_id=lambda turn: False)


def test_a_bad_answer_is_asked_again_and_a_new_agent_can_resume():
    saver, idle = InMemorySaver(), Scripted()
    agent(VerificationMiddleware(Scripted(), review=True), saver).invoke(asking(verify()), THREAD)
    graph = agent(VerificationMiddleware(idle, review=True), saver)
    (pause,) = graph.invoke(Command(resume=set_score("A7", 0.3)), THREAD)["__interrupt__"]
    assert "A7" in pause.value["argllm"]["error"]
    state = graph.invoke(Command(resume={"edits": [set_score("A1", 0.3)], "done": True}), THREAD)
    assert "A person lowered A1" in results(state)[0].content
    assert "A person reviewed this" in results(state)[0].content
    assert (state["verifications"][0]["revision"], idle.questions) == (1, [])


@anywhere
def test_without_a_checkpointer_it_fails_before_asking_the_model(host):
    model = Scripted()
    with pytest.raises(ArgLLMError, match="checkpointer"):
        host(VerificationMiddleware(model, review=True)).invoke(asking(verify()), THREAD)
    with pytest.raises(ArgLLMError, match="checkpointer"):
        verify_claim_tool(model, review=True).invoke({"claim": "Bats are blind."}, THREAD)
    assert model.questions == []


@anywhere
@pytest.mark.parametrize("review", [False, True])
def test_a_pause_in_another_tool_swaps_nothing_and_keeps_its_answer(host, review):
    @tool
    def confirm():
        """Ask the user."""
        return interrupt("Sure?")

    middleware = VerificationMiddleware(shuffled(1), review=review)
    middleware.tools.append(confirm)
    graph = host(middleware, InMemorySaver())
    state = graph.invoke(asking({"name": "confirm", "args": {}}, *map(verify, TRUTHS)), THREAD)
    for _ in range(1 + review * len(TRUTHS)):
        pause = state["__interrupt__"][0]
        state = graph.invoke(
            Command(resume={pause.id: "yes" if pause.value == "Sure?" else "approve"}), THREAD
        )
    confirmed, *verified = results(state)
    assert (confirmed.content, [message.artifact["claim"] for message in verified]) == ("yes", list(TRUTHS))


@pytest.mark.parametrize("with_middleware", [True, False])
@pytest.mark.parametrize(
    "shape", [lambda decisions: {"decisions": decisions}, list], ids=["Chat UI", "Inbox"]
)
def test_parallel_reviews_are_one_interrupt_that_takes_a_decision_for_each(with_middleware, shape):
    model, saver = Scripted(truths=TRUTHS), InMemorySaver()
    alone = create_agent(Obedient(), [verify_claim_tool(model, review=True)], checkpointer=saver)
    graph = agent(VerificationMiddleware(model, review=True), saver) if with_middleware else alone
    (pause,) = graph.invoke(asking(*map(verify, TRUTHS)), THREAD)["__interrupt__"]
    actions = pause.value["action_requests"]
    assert all(claim in action["description"] for claim, action in zip(TRUTHS, actions, strict=True))

    lower = {"type": "edit", "edited_action": {"name": actions[1]["name"], "args": {"A1": "0.35"}}}
    decisions = [{"type": "approve"}, lower, {"type": "reject", "message": "No source."}]
    (pause,) = graph.invoke(Command(resume=shape(decisions)), THREAD)["__interrupt__"]
    assert (len(pause.value["action_requests"]), shown(pause)["claim"]) == (1, "Pigs fly")
    state = graph.invoke(Command(resume=shape([{"type": "approve"}])), THREAD)

    assert [message.type for message in state["messages"]] == ["human", "ai", "tool", "tool", "tool", "ai"]
    records = [Verification.load(message.artifact) for message in results(state)]
    assert [(v.revision, v.decision) for v in records] == [(0, "approved"), (1, "approved"), (0, "rejected")]
    assert "rejected it" in results(state)[2].content
    assert len(state.get("verifications", records)) == 3


def test_only_what_needs_review_is_shown_and_a_failed_claim_holds_up_no_other():
    model = Scripted(override=lambda system, question: "Pardon?" if "Owls" in question else None)
    middleware = VerificationMiddleware(model, review=lambda v: "Pigs" in v.claim)
    graph = agent(middleware, InMemorySaver())
    (pause,) = graph.invoke(asking(*map(verify, TRUTHS), verify(claim=None)), THREAD)["__interrupt__"]
    assert (len(pause.value["action_requests"]), shown(pause)["claim"]) == (1, "Pigs fly")
    cats, pigs, owls, malformed = results(graph.invoke(Command(resume="approve"), THREAD))
    assert ("reviewed" in cats.content, "reviewed" in pigs.content) == (False, True)
    assert (owls.status, malformed.status) == ("error", "error")


def test_a_state_that_only_appends_messages_gets_one_result_a_call():
    class Appending(TypedDict):
        messages: Annotated[list, operator.add]

    tools = ToolNode([verify_claim_tool(Scripted(), review=True)])
    builder = StateGraph(Appending).add_sequence([obey, ("tools", tools)]).add_edge(START, "obey")
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.invoke({"messages": convert_to_messages(asking(*map(verify, TRUTHS))["messages"])}, THREAD)
    messages = graph.invoke(Command(resume="approve"), THREAD)["messages"][2:]
    assert [message.status for message in messages] == ["error", "error", "success"]
    assert "call again" in messages[0].content


def test_the_middleware_keeps_verifications_edits_and_sign_offs_in_its_ledger():
    ledger = Ledger()
    graph = agent(VerificationMiddleware(Scripted(), review=True, ledger=ledger), InMemorySaver())
    graph.invoke(asking(verify()), THREAD)
    (waiting,) = ledger.list(waiting=True)
    graph.invoke(Command(resume={"done": True, "author": "editor"}), THREAD)
    assert ledger.get(waiting.id).decision == "approved"
    ledger.contest(waiting.id, set_score("S1", 0.5))
    (record,) = graph.invoke(asking(contest(set_score("A1", 0.3))), THREAD)["verifications"]
    assert [edit["actor"] for edit in record["edits"]] == ["person", "agent"]
    assert Verification.load(record) == ledger.get(waiting.id)


def test_a_call_that_a_person_edited_first_is_verified_as_edited():
    gate = HumanInTheLoopMiddleware({"verify_claim": True})
    graph = agent(VerificationMiddleware(Scripted(), review=True), InMemorySaver(), gate)
    graph.invoke(asking(verify("Cats purr"), verify("Pigs fly")), THREAD)
    edit, approve = {"type": "edit", "edited_action": verify("Owls hoot")}, {"type": "approve"}
    graph.invoke(Command(resume={"decisions": [edit, approve]}), THREAD)
    state = graph.invoke(Command(resume={"decisions": [approve, approve]}), THREAD)
    assert [message.artifact["claim"] for message in results(state)] == ["Owls hoot", "Pigs fly"]


def test_a_call_that_other_middleware_stopped_is_not_verified(monkeypatch):
    @wrap_tool_call
    def gate(request, handler):
        if request.tool_call["args"]["claim"] == "Cats purr":
            return ToolMessage("Not allowed.", tool_call_id=request.tool_call["id"])
        return handler(request)

    monkeypatch.setattr("argllm_graph.tools.review.HANDOVER_SECONDS", 0.1)
    graph = agent(VerificationMiddleware(Scripted(), review=True), InMemorySaver(), gate)
    graph.invoke(asking(verify("Cats purr"), verify("Pigs fly")), THREAD)
    state = graph.invoke(Command(resume="approve"), THREAD)
    assert results(state)[0].content == "Not allowed."
    assert [record["claim"] for record in state["verifications"]] == ["Pigs fly"]


def test_calls_that_are_numbered_afresh_in_every_reply_are_still_one_interrupt(monkeypatch):
    def numbered(state):
        calls = [call | {"id": f"call_{n}"} for n, call in enumerate(obey(state)["messages"][0].tool_calls)]
        return {"messages": [AIMessage("", tool_calls=calls)]}

    monkeypatch.setattr("tests.tools.agents.obey", numbered)
    graph = agent(VerificationMiddleware(Scripted(), review=True), InMemorySaver())
    for _ in range(2):
        (pause,) = graph.invoke(asking(*map(verify, TRUTHS)), THREAD)["__interrupt__"]
        state = graph.invoke(
            Command(resume=[{"type": "approve"} for _ in pause.value["action_requests"]]), THREAD
        )
    assert len(state["verifications"]) == 2 * len(TRUTHS)
