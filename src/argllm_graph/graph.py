"""The verifier as a LangGraph graph.

START -> retrieve -> generate -> score -> semantics -> review -> END
                       ^   |                  ^          |
                       +---+ next level       +-- edits -+
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NotRequired, Unpack

from langchain_core.runnables import RunnableLambda
from langgraph.channels import EphemeralValue
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from argllm_graph.errors import ArgLLMError
from argllm_graph.evidence import Evidence, text_evidence
from argllm_graph.models import ModelLike
from argllm_graph.nodes import review as reviewing
from argllm_graph.nodes.retrieve import retrieve
from argllm_graph.options import Options
from argllm_graph.state import PROGRESS, Json, Stage, Work
from argllm_graph.threads import async_twin
from argllm_graph.verifier import STAGES, Verifier, VerifierSettings

ROUTES: dict[Stage, list[str]] = {
    "retrieve": ["generate", "score"],
    "generate": ["generate", "score", "review"],
    "score": ["semantics", "review"],
    "semantics": ["review", "generate", "score"],
    "review": [END, "semantics", "review"],
}


class Input(TypedDict):
    claim: str
    context: NotRequired[str | None]
    evidence: NotRequired[list[str | Json] | None]


class Output(TypedDict):
    verification: Json


class State(Work, total=False):
    # These last one step, so a second claim on a thread inherits nothing from the first.
    claim: Annotated[str, EphemeralValue]
    context: Annotated[str | None, EphemeralValue]
    evidence: Annotated[list[str | Json] | None, EphemeralValue]


def create_verifier(
    model: ModelLike = None,
    *,
    review: bool = False,
    checkpointer: Checkpointer = None,
    name: str = "verifier",
    **settings: Unpack[VerifierSettings],
) -> CompiledStateGraph[State, Options, Input, Output]:
    """A graph from `{"claim": ...}` to `{"verification": ...}`. With `review`, it pauses to be contested.

    A run's `context` may replace any of the `Options`.
    """
    verifier = Verifier(model, **settings)
    builder = StateGraph(State, context_schema=Options, input_schema=Input, output_schema=Output)
    nodes: dict[Stage, Callable[[State], Work]] = {
        "retrieve": partial(_begin, verifier),
        **{stage: partial(_advance, verifier, stage) for stage in STAGES},
        "review": reviewing.review if review else lambda _: {"next": "__end__"},
    }
    for stage, node in nodes.items():
        builder.add_node(stage, _sync_and_async(stage, node))
        builder.add_conditional_edges(stage, _next, ROUTES[stage])
    builder.add_edge(START, "retrieve")
    return builder.compile(checkpointer=checkpointer, name=name)


def _next(state: State) -> Stage:
    return state["next"]


def _begin(verifier: Verifier, state: State) -> Work:
    options = verifier.options
    # As a node of another graph, this one is handed that graph's context.
    if isinstance(chosen := get_runtime().context, Options):
        options = options.replacing(chosen.model_dump(exclude_unset=True))
    given = state.get("evidence")
    evidence = None if given is None else Evidence(text_evidence(given))
    return retrieve(state.get("claim", ""), state.get("context"), evidence, options, verifier.resources)


def _advance(verifier: Verifier, stage: Stage, state: State) -> Work:
    try:
        return STAGES[stage](state, verifier.resources)
    except ArgLLMError as error:
        if state["verification"] is None:
            raise
        return reviewing.back_to_review(state, error)


def _sync_and_async(stage: Stage, node: Callable[[State], Work]) -> RunnableLambda[Any, Work]:
    def run(state: State) -> Work:
        if stage in PROGRESS:
            get_stream_writer()({"stage": stage, "message": PROGRESS[stage]})
        return node(state)

    return RunnableLambda(run, async_twin(run), name=stage)
