import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from argllm_graph import Ledger
from argllm_graph.errors import InputError
from argllm_graph.tools import AnswerGuard, verify_claim_tool
from tests.scripted import Scripted, kind_of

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
CITY = "Rome is a city in Italy."


def search(result):
    """A line that calls a tool, and what that returns."""
    return "search", {"query": "Rome"}, result


def judge():
    def override(system, question):
        if kind_of(system, question) == "side" and CITY in question.partition("Text: ")[2]:
            claim = question.partition("Text: ")[0]
            return {"Against" if "Spain" in claim else "For" if "Italy" in claim else "Neither": 1.0}
        return {"Neither": 1.0} if kind_of(system, question) == "side" else None

    return Scripted(override=override)


def agent(*lines, model=None, checkpointer=None, others=(), **options):
    writer = Writer(lines=list(lines), heard=[])
    guard = AnswerGuard(model or judge(), **options)
    results = (line[2] for line in lines if isinstance(line, tuple) and line[0] == "search")
    searching = tool("search", description="Search.")(lambda query: next(results))
    tools = [atlas, searching, verify_claim_tool(Scripted())]
    return create_agent(writer, tools, middleware=[*others, guard], checkpointer=checkpointer), writer


async def run(graph, asynchronously):
    return await graph.ainvoke(ASK) if asynchronously else graph.invoke(ASK)


@pytest.mark.parametrize("asynchronously", [False, True])
async def test_a_false_answer_is_annotated_without_quoting_the_tool(asynchronously):
    state = await run(agent(LOOK, WRONG)[0], asynchronously)
    assert len(state["messages"]) == 4
    assert state["messages"][-1].text == (f'{WRONG}\n\nFact check:\n- Contradicted: "{WRONG}" See atlas.')
    assert state["answer_check"]["claims"][0]["arguments"][1]["source"]["name"] == "atlas"


@pytest.mark.parametrize("mode", ["annotate", "revise"])
def test_an_answer_with_nothing_in_doubt_has_no_note(mode):
    assert agent(LOOK, RIGHT, mode=mode)[0].invoke(ASK)["messages"][-1].text == RIGHT
    greeted = agent("Hello!", mode=mode)[0].invoke(ASK)
    assert (greeted["messages"][-1].text, greeted["answer_check"]["verdict"]) == ("Hello!", "undecided")


def test_the_note_names_only_what_is_in_doubt():
    answer = f"Hi! {RIGHT} Rome is rainy."
    note = '\n\nFact check:\n- Not shown: "Rome is rainy."'
    assert agent(LOOK, answer)[0].invoke(ASK)["messages"][-1].text == answer + note


@pytest.mark.parametrize("asynchronously", [False, True])
async def test_a_draft_is_revised_and_kept_out_of_the_history(asynchronously):
    graph, writer = agent(LOOK, WRONG, RIGHT, mode="revise")
    state = await run(graph, asynchronously)
    assert [message.text for message in state["messages"][3:]] == [RIGHT]
    assert (state["answer_check"]["verdict"], state["answer_check"]["revisions"]) == ("true", 1)
    assert WRONG in writer.heard[-1] and "Rome is a city in Italy" in writer.heard[-1]


@pytest.mark.parametrize("asynchronously", [False, True])
async def test_the_note_streams_as_the_end_of_its_answer(asynchronously):
    graph, modes = agent(LOOK, WRONG)[0], ["messages", "values"]
    if asynchronously:
        events = [event async for event in graph.astream(ASK, stream_mode=modes)]
    else:
        events = list(graph.stream(ASK, stream_mode=modes))
    answer = events[-1][1]["messages"][-1]
    streamed = [data[0].text for mode, data in events if mode == "messages" and data[0].id == answer.id]
    assert "".join(streamed) == answer.text and "Fact check:" in answer.text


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
    assert graph.invoke(ASK, thread)["messages"][-1].text.startswith(
        f"{WRONG}\n\nFact check:\n- Contradicted"
    )
    assert graph.invoke(ASK, thread)["messages"][-1].text == RIGHT


def test_an_unsupported_claim_is_revised_on_request():
    lines = LOOK, "Rome is rainy.", RIGHT
    assert agent(*lines, mode="revise")[0].invoke(ASK)["answer_check"]["verdict"] == "undecided"
    assert agent(*lines, mode="revise", revise_on="undecided")[0].invoke(ASK)["messages"][-1].text == RIGHT


def sources(state):
    arguments = [a for claim in state["answer_check"]["claims"] for a in claim["arguments"]]
    return [argument["source"] for argument in arguments if argument.get("source")]


def test_a_correction_is_told_to_the_agent_and_kept_from_its_user():
    with Ledger() as ledger:
        first = agent(LOOK, RIGHT, ledger=ledger)[0].invoke(ASK)["answer_check"]["claims"][0]
        edits = [
            {"op": "set_score", "target": "S1", "score": 0.1},
            {"op": "add", "relation": "attack", "text": "Our atlas is a forgery.", "score": 0.9},
        ]
        ledger.save(ledger.get(first["id"]).contest(edits, author="editor"))
        graph, writer = agent(LOOK, RIGHT, RIGHT, ledger=ledger, mode="revise", max_revisions=1)
        note = f'Fact check:\n- Contradicted: "{RIGHT}" A reviewer disputes it.'
        assert graph.invoke(ASK)["messages"][-1].text == f"{RIGHT}\n\n{note}"
        assert "Our atlas is a forgery." in writer.heard[-1]


def test_our_own_tools_are_no_evidence():
    check = agent(("verify_claim", {"claim": RIGHT}), RIGHT)[0].invoke(ASK)["answer_check"]
    assert not check["claims"][0]["settings"]["evidence"]


def test_an_earlier_turn_is_evidence_only_if_this_one_looked_nothing_up():
    graph, _ = agent(LOOK, RIGHT, RIGHT, search("Nothing found."), RIGHT, checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    verdicts = [graph.invoke(ASK, thread)["answer_check"]["verdict"] for _ in range(3)]
    assert verdicts == ["true", "true", "undecided"]


@pytest.mark.parametrize(
    "result",
    [
        [{"type": "text", "text": CITY}, {"type": "image", "url": "rome.png"}],
        [{"type": "search_result", "title": "Guide", "content": [{"type": "text", "text": CITY}]}],
        [{"type": "document", "source": {"type": "text", "data": CITY}}],
        [{"type": "json", "json": {"about": CITY}}],
        json.dumps({"about": CITY}).replace("R", "\\u0052"),
        [Document(CITY)],
    ],
    ids=["text", "search result", "document", "json", "escapes", "Document"],
)
def test_a_result_of_any_shape_is_evidence_under_its_call(result):
    (source,) = sources(agent(search(result), RIGHT)[0].invoke(ASK))
    assert CITY in source["quote"] and source["title"] == "search (query: Rome)"


@pytest.mark.parametrize("mode", ["annotate", "revise"])
def test_results_and_the_question_outlive_a_summary_in_mid_turn(mode):
    summary = Scripted(override=lambda *_: "We looked things up.")
    summarising = SummarizationMiddleware(summary, trigger=("messages", 4), keep=("messages", 1))
    model = judge()
    graph, _ = agent(LOOK, search("Oslo is cold."), RIGHT, model=model, others=[summarising], mode=mode)
    state = graph.invoke(ASK)
    assert not any(CITY in message.text for message in state["messages"])
    assert state["answer_check"]["verdict"] == "true"
    assert f'Customer: "Where is Rome?"\nReply: "{RIGHT}"' in model.questions[0] + model.questions[1]


def test_the_ledger_keeps_each_claim(tmp_path):
    ledger = Ledger(tmp_path / "ledger.db")
    (claim,) = agent(LOOK, WRONG, ledger=ledger)[0].invoke(ASK)["answer_check"]["claims"]
    assert ledger.get(claim["id"]).verdict == "false"


def test_a_failed_tool_shows_nothing():
    check = agent(("missing", {}), RIGHT)[0].invoke(ASK)["answer_check"]
    assert (check["verdict"], len(check["claims"][0]["arguments"])) == ("undecided", 1)


def test_a_check_that_fails_marks_the_answer_and_keeps_it():
    state = agent(LOOK, RIGHT, model=Scripted(override=lambda *_: "Hmm."))[0].invoke(ASK)
    assert state["messages"][-1].text == f"{RIGHT}\n\nFact check:\n- This answer could not be checked."
    assert state["answer_check"]["skipped"][0]["error"]


def test_a_wrong_mode_or_setting_is_refused():
    with pytest.raises(InputError, match="evidense"):
        AnswerGuard(evidense="Rome is old.")
    with pytest.raises(InputError, match="annotate"):
        AnswerGuard(mode="block")
