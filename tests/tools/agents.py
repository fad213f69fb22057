"""An agent whose tool calls are dictated by the test, and a plain graph around a `ToolNode`."""

import json
import random
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from tests.scripted import Scripted

THREAD = {"configurable": {"thread_id": "1"}}
TRUTHS = {"Cats purr": 0.9, "Pigs fly": 0.1, "Owls hoot": 0.7}


def verify(claim="Bats are blind.", **more):
    return {"name": "verify_claim", "args": {"claim": claim, **more}}


def contest(*edits, **more):
    return {"name": "contest_verification", "args": {"edits": edits, **more}}


def explain(**args):
    return {"name": "explain_verification", "args": args}


def set_score(target, score):
    return {"op": "set_score", "target": target, "score": score}


def asking(*calls):
    return {"messages": [{"role": "user", "content": json.dumps(calls)}]}


def obey(state):
    last = state["messages"][-1]
    if last.type != "human":
        return {"messages": [AIMessage("Done.")]}
    calls = [call | {"id": uuid.uuid4().hex} for call in json.loads(last.text)]
    return {"messages": [AIMessage("", tool_calls=calls)]}


class Obedient(BaseChatModel):
    @property
    def _llm_type(self):
        return "obedient"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=obey({"messages": messages})["messages"][0])])


def agent(middleware, checkpointer=None, *others):
    return create_agent(Obedient(), middleware=[middleware, *others], checkpointer=checkpointer)


def tool_node(middleware, checkpointer=None, **options):
    builder = StateGraph(MessagesState).add_sequence([obey, ("tools", ToolNode(middleware.tools, **options))])
    return builder.add_edge(START, "obey").compile(checkpointer=checkpointer)


def shuffled(seed):
    rng = random.Random(seed)
    return Scripted(truths=TRUTHS, delay=lambda question: rng.random() / 50)


def results(state):
    """The results of the latest calls, in the order of the calls."""
    calls = next(m.tool_calls for m in reversed(state["messages"]) if getattr(m, "tool_calls", None))
    by_id = {m.tool_call_id: m for m in state["messages"] if m.type == "tool"}
    return [by_id[call["id"]] for call in calls]


async def run(graph, given, asynchronous):
    return await graph.ainvoke(given, THREAD) if asynchronous else graph.invoke(given, THREAD)
