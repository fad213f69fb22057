"""The verify, explain and contest calls as LangChain tools."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from langchain_core.messages import ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command

from argllm_graph.errors import ArgLLMError, NotFoundError
from argllm_graph.models import ModelLike
from argllm_graph.resuming import LateAnswerError
from argllm_graph.run import Review
from argllm_graph.state import Json, State
from argllm_graph.threads import in_thread
from argllm_graph.tools import calls
from argllm_graph.tools.calls import Call, Contest, Explain, Result, Verify, complaint
from argllm_graph.tools.review import CannotPauseError, Reviewer, calls_of_the_step
from argllm_graph.tools.state import Conversation, Steps
from argllm_graph.verification import StoredEdit, Verification, words
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

C = TypeVar("C", bound=Call)
Runtime = ToolRuntime[Any, Any] | None
Outcome = Result | ToolMessage | Command[Any]

WAITING = f"{Verify.failure} It waits behind another claim's review. If you read this, call again."


def verify_claim_tool(
    model: ModelLike = None,
    *,
    review: Review = False,
    ledger: "Ledger | None" = None,
    **settings: Unpack[VerifierSettings],
) -> BaseTool:
    """A tool that gives the calling model a short text, and carries the record as its artifact.

    With `review` it pauses for a person, which needs a graph with a checkpointer around it.
    """
    return verify_tool(Verifier(model, ledger=ledger, **settings), review)


def verify_tool(verifier: Verifier, review: Review) -> BaseTool:
    def verify(call: Verify, runtime: Runtime) -> Outcome:
        stream = runtime.stream_writer if runtime else None
        return calls.verified(verifier.verify(**call.to_input(), on_event=stream))

    if not review:
        return _tool(Verify, verify)
    reviewer = Reviewer(replace(verifier.run(), review=review))

    def verify_and_pause(call: Verify, runtime: Runtime) -> Outcome:
        config, own = ensure_config(), runtime.tool_call_id if runtime else None
        if earlier := reviewer.left_by_first_release(call, own, config):
            return _reviewed(earlier)
        together, replaceable = calls_of_the_step(runtime) if runtime else ([], False)
        step = runtime.execution_info.checkpoint_id if runtime and runtime.execution_info else None
        if own and own in together[:-1]:
            reviewer.hand_over(step, own, call)
            return _message(own, WAITING, status="error")
        reviews = reviewer(step, together if own in together and replaceable else [own or ""], call, config)
        if len(reviews) == 1:
            return _reviewed(*reviews.values())
        return Command(update={"messages": list(map(_message_for, reviews, reviews.values()))})

    return _tool(Verify, verify_and_pause)


def _reviewed(review: State) -> Result:
    if review["verification"] is None:
        raise ArgLLMError(review["problem"])
    return calls.verified(Verification.load(review["verification"]))


def _message_for(call_id: str, review: State) -> ToolMessage:
    try:
        result = _reviewed(review)
    except ArgLLMError as error:
        return _message(call_id, f"{Verify.failure} {error}", status="error")
    return _message(call_id, result.text, artifact=result.verification.to_dict())


def _message(call_id: str, text: str, **more: Any) -> ToolMessage:
    # Some servers number their calls from 0 in every reply, so the id also holds the step.
    step = ensure_config()["metadata"].get("langgraph_step")
    return ToolMessage(text, name=Verify.name, tool_call_id=call_id, id=f"review-{step}-{call_id}", **more)


def follow_up_tools(verifier: Verifier) -> list[BaseTool]:
    """The tools that explain and contest what has been verified in a conversation."""
    steps = Steps()

    def conversation(runtime: Runtime) -> Conversation:
        if runtime is None:
            raise NotFoundError("This tool reads a conversation. Run it in an agent or a ToolNode.")
        return Conversation(runtime, steps, verifier.ledger)

    def explain(call: Explain, runtime: Runtime) -> Result:
        records = conversation(runtime)
        result = calls.explain(call, records)
        clashes = [StoredEdit(**edit).request() for edit in records.unapplied(result.verification.id)]
        notes = [f"Not applied, because another edit came first: {words.request(edit)}." for edit in clashes]
        return Result("\n".join([result.text, *notes]), result.verification)

    def contest(call: Contest, runtime: Runtime) -> Result:
        agent = ensure_config()["metadata"].get("lc_agent_name")
        return calls.contest(call, conversation(runtime), verifier, agent)

    return [_tool(Explain, explain), _tool(Contest, contest)]


def _tool(kind: type[C], answer: Callable[[C, Runtime], Outcome]) -> BaseTool:
    # LangGraph injects `runtime` only under exactly this annotation, and a direct call has none.
    def run(*first: str, runtime: ToolRuntime = None, **fields: Any) -> tuple[Any, Json | None]:  # type: ignore[assignment]
        fields |= dict(zip(kind.model_fields, first, strict=False))
        try:
            outcome = answer(kind(**fields), runtime)
        except (CannotPauseError, LateAnswerError):
            raise
        except ArgLLMError as error:
            raise ToolException(f"{kind.failure} {error}") from None
        return (
            (outcome.text, outcome.verification.to_dict()) if isinstance(outcome, Result) else (outcome, None)
        )

    async def arun(*first: str, runtime: ToolRuntime = None, **fields: Any) -> tuple[Any, Json | None]:  # type: ignore[assignment]
        return await in_thread(run, *first, runtime=runtime, **fields)

    return StructuredTool(
        name=kind.name,
        description=kind.description,
        args_schema=kind,
        func=run,
        coroutine=arun,
        response_format="content_and_artifact",
        handle_tool_error=True,
        handle_validation_error=lambda error: f"{kind.failure} {complaint(error)}",  # type: ignore[arg-type]
    )
