"""The loop of `argllm chat` and `argllm verify --review`: read a line, run the chat graph, draw the reply."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from rich.console import Console

from argllm_graph.chat.graph import wire
from argllm_graph.chat.host import Host
from argllm_graph.cli.output import print_json
from argllm_graph.cli.progress import spinner
from argllm_graph.ledger.database import default_path
from argllm_graph.render.terminal import change_view, tree_view, verification_view
from argllm_graph.verification import Verification, compare

_THREAD: RunnableConfig = {"configurable": {"thread_id": "terminal"}}


def converse(
    host: Host, v: Verification | None, screen: Console | None, ends: Callable[[str], bool]
) -> Verification | None:
    """Talk until a line `ends` it, or input does. Without a `screen`, each reply is a line of JSON."""
    graph = wire(host, InMemorySaver())
    for line in _lines():
        if ends(line):
            break
        if not line:
            continue
        turn: Any = {"messages": [HumanMessage(line)], "verification": v and v.to_dict()}
        with spinner("Reading") as progress:
            for part in graph.stream(
                turn, _THREAD, stream_mode=["custom", "values"], durability="exit", version="v2"
            ):
                if part["type"] == "custom":
                    progress(part["data"]["message"])
                else:
                    turn = part["data"]
        reply, record = turn["messages"][-1], turn["verification"]
        v = record and Verification.load(record)
        if screen is None:
            print_json({"reply": reply.text, "verification": record}, one_line=True)
        else:
            _draw(screen, v, **reply.response_metadata["argllm"])
    return v


def _draw(screen: Console, v: Verification | None, lines: list[str], tree: bool, since: int | None) -> None:
    if v and since is not None:
        screen.print(tree_view(v), "", change_view(compare(v.at(since), v)))
    elif v and tree:
        screen.print(verification_view(v))
    screen.print("".join(f"{line}\n" for line in lines))


def _lines() -> Iterator[str]:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        yield from (line.strip() for line in sys.stdin)
        return
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.output import create_output

    typed = default_path().with_name("chat-history")
    typed.parent.mkdir(parents=True, exist_ok=True)
    typed.touch(mode=0o600)
    session = PromptSession[str](
        [("bold", "> ")], history=FileHistory(typed), output=create_output(sys.stderr)
    )
    try:
        while True:
            yield session.prompt().strip()
    except EOFError:
        return
