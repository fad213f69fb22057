"""The chat as a LangGraph graph.

START -> understand -> verify | contest | answer -> END
"""

from typing import Unpack

from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from argllm_graph.chat.host import Host
from argllm_graph.chat.state import Chat, Transcript
from argllm_graph.ledger import Ledger
from argllm_graph.models import ModelLike
from argllm_graph.threads import async_twin
from argllm_graph.verifier import Verifier, VerifierSettings

ChatGraph = CompiledStateGraph[Chat, None, Transcript, Transcript]


def create_chat(
    model: ModelLike = None,
    ledger: Ledger | None = None,
    checkpointer: Checkpointer = None,
    *,
    author: str | None = None,
    **settings: Unpack[VerifierSettings],
) -> ChatGraph:
    """A graph over `messages`, in which a person states claims, asks about verdicts and objects to them.

    Its output also holds the `verification` being talked about. Nothing is stored unless given a `ledger`.
    """
    return wire(Host(Verifier(model, **settings), ledger, author), checkpointer)


def wire(host: Host, checkpointer: Checkpointer) -> ChatGraph:
    builder = StateGraph(Chat, input_schema=Transcript, output_schema=Transcript)
    replies = {"verify": host.verify, "contest": host.contest, "answer": host.answer}
    for name, node in {"understand": host.understand, **replies}.items():
        builder.add_node(name, RunnableLambda(node, async_twin(node), name=name))
    builder.add_edge(START, "understand")
    builder.add_conditional_edges("understand", _next, list(replies))
    for name in replies:
        builder.add_edge(name, END)
    return builder.compile(checkpointer=checkpointer, name="chat")


def _next(state: Chat) -> str:
    return state["move"]["node"]
