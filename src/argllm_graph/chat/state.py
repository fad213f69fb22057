"""The state of a chat. Apart from its messages it is plain JSON."""

from typing import Annotated, Literal, NotRequired

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from argllm_graph.state import Json


class Move(TypedDict):
    """What the latest message asks for, and so which node comes next."""

    node: Literal["verify", "contest", "answer"]
    claim: NotRequired[str]
    edits: NotRequired[list[Json]]
    lines: NotRequired[list[str]]
    show: NotRequired[bool]
    """Answer with the whole tree."""


class Transcript(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    verification: Json | None
    """The one being talked about."""


class Chat(Transcript, total=False):
    move: Move
    earlier: list[Json]
    """The thread's other verifications, where there is no ledger to keep them."""
    unfinished: str | None
    """Words that were answered with a question, which the next message may complete."""
    offered: list[Json]
    """The edits of the what-if just answered."""
