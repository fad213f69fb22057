import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from argllm_graph.cli import main
from argllm_graph.ledger import Ledger
from tests.trees import argument, tree

V = tree(0.5, S1=0.62, A1=0.9)
LOOSE = {"id": "A1", "text": "Bats have working eyes.", "base_score": 0.9}


def hand_written(*arguments, **fields):
    return json.dumps({"claim": "Bats are blind.", "arguments": arguments, **fields})


@pytest.fixture(autouse=True)
def ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("ARGLLM_DB", str(tmp_path / "ledger.db"))
    monkeypatch.chdir(tmp_path)
    with Ledger() as opened:
        opened.save(V)
        yield opened


def argllm(*arguments, input=None):
    result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_show_gives_each_format_and_any_revision():
    argllm("contest", V.id[:3], "--remove", "a1")
    assert json.loads(argllm("show", V.id, "--json", "--revision", "0")) == V.to_dict()
    assert json.loads(argllm("show", V.id, "--format", "json"))["revision"] == 1
    assert argllm("show", V.id).startswith("TRUE  strength 0.81")
    assert argllm("show", V.id, "--format", "markdown").startswith("# Bats are blind.")
    assert argllm("show", V.id, "--format", "mermaid").startswith("flowchart BT")


def test_contest_shows_the_verdict_before_and_after_and_stores_who_and_why(ledger):
    shown = argllm("contest", V.id, "--set", "a1=30%", "--reason", "Retracted.", "--author", "reviewer")
    assert "changes from false to true (strength 0.36 → 0.66)" in shown
    (edit,) = ledger.get(V.id).edits
    assert (edit.score, edit.reason, edit.author, edit.actor) == (0.3, "Retracted.", "reviewer", "person")


def test_every_typed_edit_has_an_option(ledger):
    options = ["--add", "attack:S1=0.8", "No: a=b.", "--reword", "A1=x=y", "--relation", "A1=support"]
    options += ["--edit", '{"op": "set_score", "target": "C", "score": 0.2}', "--remove", "S1.A1"]
    record = json.loads(argllm("contest", V.id, *options, "--json"))
    assert [edit["op"] for edit in record["edits"]] == [
        "set_score",
        "add",
        "reword",
        "set_relation",
        "remove",
    ]
    assert (record["edits"][1]["text"], record["edits"][2]["text"]) == ("No: a=b.", "x=y")
    assert record["change"]["verdict_after"] == record["verdict"] == "true"
    argllm("contest", V.id, *["--undo"] * 5)
    assert ledger.get(V.id).arguments == V.arguments


def test_the_model_writes_and_scores_what_an_edit_leaves_open(ledger, server):
    edits = ["--add", "support", "Bats hunt in the dark.", "--expand", "A1"]
    argllm("contest", V.id, *edits, "--model", "openai:stub", "--base-url", server.url)
    v = ledger.get(V.id)
    assert [(edit.op, edit.actor) for edit in v.edits] == [("add", "person"), ("expand", "person")]
    assert (v["S2"].origin, v["A1.S1"].origin, v["A1.A1"].origin) == ("person", "model", "model")
    assert v.usage.calls == len(server.requests)


def test_a_dry_run_stores_nothing(ledger):
    assert json.loads(
        argllm("contest", V.id, "--set", "A1=0.3", "--expand", "s1", "--dry-run", "--json")
    ) == {
        "edits": [{"op": "set_score", "target": "A1", "score": 0.3}, {"op": "expand", "target": "S1"}],
        "question": None,
        "exact": True,
    }
    assert "from false to true" in argllm("contest", V.id, "--set", "A1=0.3", "--dry-run")
    assert "for the model to score" in argllm("contest", V.id, "--add", "attack", "No.", "--dry-run")
    assert ledger.get(V.id) == V


def test_a_record_comes_back_whole_after_export_delete_and_import(ledger):
    argllm("contest", V.id, "--set", "A1=0.3")
    exported = argllm("show", V.id, "--json")
    assert json.loads(argllm("delete", V.id[:4], "--json")) == {"deleted": V.id}
    assert json.loads(argllm("list", "--json")) == []
    for _ in range(2):
        assert argllm("import", "-", "--json", input=exported) == exported


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_import_reads_a_hand_written_tree(tmp_path, encoding):
    written = {"claim": "Café is a word.", "arguments": [argument("S1", 0.8)]}
    (tmp_path / "tree.json").write_text(
        json.dumps(written, ensure_ascii=False, indent=2), encoding, newline="\r\n"
    )
    record = json.loads(argllm("import", "tree.json", "--json"))
    assert (record["claim"], record["verdict"]) == ("Café is a word.", "true")


def test_import_reads_batch_output_and_list_says_when_there_is_more():
    rows = [tree(claim=f"Claim {n}.").to_dict() | {"input_id": n} for n in range(3)] + [
        {"input_id": 3, "error": "X"}
    ]
    assert argllm("import", "-", input="\n".join(map(json.dumps, rows))) == "Imported 3 verifications.\n"
    listed = CliRunner().invoke(main, ["list", "-n", "2"])
    assert [line[-8:] for line in listed.stdout.splitlines()[1:]] == ["Claim 2.", "Claim 1."]
    assert "--all" in listed.stderr


@pytest.mark.parametrize(
    ("arguments", "input", "message"),
    [
        (["show", "unknown"], None, 'No verification "unknown"'),
        (["show", V.id, "--revision", "3"], None, "No revision 3"),
        (["contest", V.id], None, "Say what to change"),
        (["contest", V.id, "--set", "A1"], None, "--set A1=0.3"),
        (["contest", V.id, "--set", "A1=nan"], None, "from 0 to 1"),
        (["contest", V.id, "--set", "A1=0", "--remove", "A7"], None, 'No argument "A7"'),
        (["contest", V.id, "--expand", "A7"], None, 'No argument "A7"'),
        (["contest", V.id, "--add", "No.", "attack"], None, '"support" or "attack"'),
        (["import", "missing.json"], None, "Cannot read missing.json"),
        (["import", "-"], "", "holds no record"),
        (["import", "-"], '{"claim": ', "not valid JSON"),
        (["import", "-"], b'"caf\xe9"', "UTF-8"),
        (["import", "-"], tree().model_dump_json() + "{}", "record 2"),
        (["import", "-"], json.dumps(V.to_dict() | {"claim": "Other."}), "different record"),
        (["import", "-"], hand_written(LOOSE), 'A1 needs a "parent"'),
        (["import", "-"], hand_written(base_score=0.05), "The claim's score goes among"),
        (["import", "-"], hand_written(argument("S1", 0.8, children=[LOOSE])), "S1 holds others"),
        (["import", "-"], hand_written(id="new") + hand_written(id=V.id), "nothing was stored"),
        (["approve", V.id, "--revision", "3"], None, "No revision 3"),
        (["retire", " "], None, "Name the source"),
        (["restore", "notes.md"], None, "is not retired"),
    ],
    ids=range(21),
)
def test_a_mistake_gets_one_line_and_changes_nothing(ledger, arguments, input, message):
    result = CliRunner().invoke(main, arguments, input=input)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert [summary.revision for summary in ledger.list()] == [0]


def test_importing_a_hand_written_tree_again_has_nothing_to_do(ledger):
    trees = hand_written(id="a") + hand_written(id="b")
    assert argllm("import", "-", input=trees) == "Imported 2 verifications.\n"
    edited = ledger.contest("a", {"op": "set_score", "target": "C", "score": 0.9})
    assert argllm("import", "-", input=trees) == "Imported 0 verifications.\n"
    assert ledger.get("a") == edited


def test_a_desk_signs_off_what_waits():
    assert V.id in argllm("list", "--waiting", "--verdict", "false")
    assert "Rejected by Ann" in argllm("reject", V.id[:6], "--author", "Ann", "--reason", "Thin.")
    assert (argllm("list", "--waiting"), "rejected" in argllm("list")) == ("", True)
    assert "out of date" in argllm("contest", V.id, "--set", "A1=0.1")
    assert "out of date" in argllm("list", "--waiting")
    assert json.loads(argllm("approve", V.id, "--json"))["sign_offs"][-1]["revision"] == 1


def test_retiring_a_source_lists_the_verdicts_that_rest_on_it():
    passage = argument("S1", 0.9, origin="evidence", source={"name": "old.md", "quote": "So it is."})
    argllm("import", "-", input=hand_written(passage, id="rests"))
    assert "rests  " in argllm("retire", "docs/old.md", "--author", "Ann")
    assert argllm("retire").startswith('"docs/old.md" was retired by Ann')
    assert "The source of S1 no longer counts" in CliRunner().invoke(main, ["show", "rests"]).stderr
    assert "was restored" in argllm("restore", "old.md")
    assert argllm("retire", "--json") == "[]\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_gets_one_line():
    command = [sys.executable, "-c", "from argllm_graph.cli import run; run()", "show", V.id, "--json"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: Cannot write the output: No space left on device.\n")


def test_commands_that_need_no_model_load_nothing_heavy():
    script = f"""
import sys
from argllm_graph.cli import main
for arguments in ["--help"], ["list"], ["show", "{V.id}"], ["contest", "{V.id}", "--set", "A1=0.8"]:
    main(arguments, standalone_mode=False)
sys.exit(" ".join({{"torch", "langgraph", "langchain_core", "numpy", "networkx"}} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
