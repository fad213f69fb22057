import json
import os
import subprocess
import sys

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
    word, comment = run(*question, "--method", "gcn", "--budget", "0").stdout.splitlines()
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


def test_it_takes_the_options_of_an_iccma_solver(file):
    assert run("-p", "DS-PR", "-f", file, "-fo", "tgf", "-a", "d").stdout == "YES\n"
    assert run("--problems").stdout.startswith("[DC-PR,DS-PR,")


def test_without_the_network_unknown_answers_are_one_line_with_the_reason_last(monkeypatch):
    monkeypatch.setitem(sys.modules, "argllm_graph.acceptability.estimates", None)
    result = run("-", "--budget=0", input=as_iccma(hard()))
    *_, unknown, reason = result.stdout.splitlines()
    assert result.exit_code == 1
    assert result.stdout.count("unknown") == 2
    assert unknown.endswith("more")
    assert "--budget" in reason
    assert "pip install" in reason


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_small_file_needs_little_memory(file):
    command = 'ulimit -v 1000000; "$0" -c "from argllm_graph.cli import run; run()" accept "$1" -a d'
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    assert subprocess.check_output(["sh", "-c", command, sys.executable, file], env=environment) == b"YES\n"
