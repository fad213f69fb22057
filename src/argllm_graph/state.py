"""The state that the stages pass along. It is plain JSON, so any checkpointer can store it."""

from typing import Annotated, Any, Literal, NotRequired

from langgraph.channels import EphemeralValue, UntrackedValue
from pydantic import Field
from typing_extensions import TypedDict

from argllm_graph.verification import Actor, Origin, Relation

Stage = Literal["retrieve", "generate", "score", "semantics", "review", "edit"]
Json = dict[str, Any]

PROGRESS: dict[Stage, str] = {
    "retrieve": "Reading the claim and any evidence",
    "generate": "Arguing for and against",
    "score": "Scoring the arguments",
    "semantics": "Computing the verdict",
    "edit": "Making the edits",
}


class Inquiry(TypedDict):
    """What is being verified, and how. A run's context is not checkpointed, so its options live here."""

    claim: str
    context: str | None
    options: Json
    evidence: bool
    unread_passages: NotRequired[int]
    unread_files: NotRequired[list[str]]
    corrections: NotRequired[list[Json]]
    related: NotRequired[list[Json]]


class Candidate(TypedDict):
    """A statement on its way into the tree. Its label is provisional until its side is known."""

    id: str
    parent: str | None
    parent_text: str
    relation: Relation | None
    text: str
    origin: Origin
    truncated: NotRequired[bool]
    source: NotRequired[Json]
    base_score: NotRequired[float]
    raw_score: NotRequired[float | None]
    asked_for: NotRequired[Relation | None]


class Topic(TypedDict):
    """A statement that is still to be argued about, `levels` deep."""

    id: str
    text: str
    levels: int
    asked_before: NotRequired[int]
    """Arguments a side that it has had already: asking the same way again would only repeat them."""


class State(TypedDict, total=False):
    inquiry: Inquiry
    retrieved: Json | None
    """The passages that are still to be judged."""
    topics: list[Topic]
    candidates: list[Candidate]
    dropped: list[Json]
    usage: Json
    settings: Json
    verification: Json | None
    edits: list[Json]
    """Edits still to be made. The first may be waiting for `candidates`."""
    actor: Actor
    author: str | None
    group: str
    """The `edits` are undone together."""
    reviewed_revision: int
    """The revision that the reviewer saw before their latest edits."""
    approved: bool
    """No review is wanted, or it is over once the `edits` are made."""
    sign_off: Json | None
    """The reviewer's decision, which waits for the `edits` that came with it."""
    memory: Json | None
    """Of the conversation with the reviewer."""
    turn: Json | None
    """Its last reply: `lines`, and any `proposal`."""
    problem: str | None
    """Why the reviewer's last answer was not taken."""
    # These last one step, so a second claim on a thread inherits nothing from the first.
    claim: Annotated[str, EphemeralValue]
    context: Annotated[str | None, EphemeralValue]
    evidence: Annotated[Any, EphemeralValue]
    unseen: Annotated[bool, UntrackedValue]
    """The state has changed since the run last paused. It is not checkpointed, so a resume finds it unset."""


class Input(TypedDict):
    claim: Annotated[str, Field(description='One statement, such as "Bats are blind."')]
    context: NotRequired[Annotated[str | None, Field(description="Facts to take as true. Not the settings.")]]
    evidence: NotRequired[Annotated[list[str | Json] | None, Field(description="Texts to judge it by.")]]


class Output(TypedDict):
    verification: Json


class Event(TypedDict):
    """A stage begins. The arguments are those written by then, with a `base_score` once they are scored."""

    stage: Stage
    message: str
    arguments: list[Candidate]


def event_for(stage: Stage, state: State) -> Event:
    so_far = [] if stage == "retrieve" else state["candidates"]
    return {"stage": stage, "message": PROGRESS[stage], "arguments": so_far}


def blank_slate() -> State:
    return {"retrieved": None, "topics": [], "candidates": [], "dropped": [], "usage": {}, "settings": {}}
