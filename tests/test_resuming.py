import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from argllm_graph import Ledger, Verification, create_verifier, resuming
from argllm_graph.resuming import LateAnswerError
from argllm_graph.threads import Cancellation, Cancelled
from argllm_graph.tools import VerificationMiddleware
from tests.scripted import Scripted
from tests.tools import agents
from tests.trees import add, set_score

CLAIM = {"claim": "Bats are blind."}
THREAD = agents.THREAD


def reviewing(saver):
    return create_verifier(Scripted(), review=True, checkpointer=saver)


def in_an_agent(saver):
    return agents.agent(VerificationMiddleware(Scripted(), review=True), saver)


@pytest.mark.parametrize("trial", range(4))
@pytest.mark.parametrize(
    ("make", "start"), [(reviewing, CLAIM), (in_an_agent, agents.asking(agents.verify()))]
)
def test_of_two_racing_answers_both_are_kept_or_the_loser_is_told(tmp_path, make, start, trial):
    together = threading.Barrier(2, timeout=30)

    def answer(graph, target):
        together.wait()
        try:
            graph.invoke(Command(resume=set_score(target, 0.55)), THREAD)
        except LateAnswerError:
            return None
        return target

    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        graphs = [make(stack.enter_context(SqliteSaver.from_conn_string(f"{tmp_path}/c.db"))) for _ in "ab"]
        graphs[0].invoke(start, THREAD)
        graphs[1].get_state(THREAD)
        taken = set(pool.map(answer, graphs, ["A1", "S1"])) - {None}
        (pause,) = graphs[0].get_state(THREAD).interrupts
    assert taken
    assert {edit["target"] for edit in pause.value["argllm"]["verification"]["edits"]} == taken


async def test_an_answer_after_the_approval_or_to_an_old_pause_is_refused():
    graph = reviewing(InMemorySaver())
    (first,) = graph.invoke(CLAIM, THREAD)["__interrupt__"]
    await graph.ainvoke(Command(resume={first.id: set_score("A1", 0.3)}), THREAD)
    with pytest.raises(LateAnswerError, match="came first"):
        graph.invoke(Command(resume={first.id: set_score("S1", 0.3)}), THREAD)
    graph.invoke(Command(resume="approve"), THREAD)
    with pytest.raises(LateAnswerError, match="No review is waiting"):
        await graph.with_config(tags=["copy"]).ainvoke(Command(resume=set_score("S1", 0.3)), THREAD)


def test_an_answer_whose_process_died_does_not_hold_the_review_for_good(monkeypatch):
    class Dying(InMemorySaver):
        dead = False

        def put(self, *checkpoint):
            if self.dead:
                raise OSError
            return super().put(*checkpoint)

    saver = Dying()
    graph = reviewing(saver)
    graph.invoke(CLAIM, THREAD)
    Dying.dead = True
    with pytest.raises(OSError):
        graph.invoke(Command(resume=set_score("A1", 0.3)), THREAD)
    Dying.dead = False
    monkeypatch.setattr(resuming, "ABANDONED_SECONDS", 0)
    assert graph.invoke(Command(resume=set_score("S1", 0.3)), THREAD)["verification"]["revision"] == 1


def test_an_earlier_answer_is_not_given_again_to_a_later_pause_of_a_subgraph():
    host = StateGraph(TypedDict("Host", {"claim": str})).add_node("verify", reviewing(None))
    graph = host.add_edge(START, "verify").compile(checkpointer=InMemorySaver())
    graph.invoke(CLAIM, THREAD)
    (pause,) = graph.invoke(Command(resume=add("attack")), THREAD)["__interrupt__"]
    (pause,) = graph.invoke(Command(resume={pause.id: set_score("A1", 0.3)}), THREAD)["__interrupt__"]
    assert [edit["op"] for edit in pause.value["argllm"]["verification"]["edits"]] == ["add", "set_score"]


def test_a_resume_leaves_one_checkpoint():
    graph = reviewing(InMemorySaver())
    graph.invoke(CLAIM, THREAD)
    before = len(list(graph.get_state_history(THREAD)))
    for score in (0.1, 0.2, 0.3):
        graph.invoke(Command(resume=set_score("A1", score)), THREAD)
    assert len(list(graph.get_state_history(THREAD))) == before + 3


@pytest.mark.parametrize("in_agent", [False, True])
def test_an_answer_that_was_cancelled_makes_way_for_the_next(in_agent):
    model, saver, ledger = Scripted(), InMemorySaver(), Ledger()
    if in_agent:
        graph = agents.agent(VerificationMiddleware(model, review=True, ledger=ledger), saver)
    else:
        graph = create_verifier(model, review=True, ledger=ledger, checkpointer=saver)
    graph.invoke(agents.asking(agents.verify()) if in_agent else CLAIM, THREAD)
    with Cancellation() as scope, pytest.raises(Cancelled):
        model.override = lambda system, question: scope.cancel()
        graph.invoke(Command(resume="That attack seems wrong to me."), THREAD)
    assert "__interrupt__" not in graph.invoke(Command(resume="approve"), THREAD)
    assert ledger.get(ledger.list()[0].id).decision == "approved"


@pytest.mark.parametrize("answer", ["approve", set_score("A1", 0.3), "set A1 to 0.3"])
def test_an_answer_that_an_edit_in_the_ledger_overtook_is_shown_that_edit(answer):
    ledger = Ledger()
    graph = create_verifier(Scripted(), review=True, ledger=ledger, checkpointer=InMemorySaver())
    id = graph.invoke(CLAIM, THREAD)["verification"]["id"]
    ledger.contest(id, {"op": "remove", "target": "A1"}, actor="agent")
    (pause,) = graph.invoke(Command(resume=answer), THREAD)["__interrupt__"]
    assert "meanwhile" in pause.value["argllm"]["error"]
    assert "A1" not in pause.value["action_requests"][0]["args"]
    ended = Verification.load(graph.invoke(Command(resume="approve"), THREAD)["verification"])
    assert (ended.revision, ended.decision) == (1, "approved")


@pytest.mark.parametrize("durability", [None, "sync"])
def test_an_answer_to_an_answered_checkpoint_is_refused_until_that_is_forked(durability):
    graph = reviewing(InMemorySaver())
    graph.invoke(CLAIM, THREAD)
    earlier = graph.get_state(THREAD).config
    graph.invoke(Command(resume={"A1": 0.3}), earlier, durability=durability)
    with pytest.raises(LateAnswerError, match=r"answered already|came first"):
        graph.invoke(Command(resume={"A1": 0.6}), earlier)
    graph.invoke(None, earlier)
    v = Verification.load(graph.invoke(Command(resume={"A1": 0.6}), THREAD)["verification"])
    assert (v.revision, v["A1"].base_score) == (1, 0.6)


def test_a_bad_answer_is_not_shown_the_reply_to_the_one_before():
    graph = reviewing(InMemorySaver())
    graph.invoke(CLAIM, THREAD)
    (asked,) = graph.invoke(Command(resume="why?"), THREAD)["__interrupt__"]
    (refused,) = graph.invoke(Command(resume={"A9": 0.2}), THREAD)["__interrupt__"]
    assert asked.value["argllm"]["reply"]
    assert "A9" in refused.value["argllm"]["error"]
    assert refused.value["argllm"]["reply"] == []
