"""The graph that every entry point runs.

START -> retrieve -> generate -> score -> semantics -> review -> END
                       ^          ^ |                   |  ^
                       +----------+ +-----> edit <------+  |
                        what an edit lacks  |  +-----------+
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, Unpack

from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Checkpointer, RetryPolicy

from argllm_graph.errors import ArgLLMError
from argllm_graph.evidence import Evidence, text_evidence
from argllm_graph.models import ModelLike
from argllm_graph.nodes.edit import edit, editing
from argllm_graph.nodes.generate import generate
from argllm_graph.nodes.precedents import recall
from argllm_graph.nodes.retrieve import retrieve
from argllm_graph.nodes.review import back_to_review, review
from argllm_graph.nodes.score import score
from argllm_graph.nodes.semantics import semantics
from argllm_graph.options import Options
from argllm_graph.resuming import guarded
from argllm_graph.run import Review, Run, VerifierSettings
from argllm_graph.state import PROGRESS, Input, Output, Stage, State, event_for
from argllm_graph.threads import check_cancelled, in_thread
from argllm_graph.verification import Actor, Edit, Verification, new_id

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

Graph = CompiledStateGraph[State, Options, Input, Output]


def begin(state: State) -> Literal["retrieve", "edit"]:
    return "edit" if state.get("edits") and "claim" not in state else "retrieve"


def after_retrieve(state: State) -> Literal["generate", "score"]:
    return "generate" if state["topics"] else "score"


def after_generate(state: State) -> Literal["generate", "score", "review"]:
    return "review" if state["problem"] else after_retrieve(state)


def after_score(state: State) -> Literal["generate", "semantics", "edit", "review"]:
    if state["problem"]:
        return "review"
    if state["topics"]:
        return "generate"
    return "edit" if state["edits"] else "semantics"


def after_verdict(state: State) -> Literal["review", "__end__"]:
    return "__end__" if state["approved"] and not state["edits"] else "review"


def after_review(state: State) -> Literal["edit", "review", "__end__"]:
    return "edit" if state["edits"] else after_verdict(state)


def after_edit(state: State) -> Literal["generate", "score", "review", "__end__"]:
    return after_retrieve(state) if state["edits"] else after_verdict(state)


def _retrieve(state: State, run: Run) -> State:
    # Only Python can make an `Evidence`, so input that came as JSON is never more than text.
    given = state.get("evidence")
    evidence = given if given is None or isinstance(given, Evidence) else Evidence(text_evidence(given))
    start = partial(
        retrieve, state.get("claim", ""), state.get("context"), evidence, run.options, run.resources
    )
    return recall(start, run.ledger, run.resources) if run.ledger and run.precedents else start(None)


NODES: dict[Stage, tuple[Callable[[State, Run], State], Callable[[State], str]]] = {
    "retrieve": (_retrieve, after_retrieve),
    "generate": (lambda state, run: generate(state, run.resources), after_generate),
    "score": (lambda state, run: score(state, run.resources), after_score),
    "semantics": (semantics, after_verdict),
    "review": (lambda state, run: review(state, run, partial(preview, run)), after_review),
    "edit": (edit, after_edit),
}


def create_verifier(
    model: ModelLike = None,
    *,
    review: Review = False,
    ledger: "Ledger | None" = None,
    checkpointer: Checkpointer = None,
    retry_policy: RetryPolicy | Sequence[RetryPolicy] | None = None,
    name: str = "verifier",
    **settings: Unpack[VerifierSettings],
) -> Graph:
    """A graph from `{"claim": ...}` to `{"verification": ...}`.

    It pauses to be contested if `review` is True, or "undecided" and the verdict is, or a function that says
    so of the verification. A run's `context` may replace any of the `Options`.
    """
    builder = wired(Run.of(model, ledger, settings, review), retry_policy)
    graph = builder.compile(checkpointer=checkpointer, name=name)
    return guarded(graph) if isinstance(checkpointer, BaseCheckpointSaver) else graph


def invoke(run: Run, state: State, config: RunnableConfig | None, **how: Any) -> State:
    """Run from a claim, or from edits, as a child of the caller's trace and apart from its checkpoints."""
    # Given a thread of its own, LangGraph does not number this run among the subgraphs of the calling node.
    around = ensure_config(config)["configurable"].items()
    apart = {key: value for key, value in around if not key.startswith(("__", "checkpoint"))}
    own: RunnableConfig = {
        "run_name": "verify" if "claim" in state else "contest",
        **(config or {}),
        "recursion_limit": 100_000,  # The caller's limit counts its own steps. Ours end with the edits.
        "configurable": apart,
    }
    return _compiled().invoke(state, own, context=run, **how)  # type: ignore[no-any-return]


def contested(
    run: Run,
    v: Verification,
    edits: Sequence[Edit],
    actor: Actor,
    author: str | None,
    group: str | None = None,
    config: RunnableConfig | None = None,
) -> Verification:
    if not edits or v.has_group(group):
        return run.keep(v)
    state = editing(v, edits, run) | State(actor=actor, author=author, group=group or new_id())
    return Verification.load(invoke(replace(run, review=False), state, config)["verification"] or {})


def preview(run: Run, v: Verification, edits: Sequence[Edit], author: str | None = None) -> Verification:
    """What a person's edits would make of `v`. Nothing is stored."""
    return contested(replace(run, store=False), v, edits, "person", author)


@cache
def _compiled() -> Any:
    """Compiling takes longer than a run, so calls share one graph and bring their `Run` as its context."""
    return wired(None).compile(checkpointer=False, name="verifier")


def wired(
    bound: Run | None, retry_policy: RetryPolicy | Sequence[RetryPolicy] | None = None
) -> StateGraph[State, Options, Input, Output]:
    # A graph that is handed out starts only from a claim: its caller may be anyone who can reach a server.
    takes: Any = Input if bound else State
    builder = StateGraph[State, Options, Input, Output](
        State, context_schema=RunOptions, input_schema=takes, output_schema=Output
    )
    if bound:
        builder.add_edge(START, "retrieve")
    else:
        builder.add_conditional_edges(START, begin)
    for stage, (work, route) in NODES.items():
        builder.add_node(stage, Node(partial(_step, stage, work, bound)), retry_policy=retry_policy)
        builder.add_conditional_edges(stage, route)
    return builder


class RunOptions(Options):
    """The settings of one run, in place of those that the graph was made with."""

    def __init__(self, **given: Any) -> None:
        super().__init__(**Options().replacing(given).model_dump(exclude_unset=True))


def _step(stage: Stage, work: Callable[[State, Run], State], bound: Run | None, state: State) -> State:
    check_cancelled()
    runtime = get_runtime()
    run: Any = bound or runtime.context
    # As a node of another graph, this one is handed that graph's context.
    if isinstance(runtime.context, Options):
        run = replace(run, options=run.options.replacing(runtime.context.model_dump(exclude_unset=True)))
    if stage in PROGRESS:
        runtime.stream_writer(event := event_for(stage, state))
        if run.on_event:
            run.on_event(event)
    try:
        if stage in ("retrieve", "edit") and run.ledger is not None:
            run.ledger.connect()  # Fail before the model is paid.
        update = work(state, run)
    except ArgLLMError as error:
        if not (run.review and stage != "retrieve" and state["edits"]):
            raise
        update = back_to_review(state, error, run)
    return update | State(unseen=True) if run.review else update


@dataclass(eq=False)
class Node(Runnable[Any, Any]):
    """A function as a node of `invoke` and `ainvoke` alike, which a cancel reaches.

    LangGraph would run a plain one on the event loop's few threads, and trace a `RunnableLambda` twice.
    """

    work: Callable[[Any], Any]

    def invoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Any:
        return self.work(input)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> Any:
        return await in_thread(self.work, input)
