import json

import pytest
from click.testing import CliRunner

from argllm_graph import Ledger
from argllm_graph.cli import main
from tests.conflicts.judges import FIRE, REPORT, judge


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    model = judge()
    monkeypatch.setattr("argllm_graph.cli.options.ModelChoice.load", load_with(model))
    return model


def load_with(model):
    return lambda choice: {"model": model} | ({"evidence": e} if (e := choice.given["evidence"]) else {})


def run(*args, **options):
    return CliRunner().invoke(main, ["reconcile", *args], **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.txt", "\ufeff" + "\r\n\r\n".join(FIRE)),
        ("s.json", json.dumps(FIRE)),
        ("s.json", json.dumps({"statements": FIRE})),
        ("s.jsonl", "\n".join(json.dumps({"text": text, "date": 2024}) for text in FIRE)),
        ("s.csv", "Source,Text\n" + "\n".join(f'"Ann, a guard",{text}' for text in FIRE)),
        ("s.csv", "Witnesses\nID;Statement;Who;\n" + "\n \n".join(f"{len(t)};{t};Ann;" for t in FIRE)),
        ("s.md", "# Witnesses\n" + "\n".join(f"{n}. {text}" for n, text in enumerate(FIRE, start=1))),
        ("-", "text,source\n" + "\n".join(f"{text},Ann" for text in FIRE)),
        ("-", "```json\n# all three\n" + "\n".join(json.dumps({"text": text}) for text in FIRE) + "\n```"),
    ],
)
def test_every_format_gives_the_same_statements(name, text, tmp_path):
    (tmp_path / name).write_text(text, "utf-8")
    result = json.loads(run(name, "--json", input=text).stdout)
    assert ([s["text"] for s in result["statements"]], result["conflicts"]) == (FIRE, [[0, 1]])


@pytest.mark.parametrize(
    "lines", [["Text, audio and video are free.", "# of staff is 40."], ["# is a sign.", '{"a": 1} is JSON.']]
)
def test_a_line_of_prose_is_never_taken_for_a_header_or_for_data(lines):
    result = json.loads(run("-", "--json", input="\n".join(lines)).stdout)
    assert [s["text"] for s in result["statements"]] == lines


def test_a_comma_does_not_cut_a_statement_short(tmp_path):
    (tmp_path / "s.csv").write_text("text\nIt rained.\nIt cost 1,200 euros.\n")
    assert "It cost 1,200 euros." in run("s.csv").stdout
    (tmp_path / "s.csv").write_text("text,source\nIt rained.,Ann\nIt cost 1,200 euros.,Bo\n")
    assert "Line 3 has 3 cells" in run("s.csv").stderr


def test_a_legacy_encoding_is_read_once_it_is_named(tmp_path):
    (tmp_path / "s.txt").write_text("The café burned.\nIt rained.", "cp1252")
    assert "--encoding cp1252" in run("s.txt").stderr
    assert "The café burned." in run("s.txt", "--encoding", "cp1252").stdout


def test_saving_never_replaces_the_statements(tmp_path):
    (tmp_path / "s.txt").write_text("\n".join(FIRE))
    assert run("s.txt", "--save", "./s.txt").exit_code == 2
    assert (tmp_path / "s.txt").read_text() == "\n".join(FIRE)


def test_striking_a_pair_that_was_not_found_loses_no_work():
    assert "Positions: {0} or {1}" in run(*FIRE, "--strike", "0,2").stdout


def test_a_saved_result_is_edited_in_place_without_the_model(model):
    assert "Positions: {0} or {1}" in run(*FIRE, "--save", "r.json").stdout
    model.questions.clear()
    run("r.json", "--strike", "0,1", "--add", "1,2", "--save", "r.json")
    assert run("r.json", "--strike", "0,2", "--save", "r.json").exit_code == 2
    assert "Positions: {1} or {2}" in run("r.json").stdout
    assert run("r.json", "-f", "svg").stdout.startswith("<svg")
    assert model.questions == []


def test_a_saved_result_follows_a_contested_verification(tmp_path):
    (tmp_path / "report.txt").write_text(REPORT)
    saved = json.loads(run(*FIRE, "--evidence", "report.txt", "--save", "r.json", "--json").stdout)
    assert saved["disputes"] == []
    ledger = Ledger()
    for checked in saved["checked"][:2]:
        v = ledger.get(checked["id"])
        ledger.save(v.contest([{"op": "remove", "target": v.arguments[1].id}]))
    assert "Positions: {0} or {1}" in run("r.json").stdout


@pytest.mark.parametrize(
    ("args", "text", "message"),
    [
        (["missing.txt"], None, "Cannot read"),
        (["missing.txtt", "other.txt"], None, "Give one file"),
        ([*FIRE, "--add", "0,7"], None, "from 0 to 2"),
        ([*FIRE, "--add", "one"], None, "as in 0,3"),
        (["-"], '[\n"A.",\n"B.",\n]', "JSON"),
        (["-"], json.dumps({"statements": FIRE, "evidence": REPORT}), '"evidence"'),
    ],
)
def test_bad_input_is_refused_before_the_model_is_asked(args, text, message, model):
    result = run(*args, input=text)
    assert (result.exit_code, model.questions) == (2, [])
    assert message in result.stderr
