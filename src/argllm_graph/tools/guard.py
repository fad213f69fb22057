"""Check an agent's answers against what its tools returned."""

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Annotated, Any, Literal, NotRequired, TypeGuard, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ExtendedModelResponse, OmitFromInput, PrivateStateAttr
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    ToolCall,
    ToolMessage,
)
from langgraph.constants import TAG_NOSTREAM
from langgraph.graph.message import push_message
from langgraph.runtime import Runtime
from langgraph.types import Command

from argllm_graph.answers import Check, CheckedClaim, Skipped, check_with
from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.ledger import Ledger
from argllm_graph.models import ModelLike
from argllm_graph.prompts.answers import REVISE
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
_NEW_TURN: Json = {"answer_revisions": 0, "answer_question": None, "answer_evidence": {}}

Request = ModelRequest[Any]
Response = ModelResponse[Any] | ExtendedModelResponse[Any]


class GuardState(AgentState[Any]):
    answer_check: NotRequired[Annotated[Json | None, OmitFromInput]]
    """The check of this turn's answer, with the number of `revisions` before it."""
    answer_revisions: NotRequired[Annotated[int, PrivateStateAttr]]
    answer_question: NotRequired[Annotated[str | None, PrivateStateAttr]]
    answer_evidence: NotRequired[Annotated[dict[str, list[Json]], PrivateStateAttr]]
    """The turn's tool results by call, kept here since a summary may replace their messages in mid-turn."""


class AnswerGuard(AgentMiddleware[GuardState, Any]):
    """Check every claim in an agent's final answer, with the turn's tool results as evidence.

    An answer ends with a note if any of it is in doubt. In `revise` mode it is first held back and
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
        self._verifier = Verifier(model, ledger=ledger, **settings)
        self._holds_back, self._unwanted = mode == "revise", {"false", revise_on}
        self._max_revisions, self._max_claims = max_revisions, max_claims

    def before_agent(self, state: GuardState, runtime: Runtime[Any]) -> Json:
        return {KEY: None, **_NEW_TURN}

    def after_agent(self, state: GuardState, runtime: Runtime[Any]) -> Json:
        """Annotating waits until here, so that the answer streams and is saved before the check begins."""
        answer = state["messages"][-1]
        if self._holds_back or not _is_answer(answer, state.get("structured_response")):
            return dict(_NEW_TURN)
        check = self._check(answer, state)
        if note := _note(check):  # The stream has had this message, and would not send it again.
            push_message(AIMessageChunk(content=note, id=answer.id), state_key=None)
        return {"messages": [_annotated(answer, check)], KEY: _published(check, 0, runtime), **_NEW_TURN}

    async def aafter_agent(self, state: GuardState, runtime: Runtime[Any]) -> Json:
        return await in_thread(self.after_agent, state, runtime)

    def wrap_model_call(self, request: Request, handler: Callable[[Request], ModelResponse[Any]]) -> Response:
        step: Request | Response = _unstreamed(request) if self._holds_back else request
        revisions = count(_revisions_so_far(request))
        while isinstance(step, ModelRequest):
            step = self._review(step, handler(step), next(revisions))
        return step

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[ModelResponse[Any]]]
    ) -> Response:
        step: Request | Response = _unstreamed(request) if self._holds_back else request
        revisions = count(_revisions_so_far(request))
        while isinstance(step, ModelRequest):
            step = await in_thread(self._review, step, await handler(step), next(revisions))
        return step

    def _review(self, request: Request, response: ModelResponse[Any], revisions: int) -> Request | Response:
        """The response to deliver, or the request for a better one."""
        # A revision may call tools. The count outlives that, so the bound holds for the whole turn.
        update = _turn(request.state) | {"answer_revisions": revisions}
        *others, answer = response.result
        if not self._holds_back or not _is_answer(answer, response.structured_response):
            return ExtendedModelResponse(response, Command(update=update))
        check = self._check(answer, request.state)
        unwanted = [claim for claim in check.claims if claim.verdict in self._unwanted]
        if unwanted and revisions < self._max_revisions:
            findings = "\n".join(_finding(claim, quoting=True) for claim in unwanted)
            feedback = HumanMessage(REVISE.format(findings=findings))
            return request.override(messages=[*request.messages, answer, feedback])
        update[KEY] = _published(check, revisions, request.runtime)
        return ExtendedModelResponse(
            ModelResponse([*others, _annotated(answer, check)]), Command(update=update)
        )

    def _check(self, answer: BaseMessage, state: Mapping[str, Any]) -> Check:
        turn, text = _turn(state), str(answer.text)
        # A follow-up is often answered from what was looked up a turn earlier.
        results = turn["answer_evidence"] or _tool_results(state["messages"])
        evidence = [document for documents in results.values() for document in documents]
        question = turn["answer_question"]
        try:
            return check_with(
                self._verifier, text, None, evidence or None, question=question, max_claims=self._max_claims
            )
        except ArgLLMError as error:  # The agent's work is kept, and marked as unchecked.
            return Check([], [Skipped(text, (0, len(text)), "failed", str(error))])


def _turn(state: Mapping[str, Any]) -> Json:
    """The question and the tool results so far. A summary, which is a human message too, is neither."""
    messages = state["messages"]
    asked = max((i for i, message in enumerate(messages) if isinstance(message, HumanMessage)), default=-1)
    question = state.get("answer_question") or (str(messages[asked].text) if asked >= 0 else None)
    results = _tool_results(messages[asked + 1 :]) | state.get("answer_evidence", {})
    return {"answer_question": question, "answer_evidence": results}


def _tool_results(messages: Sequence[AnyMessage]) -> dict[str, list[Json]]:
    """Each result as evidence, under its call: "Sunny, 24 C" says little until one knows what was asked."""
    calls: dict[str | None, ToolCall] = {}
    results: dict[str, list[Json]] = {}
    for message in messages:
        if isinstance(message, AIMessage):
            calls |= {call["id"]: call for call in message.tool_calls}
        elif isinstance(message, ToolMessage):
            call = calls.get(message.tool_call_id)
            name = message.name or (call["name"] if call else "tool")
            asked = (
                ", ".join(f"{key}: {_as_text(value)}" for key, value in call["args"].items()) if call else ""
            )
            # A tool that failed has shown nothing, and the model's own beliefs must not stand in for it.
            found = [] if message.status == "error" else list(_documents(message.content))
            about = {"source": name, "title": f"{name} ({asked})" if asked else None}
            if name not in _OUR_TOOLS:
                results[message.id or message.tool_call_id] = [about | d for d in found or [{"text": ""}]]
    return results


def _documents(content: object) -> Iterator[Json]:
    """The texts in a result of any shape. Data with no text of its own is evidence as JSON."""
    match content:
        case str():
            yield {"text": content}
        case list():
            for item in content:
                yield from _documents(item)
        case {"type": "search_result" | "document" | "text-plain", **block}:
            inner = block.get("content") or block.get("text") or block.get("source")
            place: Json = {"headings": [block["title"]]} if block.get("title") else {}
            if inner is not block.get("source") and isinstance(block.get("source"), str):
                place["source"] = block["source"]
            yield from (place | document for document in _documents(inner))
        case (
            {"type": "text", "text": text}
            | {"type": "text", "data": text}
            | {"type": "content", "content": text}
        ):
            yield from _documents(text)
        case {"type": "json", "json": data}:
            yield {"text": _as_text(data)}
        case {"type": "image" | "image_url" | "audio" | "video" | "file" | "base64" | "url"} | None:
            pass
        case _:
            yield {"text": _as_text(content)}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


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
    """Only the agent is told a passage or a reviewer's words, which may not be meant for its user."""
    line = f'- {claim.finding.capitalize()}: "{one_line(claim.claim)}"'
    if (objection := claim.objection) is None:
        return line
    if objection.origin == "precedent" and not quoting:
        return f"{line} A reviewer disputes it."
    if objection.source and not quoting:
        return f"{line} See {one_line(objection.source.name, 60)}."
    words = objection.source.quote if objection.source else objection.text
    return f'{line} Against it: "{one_line(words, _MOST_QUOTED)}"'


def _note(check: Check) -> str:
    """It names only what is in doubt, so a greeting or a refusal has none."""
    lines = list(dict.fromkeys(_finding(c, quoting=False) for c in check.claims if c.verdict != "true"))
    if check.unchecked:
        lines.append(f"- {'Part of this' if check.claims else 'This'} answer could not be checked.")
    return "\n".join(["\n\nFact check:", *map(escaped, lines)]) if lines else ""


def _annotated(answer: BaseMessage, check: Check) -> BaseMessage:
    content = answer.content
    if note := _note(check):
        content = content + note if isinstance(content, str) else [*content, {"type": "text", "text": note}]
    metadata = answer.response_metadata | {KEY: {"verdict": check.verdict, "strength": check.strength}}
    return answer.model_copy(update={"content": content, "response_metadata": metadata})
