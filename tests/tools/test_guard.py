import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from argllm_graph.errors import InputError
from argllm_graph.tools import AnswerGuard, verify_claim_tool
from tests.scripted import Scripted

ASK = {"messages": [("user", "Where is Rome?")]}
RIGHT, WRONG = "Rome is in Italy.", "Rome is in Spain."


class Writer(BaseChatModel):
    """Says its lines in turn. A tuple is a tool's name and arguments."""

    lines: list
    heard: list

    @property
    def _llm_type(self):
        return "writer"

    def bind_tools(self, tools, **_):
        return self.bind()

    def _generate(self, messages, stop=None, run_manager=None, **_):
        line = self.lines[len(self.heard)]
        self.heard.append(messages[-1].text)
        calls = (
            [] if isinstance(line, str) else [{"name": line[0], "args": line[1], "id": str(len(self.heard))}]
        )
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage("" if calls else line, tool_calls=calls))]
        )


@tool
def atlas() -> str:
    """Look up Rome."""
    return "Rome is a city in Italy. Staff note 77."


LOOK = ("atlas", {})


def judge():
    def override(system, question):
        if "Text: Rome is a city" in question:
            claim = question.partition("Text: ")[0]
            return {"Against" if "Spain" in claim else "For" if "Italy" in claim else "Neither": 1.0}
        return None

    return Scripted(override=override)


def agent(*lines, model=None, checkpointer=None, **options):
    writer = Writer(lines=list(lines), heard=[])
    guard = AnswerGuard(model or judge(), **options)
    tools = [atlas, verify_claim_tool(Scripted())]
    return create_agent(writer, tools, middleware=[guard], checkpointer=checkpointer), writer


async def run(graph, asynchronously):
    return await graph.ainvoke(ASK) if asynchronously else graph.invoke(ASK)


@pytest.mark.parametrize("asynchronously", [False, True])
async def test_a_false_answer_is_annotated_without_quoting_the_tool(asynchronously):
    state = await run(agent(LOOK, WRONG)[0], asynchronously)
    assert len(state["messages"]) == 4
    assert state["messages"][-1].text == (
        f'{WRONG}\n\nFact check: false. 1 claim: 1 false.\n- False: "{WRONG}" See atlas.'
    )
    assert state["answer_check"]["claims"][0]["arguments"][1]["source"]["name"] == "atlas"


@pytest.mark.parametrize("mode", ["annotate", "revise"])
def test_only_an_answer_that_passes_has_no_note(mode):
    assert agent(LOOK, RIGHT, mode=mode)[0].invoke(ASK)["messages"][-1].text == RIGHT
    assert "No claim was found" in agent("Hello!", mode=mode)[0].invoke(ASK)["messages"][-1].text


@pytest.mark.parametrize("asynchronously", [False, True])
async def test_a_draft_is_revised_and_kept_out_of_the_history(asynchronously):
    graph, writer = agent(LOOK, WRONG, RIGHT, mode="revise")
    state = await run(graph, asynchronously)
    assert [message.text for message in state["messages"][3:]] == [RIGHT]
    assert (state["answer_check"]["verdict"], state["answer_check"]["revisions"]) == ("true", 1)
    assert WRONG in writer.heard[-1] and "Rome is a city in Italy" in writer.heard[-1]


def test_only_the_checked_answer_streams():
    graph, _ = agent(LOOK, WRONG, RIGHT, mode="revise")
    events = list(graph.stream(ASK, stream_mode=["messages", "custom"]))
    texts = [data[0].text for mode, data in events if mode == "messages" and isinstance(data[0], AIMessage)]
    assert "".join(texts) == RIGHT
    assert [data["answer_check"]["verdict"] for mode, data in events if mode == "custom"] == ["true"]


def test_revisions_are_bounded_across_tool_calls_and_start_anew_each_turn():
    lines = LOOK, WRONG, LOOK, WRONG, LOOK, WRONG, RIGHT
    graph, _ = agent(*lines, mode="revise", max_revisions=1, checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    assert graph.invoke(ASK, thread)["messages"][-1].text.startswith(f"{WRONG}\n\nFact check: false")
    assert graph.invoke(ASK, thread)["messages"][-1].text == RIGHT


def test_an_unsupported_claim_is_revised_on_request():
    lines = LOOK, "Rome is rainy.", RIGHT
    assert agent(*lines, mode="revise")[0].invoke(ASK)["answer_check"]["verdict"] == "undecided"
    assert agent(*lines, mode="revise", revise_on="undecided")[0].invoke(ASK)["messages"][-1].text == RIGHT


def test_earlier_turns_and_our_own_tools_are_no_evidence():
    lines = LOOK, RIGHT, ("verify_claim", {"claim": RIGHT}), RIGHT
    graph, _ = agent(*lines, checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    checks = [graph.invoke(ASK, thread)["answer_check"] for _ in range(2)]
    assert [check["claims"][0]["settings"]["evidence"] for check in checks] == [True, False]


def test_a_failed_tool_shows_nothing():
    check = agent(("missing", {}), RIGHT)[0].invoke(ASK)["answer_check"]
    assert (check["verdict"], len(check["claims"][0]["arguments"])) == ("undecided", 1)


def test_a_check_that_fails_marks_the_answer_and_keeps_it():
    state = agent(LOOK, RIGHT, model=Scripted(override=lambda *_: "Hmm."))[0].invoke(ASK)
    assert state["messages"][-1].text.startswith(f"{RIGHT}\n\nFact check: undecided. 1 part could not be")


def test_a_wrong_mode_is_refused():
    with pytest.raises(InputError, match="annotate"):
        AnswerGuard(mode="block")
