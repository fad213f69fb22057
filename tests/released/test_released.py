"""What each release stored still opens, whole. If a test here fails, mend the code and never the files."""

import json
import shutil
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import pytest
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from argllm_graph import Ledger, Verification, create_verifier, verify
from argllm_graph.batch import verify_file
from argllm_graph.chat import create_chat
from argllm_graph.models.calibration import Calibration
from argllm_graph.tools import VerificationMiddleware
from argllm_graph.verification import standing
from tests.released.make import BOTH_PAUSED, CLAIMS, PAUSED, SIDES, THREAD
from tests.scripted import Scripted
from tests.tools import agents
from tests.trees import UNDO, add, set_score

RELEASES = {record.parent.name: record.parent for record in Path(__file__).parent.glob("*/record.json")}


@pytest.fixture(params=sorted(RELEASES))
def release(request, tmp_path):
    """A copy, since opening a database may write to it."""
    return shutil.copytree(RELEASES[request.param], tmp_path / "release")


@pytest.fixture
def record(release):
    return json.loads((release / "record.json").read_text())


@pytest.fixture
def opened(release):
    with ExitStack() as stack:

        def saver_of(name):
            saver = stack.enter_context(SqliteSaver.from_conn_string(str(release / name)))
            saver.serde = JsonPlusSerializer(allowed_msgpack_modules=None)
            return saver

        yield saver_of


@pytest.fixture
def saver(opened):
    return opened("review.db")


def assert_keeps(now, stored):
    """A later release may add fields, but loses and changes none."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_keeps(now[name], value)
    elif isinstance(stored, list):
        for pair in zip(now, stored, strict=True):
            assert_keeps(*pair)
    else:
        assert now == (pytest.approx(stored, abs=1e-12) if isinstance(stored, float) else stored)


def unsigned(record):
    return {name: value for name, value in record.items() if name != "sign_offs"}


def test_this_release_has_stored_its_files():
    assert version("argllm-graph") in RELEASES, "Run python -m tests.released.make"


def test_the_record_opens_whole(record):
    v = Verification.load(record)
    assert_keeps(v.to_dict(), record)
    ops = {"set_score", "add", "remove", "reword", "set_relation", "expand", "undo"}
    assert {edit.op for edit in v.edits} >= ops
    assert (v["A1"].origin, v["A1"].source.name) == ("evidence", "field guide")
    assert [dropped.reason for dropped in v.dropped] == ["irrelevant"]


def test_the_records_edits_replay_and_can_be_undone(record):
    v = Verification.load(record)
    assert v.at(0).replay(v.edits).with_sign_offs(v.sign_offs) == v
    calls = {edit.group or edit.id for edit in standing(v.edits)}
    assert v.contest([UNDO] * len(calls)).arguments == v.at(0).arguments


def test_the_ledger_opens_whole_and_takes_more_edits(release, record):
    with Ledger(release / "ledger.db") as ledger:
        listed = [(line.claim, line.revision, line.verdict) for line in ledger.list()]
        assert listed == [("Owls hoot.", 0, "true"), (record["claim"], record["revision"], record["verdict"])]
        assert_keeps(ledger.get(record["id"][:6]).to_dict(), record)
        edited = ledger.contest(record["id"], add("support"))
    assert "S3" in edited
    with Ledger(release / "ledger.db") as ledger:
        assert ledger.get(record["id"]) == edited


def test_the_paused_review_opens_whole_and_ends_without_a_model(saver):
    graph = create_verifier("no such model", review=True, checkpointer=saver)
    (pause,) = graph.get_state(THREAD).interrupts
    shown = pause.value["argllm"]["verification"]
    assert (shown["revision"], shown["verdict"]) == (1, "undecided")
    assert_keeps(graph.invoke(Command(resume="approve"), THREAD)["verification"], unsigned(shown))
    assert graph.get_state(THREAD).next == ()


def test_the_paused_review_takes_edits_that_need_a_model(saver):
    graph = create_verifier(Scripted(), review=True, checkpointer=saver)
    answer = {"edits": [{"op": "expand", "target": "A1"}, add("support", None)], "done": True}
    v = Verification.load(graph.invoke(Command(resume=answer), THREAD)["verification"])
    assert [edit.op for edit in v.edits] == ["set_score", "expand", "add"]
    assert [argument.id for argument in v.arguments] == ["C", "S1", "S2", "A1", "A1.S1", "A1.A1"]


def test_a_thread_stopped_at_any_step_after_the_answer_makes_every_edit_and_ends(opened):
    graph = create_verifier(Scripted(), review=True, checkpointer=opened("steps.db"))
    steps = [step for step in graph.get_state_history(THREAD) if step.values.get("approved")]
    assert steps
    for step in steps:
        state = graph.invoke(None, step.config)
        assert [edit["op"] for edit in state["verification"]["edits"]] == ["set_score", "expand", "add"]
        assert "__interrupt__" not in state


def test_a_thread_stopped_at_any_step_is_still_judged_by_its_evidence(opened):
    graph = create_verifier(Scripted(sides=SIDES), review=True, checkpointer=opened("steps.db"))
    steps = list(graph.get_state_history(PAUSED))
    assert ("score",) in [step.next for step in steps]
    for step in steps:
        v = Verification.load(graph.invoke(None, step.config)["verification"])
        assert (v["A1"].source.name, v["A1"].base_score > 0.8) == ("field guide", True)
        assert [(d.reason, d.source.quote) for d in v.dropped] == [("irrelevant", "Cats purr.")]


def test_the_agents_thread_opens_whole_and_takes_more_edits(opened):
    agent = agents.agent(VerificationMiddleware("no such model"), opened("agent.db"))
    (stored,) = agent.get_state(THREAD).values["verifications"]
    (record,) = agent.invoke(agents.asking(agents.contest(set_score("S1", 0.9))), THREAD)["verifications"]
    assert_keeps(Verification.load(record).at(1).to_dict(), stored)
    assert [edit["target"] for edit in record["edits"]] == ["A1", "S1"]


@pytest.mark.parametrize(("thread", "revisions"), [(PAUSED, [1]), (BOTH_PAUSED, [0, 0])])
def test_the_agents_paused_reviews_end_on_what_was_shown(opened, thread, revisions):
    agent = agents.agent(VerificationMiddleware("no such model", review=True), opened("agent.db"))
    pauses = agent.get_state(thread).interrupts
    answers = {p.id: {"decisions": [{"type": "approve"}] * len(p.value["action_requests"])} for p in pauses}
    state = agent.invoke(Command(resume=answers), thread)
    records = [message.artifact for message in agents.results(state)]
    assert [record["revision"] for record in records] == revisions
    shown = [r for p in pauses for r in (p.value["argllm"], *p.value["argllm"].get("others", []))]
    assert_keeps(records, [unsigned(review["verification"]) for review in shown])


def test_the_chat_opens_whole_and_goes_on(opened):
    chat = create_chat("no such model", checkpointer=opened("chat.db"))
    stored = chat.get_state(THREAD).values
    state = chat.invoke({"messages": [("user", "set S1 to 0.4")]}, THREAD)
    assert state["messages"][:-2] == stored["messages"]
    assert_keeps(Verification.load(state["verification"]).at(1).to_dict(), stored["verification"])
    assert state["verification"]["edits"][-1]["score"] == 0.4
    state = chat.invoke({"messages": [("user", f"open {stored['earlier'][0]['id'][:6]}")]}, THREAD)
    assert state["verification"]["claim"] == "Cats purr."


def test_the_chats_open_what_if_can_still_be_accepted(opened):
    chat = create_chat("no such model", checkpointer=opened("chat.db"))
    state = chat.invoke({"messages": [("user", "do it")]}, THREAD)
    assert Verification.load(state["verification"])["S1"].base_score == 0.9


def test_the_half_finished_batch_keeps_its_rows_and_does_the_rest(release, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    output, model = release / "batch.jsonl", Scripted()
    stored = output.read_text().splitlines()
    tally = verify_file(CLAIMS, output, model)
    rows = output.read_text().splitlines()
    assert (tally.resumed, tally.done, rows[:2]) == (2, 4, stored)
    assert [Verification.load(row).claim for row in rows] == CLAIMS
    assert not any(CLAIMS[0] in question for question in model.questions)


def test_the_calibration_opens_whole(release):
    path = release / "calibration.json"
    assert_keeps(Calibration.read(path).to_dict(), json.loads(path.read_text()))


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("*/desk.db")), ids=lambda p: p.parent.name
)
def test_sign_offs_corrections_and_retired_sources_still_hold(stored, tmp_path):
    with Ledger(shutil.copy(stored, tmp_path)) as ledger:
        later, corrected = (ledger.get(line.id) for line in ledger.list())
        assert (corrected.decision, corrected.sign_offs[0].reason) == ("approved", "Seen.")
        assert (later.precedents, later.verdict) == ([corrected.id], "true")
        assert [retired.source for retired in ledger.retired()] == ["leaflet"]
        assert verify(corrected.claim, Scripted(), ledger=ledger).precedents == [corrected.id]
