"""Check an agent's answers against what its tools returned."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import count
from typing import Annotated, Any, Literal, NotRequired, TypeGuard, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ExtendedModelResponse, OmitFromInput, PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.constants import TAG_NOSTREAM
from langgraph.runtime import Runtime
from langgraph.types import Command

from argllm_graph.answers import Check, CheckedClaim, Skipped, check_with
from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.ledger import Ledger
from argllm_graph.models import ModelLike
from argllm_graph.prompts.revising import REVISE
from argllm_graph.render.text import escaped
from argllm_graph.state import Json
from argllm_graph.threads import in_thread
from argllm_graph.tools import acceptability
from argllm_graph.tools.calls import Contest, Explain, Verify
from argllm_graph.verification.words import one_line
from argllm_graph.verifier import Verifier, VerifierSettings

KEY = "answer_check"
# These repeat whatever claim they were asked about, which would read as evidence for it.
_OUR_TOOLS = {Verify.name, Explain.name, Contest.name, acceptability.ACCEPTABILITY, acceptability.RECONCILE}
_MOST_QUOTED = 1_500

Request = ModelRequest[Any]
Response = ModelResponse[Any] | ExtendedModelResponse[Any]


class GuardState(AgentState[Any]):
    answer_check: NotRequired[Annotated[Json | None, OmitFromInput]]
    """The check of this turn's answer, with the number of `revisions` before it."""
    answer_revisions: NotRequired[Annotated[int, PrivateStateAttr]]


class AnswerGuard(AgentMiddleware[GuardState, Any]):
    """Check every claim in an agent's final answer, with the turn's tool results as evidence.

    An answer that does not pass ends with a note that says why. In `revise` mode it is first held back and
    rewritten, up to `max_revisions` times a turn, while a claim is false (or, by `revise_on`, undecided).
    """

    state_schema = GuardState

    def __init__(
        self,
        model: ModelLike = None,
        *,
        mode: Literal["annotate", "revise"] = "annotate",
        max_revisions: int = 2,
        revise_on: Literal["false", "undecided"] = "false",
        max_claims: int = 50,
        ledger: Ledger | None = None,
        **settings: Unpack[VerifierSettings],
    ) -> None:
        if mode not in ("annotate", "revise") or revise_on not in ("false", "undecided"):
            raise InputError('The mode is "annotate" or "revise", and revise_on is "false" or "undecided".')
        if max_revisions < 0 or max_claims < 1:
            raise InputError("max_revisions must be 0 or more, and max_claims 1 or more.")
        self._verifier, self._ledger = Verifier(model, **settings), ledger
        self._holds_back, self._unwanted = mode == "revise", {"false", revise_on}
        self._max_revisions, self._max_claims = max_revisions, max_claims

    def before_agent(self, state: GuardState, runtime: Runtime[Any]) -> Json:
        return {KEY: None, "answer_revisions": 0}

    def after_agent(self, state: GuardState, runtime: Runtime[Any]) -> Json | None:
        """Annotating waits until here, so that the answer streams and is saved before the check begins."""
        *history, answer = state["messages"]
        if self._holds_back or not _is_answer(answer, state.get("structured_response")):
            return None
        check = self._check(answer, history)
        return {"messages": [_annotated(answer, check)], KEY: _published(check, 0, runtime)}

    async def aafter_agent(self, state: GuardState, runtime: Runtime[Any]) -> Json | None:
        return await in_thread(self.after_agent, state, runtime)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], ModelResponse[Any]]) -> Response:
        if not self._holds_back:
            return handler(request)
        step: Request | Response = _unstreamed(request)
        revisions = count(_revisions_so_far(request))
        while isinstance(step, ModelRequest):
            step = self._review(step, handler(step), next(revisions))
        return step

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[ModelResponse[Any]]]
    ) -> Response:
        if not self._holds_back:
            return await handler(request)
        step: Request | Response = _unstreamed(request)
        revisions = count(_revisions_so_far(request))
        while isinstance(step, ModelRequest):
            step = await in_thread(self._review, step, await handler(step), next(revisions))
        return step

    def _review(self, request: Request, response: ModelResponse[Any], revisions: int) -> Request | Response:
        """The response to deliver, or the request for a better one."""
        # A revision may call tools. The count outlives that, so the bound holds for the whole turn.
        update: Json = {"answer_revisions": revisions}
        *others, answer = response.result
        if not _is_answer(answer, response.structured_response):
            return ExtendedModelResponse(response, Command(update=update))
        check = self._check(answer, request.state["messages"])
        unwanted = [claim for claim in check.claims if claim.verdict in self._unwanted]
        if unwanted and revisions < self._max_revisions:
            findings = "\n".join(_finding(claim, quoting=True) for claim in unwanted)
            feedback = HumanMessage(REVISE.format(findings=findings))
            return request.override(messages=[*request.messages, answer, feedback])
        update[KEY] = _published(check, revisions, request.runtime)
        return ExtendedModelResponse(
            ModelResponse([*others, _annotated(answer, check)]), Command(update=update)
        )

    def _check(self, answer: BaseMessage, history: Sequence[AnyMessage]) -> Check:
        asked = max((i for i, message in enumerate(history) if isinstance(message, HumanMessage)), default=-1)
        # A tool that failed has shown nothing, and the model's own beliefs must not stand in for it.
        results = [
            {"source": message.name or "tool", "text": "" if message.status == "error" else str(message.text)}
            for message in history[asked + 1 :]
            if isinstance(message, ToolMessage) and message.name not in _OUR_TOOLS
        ]
        text = str(answer.text)
        try:
            return check_with(
                self._verifier,
                text,
                evidence=results or None,
                question=str(history[asked].text) if asked >= 0 else None,
                max_claims=self._max_claims,
                ledger=self._ledger,
            )
        except ArgLLMError as error:  # The agent's work is kept, and marked as unchecked.
            return Check([], [Skipped(text, (0, len(text)), "failed", str(error))])


def _is_answer(message: BaseMessage, structured_response: object) -> TypeGuard[AIMessage]:
    return isinstance(message, AIMessage) and not message.tool_calls and structured_response is None


def _unstreamed(request: Request) -> Request:
    tags = [*(request.model.tags or []), TAG_NOSTREAM]
    return request.override(model=request.model.model_copy(update={"tags": tags}))


def _revisions_so_far(request: Request) -> int:
    revisions = request.state.get("answer_revisions")
    return revisions if isinstance(revisions, int) else 0


def _published(check: Check, revisions: int, runtime: Runtime[Any]) -> Json:
    result = check.to_dict() | {"revisions": revisions}
    runtime.stream_writer({KEY: result})
    return result


def _finding(claim: CheckedClaim, *, quoting: bool) -> str:
    """A passage is quoted only to the agent: a tool's result may not be meant for its user."""
    line = f'- {claim.verdict.capitalize()}: "{one_line(claim.claim)}"'
    if (objection := claim.objection) is None:
        return line
    if objection.source and not quoting:
        return f"{line} See {one_line(objection.source.name, 60)}."
    return f'{line} Against it: "{one_line(objection.text, _MOST_QUOTED)}"'


def _annotated(answer: BaseMessage, check: Check) -> BaseMessage:
    content = answer.content
    if check.verdict != "true":
        lines = [_finding(claim, quoting=False) for claim in check.claims if claim.verdict != "true"]
        lines += dict.fromkeys(f"- {one_line(part.error)}" for part in check.skipped if part.error)
        note = "\n".join([f"\n\nFact check: {check.verdict}. {check.summary}", *map(escaped, lines)])
        content = content + note if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    metadata = answer.response_metadata | {KEY: {"verdict": check.verdict, "strength": check.strength}}
    return answer.model_copy(update={"content": content, "response_metadata": metadata})
