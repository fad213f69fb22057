import json
from dataclasses import dataclass
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy

from argllm_graph import Ledger, Verification, create_verifier, verify
from argllm_graph.errors import InputError
from argllm_graph.tools import VerificationMiddleware
from tests.scripted import Scripted

CLAIM = {"claim": "Bats are blind."}
THREAD = {"configurable": {"thread_id": "1"}}
LOWER = {"op": "set_score", "target": "A1", "score": 0.1}


class Review:
    def __init__(self, **script):
        self.model = Scripted(**script)
        self.graph = create_verifier(self.model, review=True, checkpointer=InMemorySaver())
        self.result = self.graph.invoke(CLAIM, THREAD)

    def answer(self, value):
        self.result = self.graph.invoke(Command(resume=value), THREAD)
        return Verification.load(self.result["verification"])

    @property
    def form(self):
        return self.result["__interrupt__"][0].value if "__interrupt__" in self.result else None


async def test_invoke_ainvoke_and_the_function_agree():
    graph = create_verifier(Scripted(), depth=2)
    expected = verify(CLAIM["claim"], Scripted(), depth=2).to_dict()["arguments"]
    assert graph.invoke(CLAIM)["verification"]["arguments"] == expected
    assert (await graph.ainvoke(CLAIM))["verification"]["arguments"] == expected


async def test_progress_streams_and_model_calls_do_not():
    stream = create_verifier(Scripted(), depth=2).astream(CLAIM, stream_mode=["custom", "messages"])
    stages = [event["stage"] if mode == "custom" else mode async for mode, event in stream]
    assert stages == ["retrieve", "generate", "generate", "score", "semantics"]


def test_a_runs_context_replaces_only_the_options_it_names():
    settings = create_verifier(Scripted(), breadth=2).invoke(CLAIM, context={"semantics": "euler"})[
        "verification"
    ]["settings"]
    assert (settings["semantics"], settings["breadth"]) == ("euler", 2)


def test_a_second_claim_on_a_thread_starts_clean():
    graph = create_verifier(Scripted(), checkpointer=InMemorySaver())
    graph.invoke(CLAIM | {"context": "On Mars.", "evidence": ["Bats see."]}, THREAD)
    v = Verification.load(graph.invoke({"claim": "Cats purr."}, THREAD)["verification"])
    assert (v.context, v.settings.evidence, len(v.arguments)) == (None, False, 3)
    with pytest.raises(InputError, match="empty"):
        graph.invoke({"context": "No claim."}, THREAD)


def test_graph_input_reads_no_files(tmp_path):
    with pytest.raises(InputError):
        create_verifier(Scripted()).invoke(CLAIM | {"evidence": [tmp_path]})


def test_it_is_a_node_of_a_graph_with_another_context_and_pauses_there():
    class Host(TypedDict):
        claim: str
        verification: dict

    @dataclass
    class HostContext:
        depth: str = "abyssal"

    builder = StateGraph(Host, context_schema=HostContext).add_node(
        "verify", create_verifier(Scripted(), review=True)
    )
    host = builder.add_edge(START, "verify").compile(checkpointer=InMemorySaver())
    assert "__interrupt__" in host.invoke(CLAIM, THREAD, context=HostContext())
    assert (
        host.invoke(Command(resume={"edits": [LOWER], "done": True}), THREAD)["verification"]["revision"] == 1
    )


def test_an_edit_calls_no_model_shows_what_moved_and_asks_again():
    review = Review()
    asked = len(review.model.questions)
    assert review.answer(LOWER).verdict == "undecided"
    assert review.form["argllm"]["change"]["verdict_before"] == "false"
    assert (review.answer("approve").revision, review.form, len(review.model.questions)) == (1, None, asked)
    json.dumps(review.graph.get_state(THREAD).values)


def test_every_edit_goes_through_the_interrupt():
    edits = [
        {"op": "add", "relation": "support", "text": "They need sonar."},
        {"op": "expand", "target": "S2"},
        {"op": "reword", "target": "S2.A1", "text": "Sonar is an extra."},
        {"op": "set_relation", "target": "S1", "relation": "attack"},
        LOWER,
        {"op": "remove", "target": "S2.S1"},
    ]
    v = Review(truths={"They need sonar.": 0.7}).answer({"edits": edits, "author": "editor"})
    assert [(e.op, e.actor, e.author) for e in v.edits] == [(e["op"], "person", "editor") for e in edits]
    assert (v["S2"].base_score, v["S2.A1"].text, v["A1"].base_score) == (
        pytest.approx(0.7),
        "Sonar is an extra.",
        0.1,
    )


@pytest.mark.parametrize(
    "shape",
    [
        lambda boxes: {
            "decisions": [{"type": "edit", "edited_action": {"name": "review_verification", "args": boxes}}]
        },
        lambda boxes: [{"type": "edit", "args": {"action": "review_verification", "args": boxes}}],
        json.dumps,
    ],
    ids=["Agent Chat UI", "Agent Inbox", "JSON text"],
)
def test_a_form_sent_back_whole_records_only_what_changed(shape):
    review = Review(truths={"Point 1 for": 0.2345})
    boxes = {name: str(value) for name, value in review.form["action_requests"][0]["args"].items()}
    v = review.answer(shape(boxes | {"A1": "0.1"}))
    assert [(edit.target, edit.score) for edit in v.edits] == [("A1", 0.1)]
    review.answer({"decisions": [{"type": "approve"}]})
    assert review.form is None


def test_no_bad_answer_spoils_the_thread():
    review = Review()
    bad = [
        "{",
        7,
        False,
        [7],
        {"A1": "high"},
        {"A9": 0.2},
        {"A1": 2},
        {"op": "undo"},
        {"decisions": []},
    ]
    bad += [
        {"type": "edit"},
        {"type": ["x"]},
        {"edits": 3},
        [LOWER, {"op": "remove", "target": "C"}],
        {"remove": [1]},
    ]
    for answer in bad:
        assert review.answer(answer).revision == 0
        assert review.form["argllm"]["error"], answer
    assert review.answer(LOWER).revision == 1
    assert review.form["argllm"]["error"] is None


def test_a_model_failure_takes_back_the_edits_beside_it_and_asks_again():
    review = Review(override=lambda system, question: "Pardon?" if "sonar" in question else None)
    v = review.answer(
        {"edits": [LOWER, {"op": "add", "relation": "support", "text": "They need sonar."}], "done": True}
    )
    assert v.revision == 0
    assert "Nothing was changed" in review.form["argllm"]["error"]


def test_arguments_stream_as_they_are_written_and_then_with_their_scores():
    events = list(create_verifier(Scripted()).stream(CLAIM, stream_mode="custom"))
    written, scored = (event["arguments"][1:] for event in events[-2:])
    assert [argument["id"] for argument in written] == ["S1", "A1"]
    assert ["base_score" in argument for argument in written + scored] == [False, False, True, True]


@pytest.mark.parametrize(
    "call",
    [
        lambda: create_verifier(Scripted()).invoke(CLAIM, context={"dept": 3}),
        lambda: create_verifier(Scripted(), dept=3),
        lambda: verify("Bats are blind.", Scripted(), dept=None),
        lambda: VerificationMiddleware(Scripted(), dept=3),
    ],
)
def test_an_unknown_setting_is_an_error(call):
    with pytest.raises(InputError, match='"dept"'):
        call()


@pytest.mark.parametrize(
    ("review", "pauses"),
    [("undecided", [False, True]), (lambda v: v.verdict == "false", [True, False]), (False, [False, False])],
)
def test_it_pauses_only_where_review_is_wanted(review, pauses):
    model = Scripted(truths={"Point 1 for (Cats": 0.8})
    graph = create_verifier(model, review=review, checkpointer=InMemorySaver())
    claims = [CLAIM, {"claim": "Cats purr."}]
    assert ["__interrupt__" in graph.invoke(claim, THREAD) for claim in claims] == pauses


def test_a_review_that_is_no_known_kind_is_refused():
    with pytest.raises(InputError, match="undecided"):
        create_verifier(Scripted(), review="sometimes")


@pytest.mark.parametrize(
    ("answer", "signed"),
    [
        ("approve", ("approved", None, None, 0)),
        ({"decisions": [{"type": "reject", "message": "No source."}]}, ("rejected", None, "No source.", 0)),
        ({"edits": [LOWER], "done": True, "author": "editor"}, ("approved", "editor", None, 1)),
        ({"decision": "reject", "author": "editor", "reason": "Vague."}, ("rejected", "editor", "Vague.", 0)),
    ],
)
def test_a_decision_is_recorded_and_stored(answer, signed):
    ledger = Ledger()
    graph = create_verifier(Scripted(), review=True, ledger=ledger, checkpointer=InMemorySaver())
    graph.invoke(CLAIM, THREAD)
    v = Verification.load(graph.invoke(Command(resume=answer), THREAD)["verification"])
    assert [(s.decision, s.author, s.reason, s.revision) for s in v.sign_offs] == [signed]
    assert ledger.get(v.id) == v


def test_edits_that_need_a_model_are_undone_with_those_sent_beside_them():
    review = Review()
    first = review.answer([LOWER, {"op": "expand", "target": "S1"}, {"op": "remove", "target": "A1"}]).at(0)
    assert review.answer({"op": "undo"}).arguments == first.arguments


def test_a_retry_policy_asks_a_failed_node_again():
    failures = iter(["Pardon?"] * 3)
    model = Scripted(
        override=lambda system, question: next(failures, None) if "\nText: " in question else None
    )
    policy = RetryPolicy(initial_interval=0, jitter=False, max_attempts=4)
    assert create_verifier(model, retry_policy=policy).invoke(CLAIM)["verification"]["verdict"] == "false"


def test_the_review_takes_words_and_a_proposal_counts_only_after_a_yes():
    review = Review()
    assert review.answer("why?").revision == 0
    assert "A1 lowers the claim" in review.form["action_requests"][0]["description"]
    assert review.answer("yes").sign_offs == []
    assert review.answer({"say": "lower S1 to 0.1", "author": "editor"}).edits[0].author == "editor"
    assert review.answer("what if A1 were false?").revision == 1
    assert review.form["argllm"]["proposal"]["verdict_after"] == "undecided"
    v = review.answer({"decisions": [{"type": "approve"}]})
    assert (v["A1"].base_score, v.sign_offs, review.form["argllm"]["proposal"]) == (0, [], None)
    assert (review.answer("reject: too thin").sign_offs[0].reason, review.form) == ("too thin", None)


def test_an_argument_added_on_the_form_counts_at_the_score_shown_beside_it():
    review = Review(truths={"They need sonar.": 0.1})
    boxes = review.form["action_requests"][0]["args"] | {"add_support": "They need sonar."}
    assert review.answer(boxes)["S2"].base_score == boxes["add_score"]


def test_a_document_sent_in_mid_review_is_argued_from_after_a_yes():
    review = Review(sides={"working eyes": "Against"})
    assert review.answer({"evidence": [{"text": "Bats have working eyes.", "source": "guide"}]}).revision == 0
    assert review.answer("yes")["A2"].source.name == "guide"
