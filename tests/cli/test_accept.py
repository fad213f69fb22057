import json

import pytest
from click.testing import CliRunner

from argllm_graph.cli import main
from tests.acceptability.shapes import as_iccma, hard

FLOATING = "a\nb\nc\nd\n#\na b\nb a\na c\nb c\nc d\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "floating.tgf"
    path.write_text(FLOATING)
    return str(path)


def run(*args, **options):
    return CliRunner().invoke(main, ["accept", *args], **options)


def test_json_is_a_line_for_each_file(file):
    first, second = map(json.loads, run(file, file, "--task", "ds-pr", "--json").stdout.splitlines())
    assert first == second
    assert (first["file"], first["task"]) == (file, "DS-PR")
    assert first["arguments"]["d"] == {"accepted": True, "proved": True, "probability": None}


def test_one_argument_is_answered_as_a_solver_would(file):
    assert run(file, "--task", "DS-PR", "--argument", "d").stdout == "YES\n"
    assert run(file, "--task", "DS-PR", "--argument", "a", "--witness").stdout == "NO\nw b d\n"


def test_an_estimate_and_an_unknown_are_marked(file):
    question = [file, "--task", "DS-PR", "--argument", "d"]
    word, comment = run(*question, "--method", "gcn").stdout.splitlines()
    assert word == "YES"
    assert comment.startswith("c probably accepted (estimate, not proved")
    assert run(*question, "--method", "exact", "--budget", "0").stdout == "UNKNOWN\n"


def test_exact_out_of_time_gives_null():
    result = run("-", "--method=exact", "--budget=0.1", "--json", input=as_iccma(hard()))
    assert {"accepted": None, "proved": False, "probability": None} in json.loads(result.stdout)[
        "arguments"
    ].values()
    assert "budget ran out" in result.stderr


def test_a_json_file_may_name_its_task():
    request = json.dumps({"arguments": ["a"], "attacks": [], "task": "DS-ST"})
    assert run("-", input=request).stdout.startswith("DS-ST")
    assert run("-", "--task=DC-CO", input=request).stdout.startswith("DC-CO")


def test_a_bad_file_is_reported_and_the_rest_are_answered(file, tmp_path):
    result = run(str(tmp_path / "missing.apx"), file, "--json")
    assert result.exit_code == 2
    assert "Cannot read" in result.stderr
    assert json.loads(result.stdout)["file"] == file
