"""The server behind LangGraph Studio, started from the project's own langgraph.json."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from langgraph_sdk import get_sync_client

from tests.programs import free_port, wait_until_up
from tests.stub_server import StubServer


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("studio"), free_port()
    shutil.copy(Path(__file__).parents[1] / "langgraph.json", folder)
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload"]
    with StubServer() as stub:
        environment = os.environ | {
            "ARGLLM_MODEL": "openai:stub",
            "OPENAI_BASE_URL": stub.url,
            "OPENAI_API_KEY": "unused",
            "LANGGRAPH_CLI_NO_ANALYTICS": "1",
            "LANGGRAPH_NO_VERSION_CHECK": "true",
        }
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                [*command, "--host", "127.0.0.1", "--port", str(port)],
                cwd=folder,
                env=environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            wait_until_up(f"http://127.0.0.1:{port}/ok", process)
            yield get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def test_the_settings_are_a_form_and_every_stage_is_a_node(studio):
    assistant = studio.assistants.search(graph_id="verify")[0]["assistant_id"]
    schemas = studio.assistants.get_schemas(assistant)
    assert {"depth", "semantics", "preset"} <= set(schemas["context_schema"]["properties"])
    assert schemas["input_schema"]["required"] == ["claim"]
    nodes = {node["id"] for node in studio.assistants.get_graph(assistant)["nodes"]}
    assert {"retrieve", "generate", "score", "semantics", "review"} <= nodes


def test_run_interrupt_edit_and_resume_over_http(studio):
    thread = studio.threads.create()["thread_id"]
    paused = studio.runs.wait(thread, "verify", input={"claim": "Bats are blind."}, context={"breadth": 2})
    assert paused["__interrupt__"][0]["value"]["action_requests"][0]["args"]["A2"] == 0.8
    asked_again = studio.runs.wait(thread, "verify", command={"resume": {"A9": 1}})
    assert "A9" in asked_again["__interrupt__"][0]["value"]["argllm"]["error"]
    studio.runs.wait(thread, "verify", command={"resume": {"remove": "A1, A2"}})
    done = studio.runs.wait(thread, "verify", command={"resume": "approve"})
    assert (done["verification"]["verdict"], done["verification"]["revision"]) == ("true", 2)


def test_the_chat_answers_over_http(studio):
    thread = studio.threads.create()["thread_id"]
    state = studio.runs.wait(
        thread, "chat", input={"messages": [{"role": "user", "content": "Bats are blind."}]}
    )
    assert "false" in state["messages"][-1]["content"].lower()
