import json

import pytest
from click.testing import CliRunner

from argllm_graph.cli import main
from argllm_graph.ledger import Ledger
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


def test_contest_takes_words_and_asks_no_model_for_plain_ones(argllm, ledger, server):
    words = "the second point is out of date, drop it"
    preview = json.loads(argllm("contest", V.id, words, "--dry-run", "--json").stdout)
    assert preview == {"edits": [{"op": "remove", "target": "A1"}], "question": None}
    assert ledger.get(V.id).revision == 0
    shown = argllm("contest", V.id, words).stdout
    assert "removed A1" in shown
    assert "changes from false to true" in shown
    assert ledger.get(V.id).edits[0].reason == words
    assert server.requests == []


def test_contest_asks_about_unclear_words_and_changes_nothing(argllm, ledger):
    assert "Which argument" in argllm("contest", V.id, "lower", "it").stdout
    asked = json.loads(argllm("contest", V.id, "lower it", "--json").stdout)
    assert asked["edits"] == []
    assert "Which argument" in asked["question"]
    assert "not both" in argllm("contest", V.id, "drop A1", "--undo", code=2).stderr
    assert ledger.get(V.id).revision == 0


def test_contest_lets_the_chosen_model_read_an_idiom(argllm, ledger, server):
    server.override = lambda request: completion("Negative")
    argllm("contest", V.id, "A1 is a load of old cobblers")
    assert ledger.get(V.id)["A1"].base_score < 0.9


def test_chat_verifies_explains_and_contests(argllm, ledger):
    lines = "Cats bark.\nwhy?\n\nremove A1\nquit\nremove S1\n"
    shown = argllm("chat", "--author", "reviewer", input=lines).stdout
    assert shown.startswith("FALSE")
    assert "A person (reviewer) removed A1" in shown
    (row,) = ledger.list(search="Cats")
    assert (row.revision, row.verdict) == (1, "undecided")


def test_chat_resumes_a_stored_verification_with_no_model(argllm, ledger, server):
    printed = argllm("chat", V.id[:4], "--json", input="what if A1 were false?\nA1 to 30%\n").stdout
    supposed, edited = map(json.loads, printed.splitlines())
    assert "would change from false to true" in supposed["reply"]
    assert (supposed["verification"]["revision"], edited["verification"]["verdict"]) == (0, "true")
    assert server.requests == []


@pytest.mark.parametrize("ending", ["", "\nremove S1\n", "Approve.\nremove S1\n"])
def test_a_review_stores_each_edit_and_keeps_standard_output_for_the_result(argllm, ledger, ending):
    lines = f'lower A1 to 0.1\n{{"op": "nope"}}\nDogs are loyal.\n{json.dumps(set_score("S1", 0.9))}\n'
    result = argllm("verify", "Cats bark.", "--review", "--json", input=lines + ending)
    record = json.loads(result.stdout)
    assert (record["revision"], record["verdict"]) == (2, "true")
    assert ledger.get(record["id"]).to_dict() == record
    assert result.stderr.startswith("FALSE")
    assert len(ledger.list()) == 2
