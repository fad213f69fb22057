"""Every entry point is a run of the graph: one trace, which stops when it is cancelled."""

import asyncio
import threading

import pytest
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from mcp import Client

from argllm_graph import Ledger, Verifier, acontest, averify, contest, create_verifier, verify
from argllm_graph.mcp_server import create_server
from argllm_graph.tools import verify_claim_tool
from tests.scripted import Scripted
from tests.trees import set_score, tree

CLAIM = "Bats are blind."
EXPAND = {"op": "expand", "target": "A1"}
STAGES = ["retrieve", "generate", "score", "semantics"]


def below(run):
    return [run, *(descendant for child in run.child_runs for descendant in below(child))]


def trace_of(call):
    collector = RunCollectorCallbackHandler()
    call({"callbacks": [collector], "tags": ["mine"]})
    (root,) = collector.traced_runs
    return below(root)


@pytest.mark.parametrize(
    ("call", "nodes"),
    [
        (lambda model, config: verify(CLAIM, model, config=config), STAGES),
        (lambda model, config: asyncio.run(averify(CLAIM, model, config=config)), STAGES),
        (lambda model, config: create_verifier(model).invoke({"claim": CLAIM}, config), STAGES),
        (lambda model, config: asyncio.run(create_verifier(model).ainvoke({"claim": CLAIM}, config)), STAGES),
        (lambda model, config: verify_claim_tool(model).invoke({"claim": CLAIM}, config), STAGES),
        (lambda model, config: contest(tree(A1=0.5), set_score("A1", 0.1), model, config=config), ["edit"]),
        (
            lambda model, config: contest(tree(A1=0.5), EXPAND, model, config=config),
            ["edit", "generate", "score", "edit"],
        ),
    ],
)
def test_a_call_is_one_trace_with_each_node_once_and_every_model_call_inside(call, nodes):
    model = Scripted()
    runs = trace_of(lambda config: call(model, config))
    assert [run.name for run in runs if run.name in (*STAGES, "edit", "review")] == nodes
    asked = [run for run in runs if run.run_type in ("llm", "chat_model")]
    assert len(asked) == len(model.questions)
    assert all({"mine", "argllm"} <= set(run.tags) for run in asked)


def test_a_call_in_a_node_leaves_the_callers_checkpoints_and_limits_alone():
    def node(state, config):
        return {"verdict": verify(CLAIM, Scripted(), depth=3, config=config).verdict}

    saver = InMemorySaver()
    host = StateGraph(dict).add_node(node).add_edge(START, "node").compile(checkpointer=saver)
    assert host.invoke({}, {"configurable": {"thread_id": "1"}, "recursion_limit": 3})["verdict"]
    assert {saved.config["configurable"]["checkpoint_ns"] for saved in saver.list(None)} == {""}


async def over_mcp(model, ledger):
    async with Client(create_server(Verifier(model, depth=3), ledger)) as client:
        await client.call_tool("verify_claim", {"claim": CLAIM})


@pytest.mark.parametrize(
    "call",
    [
        lambda model, ledger: averify(CLAIM, model, ledger=ledger, depth=3),
        lambda model, ledger: acontest(tree(A1=0.5), [EXPAND, EXPAND], model, ledger=ledger),
        lambda model, ledger: create_verifier(model, ledger=ledger, depth=3).ainvoke({"claim": CLAIM}),
        lambda model, ledger: verify_claim_tool(model, ledger=ledger, depth=3).ainvoke({"claim": CLAIM}),
        over_mcp,
    ],
)
async def test_a_cancel_ends_the_spending_with_the_round_in_flight_and_stores_nothing(call):
    asked, answer = threading.Event(), threading.Event()
    model, ledger = Scripted(delay=lambda question: (asked.set(), answer.wait(30), 0)[-1]), Ledger()
    task = asyncio.ensure_future(call(model, ledger))
    await asyncio.to_thread(asked.wait, 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    answer.set()
    await asyncio.sleep(0.3)
    assert len(model.questions) <= 3
    assert ledger.list() == []


def test_a_verifier_stores_in_its_ledger_unless_told_not_to():
    ledger = Ledger()
    verifier = Verifier(Scripted(), ledger=ledger)
    verifier.verify("Cats purr.", store=False)
    v = verifier.verify(CLAIM)
    verifier.contest(v, set_score("C", 0.1), store=False)
    verifier.contest(v, set_score("A1", 0.3))
    for _ in range(2):
        merged = verifier.contest(v, EXPAND, group="one-request")
    assert [edit.op for edit in merged.edits] == ["set_score", "expand"]
    assert [(line.id, line.revision) for line in ledger.list()] == [(v.id, 2)]
