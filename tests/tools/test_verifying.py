import json

import pytest
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from argllm_graph import Verification
from argllm_graph.tools import VerificationMiddleware, verify_claim_tool
from argllm_graph.tools.calls import Op
from argllm_graph.verification.edits import OPS
from tests.scripted import Scripted
from tests.tools.agents import verify


class Standard:
    @property
    def tool_constructor(self):
        return verify_claim_tool(Scripted())

    @property
    def tool_invoke_params_example(self):
        return {"claim": "Bats are blind."}


class TestUnit(Standard, ToolsUnitTests):
    pass


class TestIntegration(Standard, ToolsIntegrationTests):
    pass


def call(tool, *claim, **args):
    return tool.invoke(verify(*claim, **args) | {"id": "1", "type": "tool_call"})


def test_the_model_reads_a_short_text_and_the_record_is_the_artifact():
    message = call(verify_claim_tool(Scripted()), context="Bats have eyes.")
    v = Verification.load(json.dumps(message.artifact))
    assert message.content.startswith(f"Verification {v.id}: FALSE")
    assert "Taken as true: Bats have eyes." in message.content
    assert len(message.content) < 600


async def test_a_bare_string_is_the_claim():
    tool = verify_claim_tool(Scripted())
    assert "Bats are blind." in tool.invoke("Bats are blind.")
    assert "Bats are blind." in await tool.ainvoke("Bats are blind.")


def test_a_calling_model_is_offered_text_and_edits_and_nothing_else():
    tools = VerificationMiddleware(Scripted()).tools
    offered = {t.name: set(convert_to_openai_tool(t)["function"]["parameters"]["properties"]) for t in tools}
    assert offered == {
        "verify_claim": {"claim", "context", "evidence"},
        "explain_verification": {"id"},
        "contest_verification": {"edits", "id", "dry_run"},
        "reconcile_statements": {"statements", "evidence", "conflicts", "no_conflicts"},
        "check_acceptability": {"arguments", "attacks", "task"},
    }
    assert set(Op.__args__) == set(OPS)


@pytest.mark.parametrize("nothing", [[], [""], " ", None])
def test_empty_evidence_is_no_evidence(nothing):
    record = call(verify_claim_tool(Scripted()), evidence=nothing).artifact
    assert (record["verdict"], record["settings"]["evidence"]) == ("false", False)


def test_a_bound_folder_and_the_agents_passages_are_judged_and_told_apart(tmp_path):
    (tmp_path / "bats.txt").write_text("Bats have working eyes.")
    model = Scripted(sides={"working eyes": "Against", "see well": "Against"})
    given = [{"text": "Fruit bats see well.", "source": "bats.txt"}]
    record = call(verify_claim_tool(model, evidence=tmp_path), evidence=given).artifact
    sources = {a["source"]["quote"]: a["source"]["name"] for a in record["arguments"][1:]}
    assert sources["Fruit bats see well."] == "the agent's passage 1"
    assert sources["Bats have working eyes."].endswith("bats.txt")


def test_a_file_name_in_a_call_is_only_text(tmp_path):
    (file := tmp_path / "private.txt").write_text("The code is swordfish.")
    model = Scripted()
    assert call(verify_claim_tool(model), evidence=[str(file)]).status == "success"
    assert call(verify_claim_tool(model), evidence=[file]).status == "error"
    assert "swordfish" not in str(model.questions)


@pytest.mark.parametrize(
    ("claim", "reply", "cause"),
    [(" ", None, "empty"), (None, None, '"claim"'), ("x" * 3000, None, "Shorten"), ("Bats see.", "", "")],
)
def test_a_failure_never_reads_as_a_verdict(claim, reply, cause):
    message = call(verify_claim_tool(Scripted(override=lambda *_: reply)), claim)
    assert (message.status, message.artifact) == ("error", None)
    assert message.content.startswith("The claim was not checked.")
    assert cause in message.content
