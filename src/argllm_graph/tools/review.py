"""Pause an agent once for all the claims that it sent to be verified in one step.

A chat interface answers one interrupt at a time, and names none. So the step's last call verifies every claim
and holds the reviews, while the others leave a placeholder that its results replace.
"""

import hashlib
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
from argllm_graph.jobs import side_by_side
from argllm_graph.nodes.review import answered, ask
from argllm_graph.nodes.review_form import one_each
from argllm_graph.resuming import checkpointer_in
from argllm_graph.run import Run
from argllm_graph.state import Input, Json, State, Work
from argllm_graph.tools.calls import Verify
from argllm_graph.tools.state import state_of

UP_TO_THE_REVIEW: Json = {"interrupt_before": ["review"], "output_keys": list(Work.__annotations__)}


class CannotPauseError(ArgLLMError):
    """Review was asked for where nothing could resume it. The developer has to hear this, not the agent."""


class Reviews(TypedDict, total=False):
    claims: list[Json]
    reviews: list[Work]
    """The verifier's state for each claim. One without a `verification` failed, and has the `problem`."""
    unseen: Annotated[bool, UntrackedValue]


def calls_of_the_step(runtime: ToolRuntime[Any, Any]) -> tuple[dict[str, Verify], bool]:
    """The sound calls to this tool that have no result yet, and whether the state replaces messages by id."""
    messages = state_of(runtime).get("messages") or []
    finished = {getattr(message, "tool_call_id", None) for message in messages}
    asked: Sequence[ToolCall] = next(
        (m.tool_calls for m in reversed(messages) if getattr(m, "tool_calls", None)), []
    )
    name = next((call["name"] for call in asked if call["id"] == runtime.tool_call_id), None)
    calls = {}
    for call in asked:
        if call["name"] == name and call["id"] and call["id"] not in finished:
            with suppress(ValidationError):
                calls[call["id"]] = Verify(**call["args"])
    return calls, all(getattr(message, "id", None) for message in messages)


class Reviewer:
    def __init__(self, run: Run) -> None:
        self._run = run
        builder = StateGraph(Reviews)
        builder.add_node("verify", graph.Node(self._verify)).add_edge(START, "verify")
        builder.add_node("review", graph.Node(self._review))
        for node in ("verify", "review"):
            builder.add_conditional_edges(node, until_all_are_reviewed)
        self._graph = builder.compile(name="reviews")

    def __call__(self, calls: Sequence[Verify], config: RunnableConfig) -> list[Work]:
        reviews: list[Work] = self._graph.invoke(
            {"claims": [call.to_input() for call in calls]}, config, durability="exit"
        )["reviews"]
        return reviews

    def left_by_first_release(self, call: Verify, call_id: str | None, config: RunnableConfig) -> Work | None:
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
        return {
            "claims": [],
            "unseen": True,
            "reviews": side_by_side([partial(self._begin, claim) for claim in state["claims"]]),
        }

    def _begin(self, claim: Mapping[str, Any]) -> Work:
        try:
            return graph.invoke(self._run, State(**claim), None, **UP_TO_THE_REVIEW)  # type: ignore[typeddict-item]
        except ArgLLMError as error:
            return {"verification": None, "problem": str(error), "approved": True}

    def _review(self, state: Reviews) -> Reviews:
        reviews = [review.copy() for review in state["reviews"]]
        waiting = [review for review in reviews if not review["approved"]]
        if (reply := ask(waiting, state.get("unseen", False))) is None:
            return {}
        answers = [reply]  # One that cannot be shared out goes whole to the first review, which says why.
        with suppress(ArgLLMError):
            answers = each if len(each := one_each(reply)) <= len(waiting) else answers
        for review, answer in zip(waiting, answers, strict=False):
            review |= answered(review, answer, self._run, partial(graph.preview, self._run))
            if review["edits"]:
                review |= graph.invoke(self._run, review, None, **UP_TO_THE_REVIEW)
        return {"reviews": reviews, "unseen": True}


def until_all_are_reviewed(state: Reviews) -> Literal["review", "__end__"]:
    return "__end__" if all(review["approved"] for review in state["reviews"]) else "review"
