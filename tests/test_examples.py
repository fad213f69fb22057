"""Every example runs, against a server on loopback."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from argllm_graph.prompts.precedents import SAME_CLAIM
from tests.scripted import logprobs_of, piece_in
from tests.stub_model import stub_model  # noqa: F401
from tests.stub_server import calling, completion
from tests.tools.agents import contest, set_score, verify

EXAMPLES = Path(__file__).parent.parent / "examples"

pytestmark = pytest.mark.usefixtures("stub_model")


@pytest.fixture
def run(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def in_new_process(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def agent_turns(*turns):
    """The agent's model makes each list of calls in turn. With none, it repeats the last message."""
    turns = iter(turns)

    def reply(request):
        if "tools" not in request:
            return None
        calls = next(turns)
        return calling(*calls) if calls else completion(request["messages"][-1]["content"])

    return reply


def test_every_example_has_a_test():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    assert [path.name for path in EXAMPLES.glob("*.py") if f'{path.name}"' not in tests] == []


def test_the_demo_checks_an_answer_and_its_correction_carries_over(server):
    same = completion("Same", logprobs=logprobs_of({"Same": 1.0}))
    server.override = lambda request: same if request["messages"][0]["content"] == SAME_CLAIM.system else None
    checked, corrected, asked_again = in_new_process("demo.py").split("$ argllm")[1:]
    assert "Classic book costs" in checked
    assert "added A" in corrected
    assert "carried over" in asked_again


def test_the_agent_contests_a_turn_later(server, run):
    server.override = agent_turns([verify()], [], [contest(set_score("A1", 0.3))], [])
    printed = run("agent.py")
    assert "Record: false at 0.20, revision 0" in printed
    assert "Record: undecided at 0.45, revision 1" in printed


def test_conflicting_statements_are_found_and_one_conflict_is_struck(server, run):
    def reply(request):
        system, *_, question = (message["content"] for message in request["messages"])
        if "Contradictory" in system:
            label = "Contradictory" if question.count("alarm") == 2 else "Compatible"
            return completion(label, logprobs=logprobs_of({label: 1.0}))
        return None

    server.override, server.sides = reply, {"valve": "Neither"}
    before, after = run("conflicting_statements.py", "openai:other").split("two alarms")
    assert "Positions: {2} or {3}" in before
    assert "0 conflicts" in after
    assert {request["model"] for request in server.requests} == {"other"}


def test_the_agent_example_says_what_model_it_needs(run, monkeypatch):
    monkeypatch.delenv("ARGLLM_MODEL")
    with pytest.raises(SystemExit, match="can call tools"):
        run("agent.py")


def test_routing_takes_each_of_its_three_ways(server, run):
    server.truths = {"against (Cats": 0.0, "for (Cats": 0.9, "against (Owls": 0.2}
    printed = run("routing.py", "Cats purr.", "Bats are blind.", "Owls hoot.")
    assert [part.split()[0] for part in printed.strip().split("\n\n")] == ["Published:", "Rejected.", "Sent"]


def test_a_review_resumes_in_a_new_process_without_the_model(server, run):
    assert "Paused for review" in run("review.py")
    server.requests.clear()
    assert "Paused for review" in in_new_process("review.py", json.dumps(set_score("C", 0.9)))
    approved = run("review.py", "approve")
    assert "base score 0.90" in approved
    assert approved.endswith("Approved.\n")
    assert server.requests == []


def test_the_guard_passes_a_right_price_and_shows_the_row_against_a_wrong_one(server, run):
    def reading(request):
        question = request["messages"][-1]["content"]
        if question.endswith('40 pages."') and "Restate" in question:
            return completion(piece_in(question).replace("It", "The Classic book"))
        claim, _, text = question.partition("\nText: ")
        if text:
            side = "Against" if "£55" in claim else "For"
            side = side if "Classic" in text else "Neither"
            return completion(side, logprobs=logprobs_of({side: 1.0}))
        return None

    server.override = reading
    right, wrong = run("guard.py").split("[false]")
    assert right.strip().endswith("Have a lovely day!") and right.startswith("[true]")
    assert "Book: Classic; Pages: 40; Price: £29" in wrong
