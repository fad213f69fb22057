"""The verify, explain and contest calls as LangChain tools."""

from collections.abc import Callable
from typing import Any, TypeVar, Unpack

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime

from argllm_graph.errors import ArgLLMError, NotFoundError
from argllm_graph.graph import create_verifier
from argllm_graph.models import ModelLike
from argllm_graph.state import Json
from argllm_graph.threads import in_thread
from argllm_graph.tools import results
from argllm_graph.tools.calls import Call, Contest, Explain, Verify, complaint
from argllm_graph.tools.conversation import Conversation, Steps
from argllm_graph.tools.results import Result
from argllm_graph.tools.review import CannotPauseError, reviewed
from argllm_graph.verification import StoredEdit, words
from argllm_graph.verifier import Verifier, VerifierSettings

C = TypeVar("C", bound=Call)
Runtime = ToolRuntime[Any, Any] | None


def verify_claim_tool(
    model: ModelLike = None, *, review: bool = False, **settings: Unpack[VerifierSettings]
) -> BaseTool:
    """A tool that gives the calling model a short text, and carries the record as its artifact.

    With `review` it pauses for a person, which needs a graph with a checkpointer around it.
    """
    if not review:
        verifier = Verifier(model, **settings)
        return _tool(
            Verify,
            lambda call, _: results.verified(verifier.verify(call.claim, call.context, call.passages())),
        )
    graph = create_verifier(model, review=True, **settings)

    def verify_and_pause(call: Verify, runtime: Runtime) -> Result:
        call_id = runtime.tool_call_id if runtime else None
        return results.verified(reviewed(graph, call, call_id, ensure_config()), reviewed=True)

    return _tool(Verify, verify_and_pause)


def follow_up_tools(verifier: Verifier) -> list[BaseTool]:
    """The tools that explain and contest what has been verified in a conversation."""
    steps = Steps()

    def conversation(runtime: Runtime) -> Conversation:
        if runtime is None:
            raise NotFoundError("This tool reads a conversation. Run it in an agent or a ToolNode.")
        return Conversation(runtime, steps)

    def explain(call: Explain, runtime: Runtime) -> Result:
        records = conversation(runtime)
        result = results.explain(call, records)
        clashes = [StoredEdit(**edit).request() for edit in records.unapplied(result.verification.id)]
        notes = [f"Not applied, because another edit came first: {words.request(edit)}." for edit in clashes]
        return Result("\n".join([result.text, *notes]), result.verification)

    def contest(call: Contest, runtime: Runtime) -> Result:
        return results.contest(call, conversation(runtime), verifier, _agent_name(ensure_config()))

    return [_tool(Explain, explain), _tool(Contest, contest)]


def _agent_name(config: RunnableConfig) -> str | None:
    name: str | None = config.get("metadata", {}).get("lc_agent_name")
    return name


def _tool(kind: type[C], answer: Callable[[C, Runtime], Result]) -> BaseTool:
    # LangGraph injects `runtime` only under exactly this annotation, and a direct call has none.
    def run(*first: str, runtime: ToolRuntime = None, **fields: Any) -> tuple[str, Json]:  # type: ignore[assignment]
        fields |= dict(zip(kind.model_fields, first, strict=False))
        try:
            result = answer(kind(**fields), runtime)
        except CannotPauseError:
            raise
        except ArgLLMError as error:
            raise ToolException(f"{kind.failure} {error}") from None
        return result.text, result.verification.to_dict()

    async def arun(*first: str, runtime: ToolRuntime = None, **fields: Any) -> tuple[str, Json]:  # type: ignore[assignment]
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
