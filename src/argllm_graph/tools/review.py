"""Pause an agent once for all the claims that it sent to be verified in one step.

A chat interface answers one interrupt at a time, and names none. So the step's last call verifies every claim
and holds the reviews, while the others hand it their claims and leave a placeholder that its results replace.
A state that cannot replace messages by id reviews one claim a step, and the agent sends the others again.
"""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

from langchain_core.messages import ToolCall
from langchain_core.runnables import RunnableConfig
from langgraph.channels import UntrackedValue
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolRuntime
from pydantic import ValidationError
from typing_extensions import TypedDict

from argllm_graph import graph
from argllm_graph.errors import ArgLLMError
from argllm_graph.nodes.review import answered, asking
from argllm_graph.nodes.review_form import one_each
from argllm_graph.resuming import checkpointer_in
from argllm_graph.run import Run
from argllm_graph.state import Input, Json, State
from argllm_graph.threads import side_by_side
from argllm_graph.tools.calls import Verify
from argllm_graph.tools.state import state_of

UP_TO_THE_REVIEW: Json = {"interrupt_before": ["review"], "output_keys": list(State.__annotations__)}
HANDOVER_SECONDS = 5
"""A call that has not come by then was stopped by other middleware, or is told to call again."""
_MOST_HANDED_OVER = 10_000


class CannotPauseError(ArgLLMError):
    """Review was asked for where nothing could resume it. The developer has to hear this, not the agent."""


class Reviews(TypedDict, total=False):
    step: str | None
    calls: list[str]
    """Their ids, the reviewing call's last."""
    claim: Json | None
    """The reviewing call's own."""
    reviews: list[State]
    """The verifier's state for each call. One without a `verification` failed, and has the `problem`."""
    unseen: Annotated[bool, UntrackedValue]


def calls_of_the_step(runtime: ToolRuntime[Any, Any]) -> tuple[list[str], bool]:
    """The sound calls to this tool that have no result yet, and whether the state replaces messages by id."""
    messages = state_of(runtime).get("messages") or []
    asked: Sequence[ToolCall] = []
    finished = set()
    for message in reversed(messages):  # No further back, where some servers have used the same ids.
        if asked := getattr(message, "tool_calls", []):
            break
        finished.add(getattr(message, "tool_call_id", None))
    name = next((call["name"] for call in asked if call["id"] == runtime.tool_call_id), None)
    calls = []
    for call in asked:
        if call["name"] == name and call["id"] and call["id"] not in finished:
            with suppress(ValidationError):
                Verify(**call["args"])
                calls.append(call["id"])
    return calls, all(getattr(message, "id", None) for message in messages)


class Reviewer:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._handed_over: dict[tuple[str | None, str], Json] = {}
        self._arrival = threading.Condition()
        builder = StateGraph(Reviews)
        builder.add_node("verify", graph.Node(self._verify)).add_edge(START, "verify")
        builder.add_node("review", graph.Node(self._review))
        for node in ("verify", "review"):
            builder.add_conditional_edges(node, until_all_are_reviewed)
        self._graph = builder.compile(name="reviews")

    def hand_over(self, step: str | None, call_id: str, call: Verify) -> None:
        """The message that asked for a call does not show what middleware has made of it since."""
        with self._arrival:
            self._handed_over[step, call_id] = call.to_input()
            if len(self._handed_over) > _MOST_HANDED_OVER:
                del self._handed_over[next(iter(self._handed_over))]
            self._arrival.notify_all()

    def __call__(
        self, step: str | None, calls: list[str], last: Verify, config: RunnableConfig
    ) -> dict[str, State]:
        given = Reviews(step=step, calls=calls, claim=last.to_input())
        ended = self._graph.invoke(given, config, durability="exit")
        return dict(zip(ended["calls"], ended["reviews"], strict=True))

    def left_by_first_release(
        self, call: Verify, call_id: str | None, config: RunnableConfig
    ) -> State | None:
        """Carry on a review that release 0.1.0 paused, each in a subgraph of its own, if there is one."""
        if not (saver := checkpointer_in(config)):
            raise CannotPauseError(
                "A review pauses for a person, and nothing here could resume it. Run the tool in an agent or "
                "graph that has a checkpointer, such as checkpointer=InMemorySaver(), or leave out review."
            )
        around, digest = config["configurable"], hashlib.sha256(ascii((call_id, call)).encode()).hexdigest()
        place = {
            "thread_id": str(around["thread_id"]),
            "checkpoint_ns": f"{around['checkpoint_ns']}|review:{digest[:32]}",
        }
        if not saver.get_tuple({"configurable": place}):
            return None
        own: RunnableConfig = {"configurable": around | place}
        ended: Any = graph.wired(self._run).compile().invoke(Input(claim=call.claim), own)
        return State(verification=ended["verification"])

    def _verify(self, state: Reviews) -> Reviews:
        *others, own = state["calls"]
        awaited, handed = [(state["step"], id) for id in others], self._handed_over
        with self._arrival:
            self._arrival.wait_for(lambda: all(key in handed for key in awaited), HANDOVER_SECONDS)
            claims = {key[1]: handed.pop(key) for key in awaited if key in handed}
        claims[own] = state["claim"] or {}
        return {
            "calls": [*claims],
            "claim": None,
            "unseen": True,
            "reviews": side_by_side([partial(self._begin, claim) for claim in claims.values()]),
        }

    def _begin(self, claim: Mapping[str, Any]) -> State:
        try:
            return graph.invoke(self._run, State(**claim), None, **UP_TO_THE_REVIEW)  # type: ignore[typeddict-item]
        except ArgLLMError as error:
            return {"verification": None, "problem": str(error), "approved": True}

    def _review(self, state: Reviews) -> Reviews:
        reviews = [review.copy() for review in state["reviews"]]
        waiting = [review for review in reviews if not review["approved"]]
        with asking(waiting, state.get("unseen", False)) as reply:
            if reply is None:
                return {}
            self._share_out(reply, waiting)
        return {"reviews": reviews, "unseen": True}

    def _share_out(self, reply: object, waiting: Sequence[State]) -> None:
        answers = [reply]  # One that cannot be shared out goes whole to the first review, which says why.
        with suppress(ArgLLMError):
            answers = each if len(each := one_each(reply)) <= len(waiting) else answers
        for review, answer in zip(waiting, answers, strict=False):
            review |= answered(review, answer, self._run, partial(graph.preview, self._run))
            if review["edits"]:
                review |= graph.invoke(self._run, review, None, **UP_TO_THE_REVIEW)


def until_all_are_reviewed(state: Reviews) -> Literal["review", "__end__"]:
    return "__end__" if all(review["approved"] for review in state["reviews"]) else "review"
