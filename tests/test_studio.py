"""The server behind LangGraph Studio, started from the project's own langgraph.json."""

import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from langgraph_sdk import get_sync_client

from tests.programs import free_port, wait_until_up
from tests.stub_server import StubServer, failure


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("studio"), free_port()
    shutil.copy(Path(__file__).parents[1] / "langgraph.json", folder)
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload"]
    with StubServer() as stub:
        stub.override = lambda request: failure(429, "Slow down") if "Quokkas" in str(request) else None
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
    assert all(field["description"] for field in schemas["input_schema"]["properties"].values())
    drawing = studio.assistants.get_graph(assistant)
    assert {"retrieve", "generate", "score", "semantics", "review"} <= {n["id"] for n in drawing["nodes"]}
    assert {edge["source"] for edge in drawing["edges"] if edge["target"] == "edit"} == {"review", "score"}


def test_run_interrupt_edit_and_resume_over_http(studio):
    thread = studio.threads.create()["thread_id"]
    paused = studio.runs.wait(thread, "verify", input={"claim": "Bats are blind."}, context={"breadth": 2})
    assert paused["__interrupt__"][0]["value"]["action_requests"][0]["args"]["A2"] == 0.8
    asked_again = studio.runs.wait(thread, "verify", command={"resume": {"A9": 1}})
    assert "A9" in asked_again["__interrupt__"][0]["value"]["argllm"]["error"]
    studio.runs.wait(thread, "verify", command={"resume": {"remove": "A1, A2"}})
    done = studio.runs.wait(thread, "verify", command={"resume": "approve"})
    assert (done["verification"]["verdict"], done["verification"]["revision"]) == ("true", 2)


def test_a_thread_can_be_stepped_and_forked_and_a_late_answer_is_refused(studio):
    thread = studio.threads.create()["thread_id"]
    run = partial(studio.runs.wait, thread, "verify")
    run(input={"claim": "Bats are blind."})
    earlier = studio.threads.get_state(thread)["checkpoint"]
    run(command={"resume": {"A1": 0.3}}, checkpoint=earlier, interrupt_before=["edit"])
    assert studio.threads.get_state(thread)["next"] == ["edit"]
    run()
    with pytest.raises(Exception, match="answered already"):
        run(command={"resume": {"A1": 0.6}}, checkpoint=earlier)
    run(checkpoint=earlier)
    done = run(command={"resume": {"A1": 0.6, "done": True}})
    assert [edit["score"] for edit in done["verification"]["edits"]] == [0.6]
    with pytest.raises(Exception, match="No review is waiting"):
        run(command={"resume": {"A1": 0.1}})


def test_a_failure_of_the_model_reaches_the_client_with_its_cause(studio):
    thread = studio.threads.create()["thread_id"]
    *_, last = studio.runs.stream(thread, "verify", input={"claim": "Quokkas smile."}, stream_mode="events")
    assert last.event == "error"
    assert "over its rate limit" in last.data["message"]


def test_the_chat_answers_over_http(studio):
    thread = studio.threads.create()["thread_id"]
    state = studio.runs.wait(
        thread, "chat", input={"messages": [{"role": "user", "content": "Bats are blind."}]}
    )
    assert "false" in state["messages"][-1]["content"].lower()
