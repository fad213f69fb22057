import os
import signal

import pytest

from tests.stub_server import StubServer

SMALL_MODEL = "huggingface:HuggingFaceTB/SmolLM2-135M-Instruct"

os.environ.update(LANGGRAPH_STRICT_MSGPACK="true", LANGSMITH_TRACING="false", HF_HUB_DISABLE_TELEMETRY="1")
# A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test reaches the developer's ledger or a hosted API, or loads the large default model."""
    monkeypatch.setenv("ARGLLM_DB", str(tmp_path / "default-ledger.db"))
    monkeypatch.setenv("ARGLLM_INDEX", str(tmp_path.with_name(f"{tmp_path.name}-index")))
    monkeypatch.setenv("ARGLLM_MODEL", SMALL_MODEL)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    for name in ("OPENAI_API_KEY", "OPENAI_API_BASE", "ARGLLM_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with StubServer() as stub:
        yield stub
