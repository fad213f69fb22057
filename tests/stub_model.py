"""The stub server as the model that a user's environment names. Import the fixture."""

import pytest


@pytest.fixture
def stub_model(own_environment, server, monkeypatch, tmp_path):
    monkeypatch.setenv("ARGLLM_MODEL", "openai:stub")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.chdir(tmp_path)
