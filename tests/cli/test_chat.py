import json
import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from argllm_graph.cli import main
from argllm_graph.ledger import Ledger
from tests.objections.readers import override
from tests.scripted import logprobs_of
from tests.stub_server import completion
from tests.trees import set_score, tree

V = tree(0.5, S1=0.62, A1=0.9)


@pytest.fixture
def ledger():
    with Ledger() as opened:
        opened.save(V)
        yield opened


@pytest.fixture
def argllm(server):
    def run(*arguments, input=None, code=0):
        arguments += ("--model", "stub", "--base-url", server.url)
        result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def answers(server):
    """How the server reads a message."""
    given = {"commands": "remove A1"}

    def reply(request):
        said = override(given)(request["messages"][0]["content"], "")
        if isinstance(said, dict):
            return completion(next(iter(said)), logprobs=logprobs_of(said))
        return said and completion(said)

    server.override = reply
    return given


def test_contest_stores_a_command_at_once_and_asks_no_model(argllm, ledger, server):
    words = "drop the second point"
    preview = json.loads(argllm("contest", V.id, words, "--dry-run", "--json").stdout)
    assert preview == {"edits": [{"op": "remove", "target": "A1"}], "question": None, "exact": True}
    assert ledger.get(V.id).revision == 0
    assert "changes from false to true" in argllm("contest", V.id, words).stdout
    argllm("contest", V.id, "add an objection: fruit bats see", "--reason", "Seen.")
    assert [edit.reason for edit in ledger.get(V.id).edits] == [words, "Seen."]
    assert server.requests == []


def test_a_script_stores_a_proposal_only_with_yes(argllm, ledger, answers):
    words = "A1 is old hat"
    assert json.loads(argllm("contest", V.id, words, "--dry-run", "--json").stdout)["exact"] is False
    assert "Remove A1" in argllm("contest", V.id, words, input="yes\n", code=1).stdout
    shown = json.loads(argllm("contest", V.id, words, "--json", code=1).stdout)
    assert shown["proposal"]["verdict_after"] == "true"
    argllm("contest", V.id, "what if A1 were false?", "--yes", code=1)
    assert ledger.get(V.id).revision == 0
    argllm("contest", V.id, words, "--yes")
    assert "A1" not in ledger.get(V.id)


def test_a_script_overrules_a_verdict_with_its_reason(argllm, ledger, answers):
    answers["kind"] = "Fact"
    assert "--reason" in argllm("contest", V.id, "mark it true", "--yes", code=1).stderr
    overrule = "contest", V.id, "mark it true", "--reason", "The eyes of bats do not work."
    assert "--yes" in argllm(*overrule, code=1).stderr
    assert ledger.get(V.id).revision == 0
    argllm(*overrule, "--yes")
    assert ledger.get(V.id).verdict == "true"
    assert ledger.get(V.id)["S2"].text == "The eyes of bats do not work."


@pytest.mark.parametrize(("typed", "status"), [("no", 1), ("", 1), ("0.2\nyes", 0)])
def test_a_terminal_asks_for_a_yes(ledger, server, answers, typed, status):
    answers["commands"] = "lower A1"
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    arguments = ["contest", V.id, "A1 is old hat", "--model", "stub", "--base-url", server.url]
    program = [sys.executable, "-c", "from argllm_graph.cli import run; run()", *arguments]
    ended = subprocess.run(
        program, stdin=terminal, stdout=terminal, stderr=terminal, timeout=120, check=False
    )
    assert b"Lower A1 from 0.90 to 0.65" in os.read(keyboard, 65536)
    os.close(keyboard), os.close(terminal)
    assert (ended.returncode, ledger.get(V.id)["A1"].base_score) == (status, 0.9 if status else 0.2)


def test_a_command_loads_neither_langgraph_nor_a_model(ledger):
    program = f"""
import sys
from argllm_graph.cli import main
main(["contest", "{V.id}", "lower A1"], standalone_mode=False)
assert not {{"langgraph", "langchain_core", "torch"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert ledger.get(V.id).revision == 1


def test_contest_asks_about_unclear_words_and_changes_nothing(argllm, ledger, answers):
    answers["commands"] = "lower it"
    assert "Which argument" in argllm("contest", V.id, "lower", "it", "--yes", code=1).stdout
    asked = json.loads(argllm("contest", V.id, "lower it", "--json", code=1).stdout)
    assert asked["edits"] == []
    assert "Which argument" in asked["question"]
    assert "not both" in argllm("contest", V.id, "drop A1", "--undo", code=2).stderr
    assert ledger.get(V.id).revision == 0


def test_chat_verifies_explains_and_contests(argllm, ledger):
    lines = "verify Cats bark.\nwhy?\n\nremove A1\nquit\nremove S1\n"
    shown = argllm("chat", "--author", "reviewer", input=lines).stdout
    assert shown.startswith("FALSE")
    assert "A person (reviewer) removed A1" in shown
    (row,) = ledger.list(search="Cats")
    assert (row.revision, row.verdict) == (1, "undecided")


def test_a_terminal_attaches_the_file_that_is_typed(argllm, ledger, tmp_path):
    (tmp_path / "my notes.md").write_text("Bats are blind from birth.")
    result = argllm("chat", V.id, input=f"attach {tmp_path}/none.md\nattach {tmp_path}/my notes.md\nyes\n")
    assert "cannot be read: No such file" in result.stderr
    assert ledger.get(V.id)["S2"].source.name == "my notes.md"


def test_chat_resumes_a_stored_verification_with_no_model(argllm, ledger, server):
    printed = argllm("chat", V.id[:4], "--json", input="what if A1 were false?\nA1 to 30%\n").stdout
    supposed, edited = map(json.loads, printed.splitlines())
    assert "would change from false to true" in supposed["reply"]
    assert (supposed["verification"]["revision"], edited["verification"]["verdict"]) == (0, "true")
    assert server.requests == []


@pytest.mark.parametrize(
    ("ending", "decision"),
    [("", None), ("quit\n", None), ("\nremove S1\n", "approved"), ("Reject.\nremove S1\n", "rejected")],
)
def test_a_review_stores_each_edit_and_keeps_standard_output_for_the_result(argllm, ledger, ending, decision):
    lines = f'lower A1 to 0.1\n{{"op": "nope"}}\n{json.dumps(set_score("S1", 0.9))}\n'
    result = argllm("verify", "Cats bark.", "--review", "--json", input=lines + ending)
    record = json.loads(result.stdout)
    assert (record["revision"], record["verdict"]) == (2, "true")
    assert ledger.get(record["id"]).to_dict() == record
    assert result.stderr.startswith("FALSE")
    assert len(ledger.list()) == 2
    assert ledger.get(record["id"]).decision == decision
