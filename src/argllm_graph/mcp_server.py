"""The agent tools over the Model Context Protocol, with the ledger in place of agent state."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from copy import copy
from importlib.metadata import version
from itertools import count
from typing import Any

from pydantic import BaseModel, ValidationError

from argllm_graph.errors import ArgLLMError, needs_extra
from argllm_graph.ledger import Ledger
from argllm_graph.state import Event, Json
from argllm_graph.threads import in_thread
from argllm_graph.tools import calls
from argllm_graph.tools.acceptability import Question, checking_acceptability, reconciling
from argllm_graph.tools.calls import Call, Contest, Explain, Verify, complaint
from argllm_graph.verification import Change, Explanation, Verification, words
from argllm_graph.verifier import Verifier

with needs_extra("mcp"):
    from mcp import MCPError, types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server

CALLS: dict[str, type[Call]] = {kind.name: kind for kind in (Verify, Explain, Contest)}


class Explained(Verification):
    explanation: Explanation


class Contested(Verification):
    change: Change


def create_server(verifier: Verifier, ledger: Ledger) -> Server[Any]:
    """The SDK's low-level server, which takes the same schemas as the LangChain tools."""
    verifier = copy(verifier)
    verifier.ledger = ledger
    questions = {question.name: question for question in (reconciling(verifier), checking_acceptability())}

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_tools(questions.values()))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name in questions:
            return await in_thread(_ask, questions[params.name], params.arguments or {})
        if params.name not in CALLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name!r:.60}.")
        kind = CALLS[params.name]
        try:
            call = kind.model_validate(params.arguments or {})
            result = await in_thread(answer, call, _client_name(context), _progress(context))
        except ValidationError as error:
            return _reply(f"{kind.failure} {complaint(error)}")
        except ArgLLMError as error:
            return _reply(f"{kind.failure} {error}")
        extras = {"explanation": result.explanation, "change": result.change}
        added = {name: extra.to_dict() for name, extra in extras.items() if extra}
        return _reply(result.text, result.verification.to_dict() | added)

    def answer(call: Call, client: str | None, on_event: Callable[[Event], None]) -> calls.Result:
        if isinstance(call, Verify):
            v = verifier.verify(**call.to_input(), on_event=on_event)
            return calls.verified(v)
        if isinstance(call, Explain):
            return calls.explain(call, ledger)
        assert isinstance(call, Contest)
        return calls.contest(call, ledger, verifier, client)

    return Server("argllm", version=version("argllm-graph"), on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (read, write):
        # The SDK diverts the descriptor, but a print left in Python's buffer would reach the client at exit.
        with redirect_stdout(sys.stderr):
            await server.run(read, write, server.create_initialization_options())


def _tools(questions: Iterable[Question]) -> list[types.Tool]:
    def tool(
        name: str, description: str, takes: type[BaseModel], gives: Json, *, read_only: bool
    ) -> types.Tool:
        return types.Tool(
            name=name,
            description=description,
            input_schema=takes.model_json_schema(),
            output_schema=gives,
            annotations=types.ToolAnnotations(read_only_hint=read_only, destructive_hint=False),
        )

    outputs: dict[type[Call], type[Verification]] = {
        Verify: Verification,
        Explain: Explained,
        Contest: Contested,
    }
    return [
        *(
            tool(kind.name, kind.description, kind, gives.model_json_schema(), read_only=kind is Explain)
            for kind, gives in outputs.items()
        ),
        *(tool(q.name, q.description, q.takes, {"type": "object"}, read_only=q.read_only) for q in questions),
    ]


def _ask(question: Question, arguments: Json) -> types.CallToolResult:
    try:
        return _reply(*question.answer(question.takes.model_validate(arguments)))
    except ValidationError as error:
        return _reply(question.complaint(error))
    except ArgLLMError as error:
        return _reply(str(error))


def _reply(text: str, structured: Json | None = None) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=text)]
    if structured is None:
        return types.CallToolResult(content=content, is_error=True)
    # Some clients show their model only the structured content.
    return types.CallToolResult(content=content, structured_content={"summary": text} | structured)


def _client_name(context: ServerRequestContext[Any]) -> str | None:
    client = context.session.client_params
    return words.one_line(client.client_info.name, 100) if client else None


def _progress(context: ServerRequestContext[Any]) -> Callable[[Event], None]:
    """A local model is slow enough that a client needs to hear of each stage."""
    loop, steps = asyncio.get_running_loop(), count(1)

    def report(event: Event) -> None:
        notice = context.session.report_progress(next(steps), None, event["message"])
        asyncio.run_coroutine_threadsafe(notice, loop)

    return report
