import json
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from argllm_graph import web
from argllm_graph.cli import main
from argllm_graph.ledger import Ledger
from tests.trees import tree


def test_serve_verifies_with_the_chosen_model_and_stops_quietly(server):
    options = ["--port", "0", "--model", "openai:stub", "--base-url", server.url]
    command = [sys.executable, "-c", "from argllm_graph.cli import main; main()", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            answer = httpx.post(
                f"{url}api/verifications", json={"claim": "Bats are blind."}, timeout=60, trust_env=False
            )
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 0
    assert Ledger().get(json.loads(answer.text.splitlines()[-1])["id"]).verdict == "false"


def test_a_taken_port_is_refused_if_chosen_and_avoided_if_not(monkeypatch):
    with web.listen(0) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", "--port", str(port)])
        assert (result.exit_code, f"Cannot listen on port {port}" in result.stderr) == (2, True)
        monkeypatch.setattr("argllm_graph.web.server.USUAL_PORT", port)
        with web.listen() as other:
            assert other.getsockname()[1] != port


@pytest.mark.parametrize(("format", "start"), [("svg", "<svg "), ("html", "<!doctype html>")])
def test_show_writes_a_picture_or_a_report(format, start):
    v = Ledger().save(tree(A1=0.9))
    assert CliRunner().invoke(main, ["show", v.id, "--format", format]).stdout.startswith(start)
