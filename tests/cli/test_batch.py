import json
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from argllm_graph.cli import main
from tests.stub_server import failure

CLAIMS = [f"Bridge {n} is old." for n in range(40)]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def arguments(tmp_path, out, server):
    (tmp_path / "claims.txt").write_text("\n".join(CLAIMS))
    model = ["--model", "openai:stub", "--base-url", server.url, "--concurrency", "4", "--depth", "0"]
    return ["batch", str(tmp_path / "claims.txt"), "-o", str(out), *model]


def claims_in(out):
    return [json.loads(line).get("claim") for line in out.read_text().splitlines()]


def test_ctrl_c_and_kill_lose_nothing_and_repeat_only_rows_in_flight(arguments, out, server):
    server.latency = 0.1
    command = [sys.executable, "-c", "from argllm_graph.cli import main; main()", *arguments]
    for how, rows, status in (signal.SIGINT, 8, 130), (signal.SIGKILL, 20, -9):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and not (out.exists() and out.read_text().count("\n") >= rows):
                time.sleep(0.01)
            process.send_signal(how)
            assert "Traceback" not in process.stderr.read()
        assert process.returncode == status
    result = CliRunner().invoke(main, [*arguments, "--json"])
    assert 20 <= json.loads(result.stdout)["resumed"] < 40
    assert claims_in(out) == CLAIMS
    assert len(server.requests) <= 40 + 2 * 4


def test_one_bad_row_is_an_error_row_and_exit_1(arguments, out, server):
    server.override = lambda request: "Bridge 7 " in str(request) and failure(500, "Oops \x1b[2J")
    result = CliRunner().invoke(main, arguments)
    assert (result.exit_code, claims_in(out)) == (1, [*CLAIMS[:7], None, *CLAIMS[8:]])
    assert "39 undecided, 1 failed" in result.stdout
    assert "Row 8: " in result.stderr


def test_an_exhausted_quota_stops_the_run_and_a_later_one_finishes_it(arguments, out, server):
    server.override = lambda request: len(server.requests) > 10 and failure(429, "No", "insufficient_quota")
    result = CliRunner().invoke(main, arguments)
    assert (result.exit_code, "quota" in result.stderr) == (2, True)
    assert 0 < len(claims_in(out)) <= 10
    assert None not in claims_in(out)
    assert len(server.requests) <= 10 + 4 * 3
    server.override = lambda request: None
    assert (CliRunner().invoke(main, arguments).exit_code, claims_in(out)) == (0, CLAIMS)


def test_the_rate_holds_requests_back_and_progress_tells_the_time_left(arguments, monkeypatch):
    monkeypatch.setattr("argllm_graph.cli.batch.LOG_SECONDS", 0.2)
    began = time.monotonic()
    result = CliRunner().invoke(main, [*arguments, "--rate", "40"])
    assert time.monotonic() - began > 0.85
    assert "/40 rows" in result.stderr
    assert " left" in result.stderr


def test_excels_own_csv_goes_through_batch_eval_and_import_once_its_encoding_is_named(tmp_path, out, server):
    claim, sheet = "A caf\u00e9 tea costs \u00a35.", tmp_path / "sheet.csv"
    sheet.write_bytes(f"Claim;Label\r\n{claim};TRUE\r\n".encode("cp1252"))
    model = ["--model", "openai:stub", "--base-url", server.url, "--depth", "0"]
    measuring = ["eval", str(sheet), "--method", "direct", "--store", str(tmp_path / "replies.db")]
    for command in ["batch", str(sheet), "-o", str(out)], measuring:
        server.requests.clear()
        assert "--encoding cp1252" in CliRunner().invoke(main, [*command, *model]).stderr
        assert not server.requests
        assert CliRunner().invoke(main, [*command, *model, "--encoding", "cp1252"]).exit_code == 0
        assert claim in server.requests[0]["messages"][-1]["content"]
    assert json.loads(CliRunner().invoke(main, ["import", str(out), "--json"]).stdout)["claim"] == claim
