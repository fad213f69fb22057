import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from argllm_graph import Ledger
from argllm_graph.cli import main


@pytest.fixture
def run(server):
    return lambda *words: CliRunner().invoke(main, [*words, "--model", "stub", "--base-url", server.url])


def test_a_verification_is_shown_stored_and_contested_with_the_model(run):
    shown = run("verify", "Bats are blind.")
    assert (shown.exit_code, "FALSE" in shown.stdout) == (0, True)
    stored = Ledger().list()[0].id
    assert run("contest", stored[:4], "--add", "support", "They need sonar.", "--expand", "A1").exit_code == 0
    assert [a.id for a in Ledger().get(stored).arguments] == ["C", "S1", "S2", "A1", "A1.S1", "A1.A1"]


def test_evidence_is_read_from_a_folder(run, server, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "bats.md").write_text("Bats see well.")
    server.sides = {"see well": "Against"}
    record = json.loads(
        run("verify", "Bats are blind.", "--evidence", str(tmp_path / "docs"), "--json").stdout
    )
    assert record["arguments"][1]["source"]["quote"] == "Bats see well."


@pytest.mark.parametrize(("truth", "codes"), [(0.0, [0, 0]), (0.2, [0, 1]), (0.9, [1, 1])])
def test_fail_on_sets_the_exit_code(run, server, truth, codes):
    server.truths = {"Point 1 against": truth, "Point 1 for": 0.3}
    assert [
        run("verify", "Bats are blind.", "--fail-on", on).exit_code for on in ("false", "undecided")
    ] == codes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([" "], "empty"),
        (["x" * 2001], "2,000"),
        (["It rains.", "--model", "nonsense"], "Unknown model"),
        (["It rains.", "--model", "openai:gpt-4o-mini"], "OPENAI_API_KEY"),
        (["It rains.", "--model", "m", "--base-url", "http://127.0.0.1:9/v1"], "Cannot reach"),
        (["It rains.", "--depth", "9", "--breadth", "9"], "Lower one"),
        (["It rains.", "--evidence", "missing.pdf"], "missing.pdf"),
    ],
)
def test_bad_input_gets_one_clear_line(words, cause):
    result = CliRunner().invoke(main, ["verify", *words])
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert cause in result.stderr


def test_on_real_weights_nothing_but_the_result_is_printed():
    from argllm_graph.models.local.hub import folder_of
    from tests.conftest import SMALL_MODEL

    folder_of(SMALL_MODEL)
    command = [Path(sys.executable).with_name("argllm"), "verify", "Bats are blind.", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (json.loads(result.stdout)["settings"]["model"], result.stderr) == (SMALL_MODEL, "")


def test_ctrl_c_does_not_wait_for_a_silent_server(server):
    asked, over = threading.Event(), threading.Event()
    server.override = lambda request: asked.set() or over.wait(60)
    words = ["verify", "Bats are blind.", "--model", "stub", "--base-url", server.url]
    with subprocess.Popen(
        [Path(sys.executable).with_name("argllm"), *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        try:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=10)[1].strip() == "Aborted!"
        finally:
            process.kill()
            over.set()
