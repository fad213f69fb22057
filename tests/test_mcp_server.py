import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from argllm_graph import Ledger, Verification, Verifier
from argllm_graph.mcp_server import create_server
from argllm_graph.tools import VerificationMiddleware
from tests.scripted import Scripted

ARGLLM = "from argllm_graph.cli import main; main()"
CLAIM = {"claim": "Bats are blind."}
LOWER = {"op": "set_score", "target": "A1", "score": 0.3}


@pytest.fixture
def client():
    return Client(create_server(Verifier(Scripted()), Ledger()))


async def test_a_client_verifies_contests_and_explains_over_stdio(server):
    command = StdioServerParameters(
        command=sys.executable,
        args=["-c", ARGLLM, "mcp", "--model", "openai:stub", "--base-url", server.url],
        env=dict(os.environ),
    )
    stages = []

    async def hear(progress, total, message):
        stages.append(message)

    async with Client(command, client_info=types.Implementation(name="desk", version="1")) as client:
        verified = await client.call_tool("verify_claim", CLAIM | {"evidence": []}, progress_callback=hear)
        contested = await client.call_tool("contest_verification", {"edits": [LOWER]})
        explained = await client.call_tool("explain_verification", {"id": verified.structured_content["id"]})
    assert Verification.load(verified.structured_content).verdict == "false"
    assert "Scoring the arguments" in stages
    assert "An agent (desk) lowered A1" in contested.content[0].text
    assert contested.structured_content["change"]["verdict_after"] == "undecided"
    assert explained.structured_content["explanation"]["flips"]
    stored = Ledger().get(verified.structured_content["id"])
    assert stored == Verification.load(explained.structured_content)
    assert [edit.actor for edit in stored.edits] == ["agent"]


def test_a_library_that_prints_cannot_reach_the_protocol():
    noisy = (
        "import os; from argllm_graph.tools import calls; explain = calls.explain\n"
        "calls.explain = lambda *a: (print('noise'), os.write(1, b'noise'), explain(*a))[-1]\n"
    )
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", noisy + ARGLLM, "mcp"], text=True, **pipes) as process:
        for message in [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "explain_verification"}},
        ]:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=process.stdin, flush=True)
            if "id" in message:
                assert json.loads(process.stdout.readline())["id"] == message["id"]
        rest, errors = process.communicate(timeout=60)
    assert (rest, errors.count("noise"), process.returncode) == ("", 2, 0)


async def test_it_offers_the_same_tools_as_the_middleware(client):
    async with client:
        offered = (await client.list_tools()).tools
        framework = {"arguments": ["a", "b"], "attacks": [["a", "b"]]}
        result = await client.call_tool("check_acceptability", framework)
    tools = VerificationMiddleware(Scripted()).tools
    assert [(t.name, t.description) for t in offered] == [(t.name, t.description) for t in tools]
    assert all(tool.output_schema for tool in offered)
    assert result.structured_content["arguments"]["b"]["unanswered"] == ["a"]


async def test_parallel_edits_are_all_kept(client):
    adds = [{"op": "add", "relation": "attack", "text": f"Objection {number}."} for number in range(6)]
    async with client:
        id = (await client.call_tool("verify_claim", CLAIM)).structured_content["id"]
        await asyncio.gather(
            *(client.call_tool("contest_verification", {"id": id, "edits": [a]}) for a in adds)
        )
    assert sorted(edit.text for edit in Ledger().get(id).edits) == [add["text"] for add in adds]


async def test_a_mistake_is_one_line_that_names_its_cause(client):
    async with client:
        for name, arguments, cause in [
            ("verify_claim", {}, '"claim"'),
            ("verify_claim", {"claim": " "}, "empty"),
            ("explain_verification", {"id": "nosuch"}, "nosuch"),
            ("contest_verification", {"edits": [LOWER]}, "verify_claim first"),
            ("contest_verification", {"edits": [LOWER | {"actor": "person"}]}, '"actor"'),
            ("check_acceptability", {"arguments": ["a"], "attacks": [["a", "z"]]}, '"z"'),
            ("check_acceptability", {"arguments": ["a"]}, "attacks"),
            ("reconcile_statements", {"statements": ["A.", "B."], "conflicts": [[0, 2]]}, "from 0 to 1"),
        ]:
            result = await client.call_tool(name, arguments)
            (line,) = result.content[0].text.splitlines()
            assert result.is_error
            assert cause in line
        with pytest.raises(MCPError, match="no tool"):
            await client.call_tool("delete", {})
