"""Give an agent the tools, and keep what they make in its state."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, NotRequired, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ToolCallRequest
from langchain.agents.middleware.types import OmitFromInput
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command

from argllm_graph.models import ModelLike
from argllm_graph.run import Review
from argllm_graph.state import Json
from argllm_graph.tools.acceptability import acceptability_tool, reconciling
from argllm_graph.tools.state import KEY, merge_records, record_in
from argllm_graph.tools.verifying import follow_up_tools, verify_tool
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

Outcome = ToolMessage | Command[Any]


class VerificationState(AgentState[Any]):
    # LangGraph ignores a reducer that is not the last annotation.
    verifications: NotRequired[Annotated[list[Json], OmitFromInput, merge_records]]
    """Every record of the thread at its latest revision, the oldest first."""


class VerificationMiddleware(AgentMiddleware[VerificationState, Any]):
    """Tools to verify, explain and contest claims, and to ask which of several can be held together.

    Records live in the state's `verifications`, so they outlast summarisation. `review` pauses for a
    person, as in `create_verifier`. `acceptability` may be False, or your own `acceptability_tool(...)`,
    and `reconcile=False` leaves out the tool for plain statements.
    """

    state_schema = VerificationState

    def __init__(
        self,
        model: ModelLike = None,
        *,
        review: Review = False,
        ledger: "Ledger | None" = None,
        acceptability: bool | BaseTool = True,
        reconcile: bool = True,
        **settings: Unpack[VerifierSettings],
    ) -> None:
        verifier = Verifier(model, ledger=ledger, **settings)
        tools = [verify_tool(verifier, review), *follow_up_tools(verifier)]
        if reconcile:
            tools.append(reconciling(verifier).as_tool())
        if acceptability:
            tools.append(acceptability if isinstance(acceptability, BaseTool) else acceptability_tool())
        self.tools = tools

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]
    ) -> Outcome:
        return _kept(handler(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        return _kept(await handler(request))


def _kept(outcome: Outcome) -> Outcome:
    if record := record_in(outcome):
        return Command(update={"messages": [outcome], KEY: [record]})
    # Middleware further in may have wrapped the message in a command of its own.
    if not isinstance(outcome, Command) or not isinstance(update := outcome.update, dict):
        return outcome
    records = [*filter(None, map(record_in, update.get("messages", [])))]
    return replace(outcome, update=update | {KEY: [*update.get(KEY, []), *records]}) if records else outcome
