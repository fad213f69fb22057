import signal
import subprocess
import sys
import time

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
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                client.post("/api/tasks", json={"text": "Bats are blind.", "key": "bats"})
                while (
                    (progress := client.get("/api/tasks/bats").json()).get("stamp", "").startswith("running")
                ):
                    time.sleep(0.05)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 0
    assert Ledger().get(progress["url"].removeprefix("/v/")).verdict == "false"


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
