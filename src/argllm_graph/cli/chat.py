"""`argllm chat` and the review of `argllm verify`: read a line, run the chat graph, draw the reply."""

from __future__ import annotations

import base64
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from argllm_graph.cli.options import ModelChoice, author_option, db_option, json_option, verifier_options
from argllm_graph.cli.output import console, note, print_json, print_verification, spinner

if TYPE_CHECKING:
    from rich.console import Console

    from argllm_graph.chat import ChatNodes
    from argllm_graph.verification import Verification
    from argllm_graph.verifier import Verifier

_ENDINGS = {"quit", "exit", "bye", "goodbye", "q"}


@click.command("chat")
@click.argument("id", required=False)
@verifier_options
@author_option
@db_option
@json_option
def command(id: str | None, models: ModelChoice, author: str | None, db: str | None, as_json: bool) -> None:
    """State claims, ask why, and object in any words. Give an ID to resume a stored verification.

    \b
      > Bats are blind.
      > what would change your mind?
      > the second point is out of date
      > yes
      > attach survey.pdf
      > approve
    """
    from argllm_graph.chat import ChatNodes
    from argllm_graph.ledger import Ledger
    from argllm_graph.verifier import Verifier

    ledger = Ledger(db).connect()
    verifier = Verifier(ledger=ledger, **models.load())
    v = None if id is None else ledger.get(id)
    if v is None:
        verifier.resources.download()
    elif not as_json:
        print_verification(v)
    note(f'{"Ask why, or object" if v else "State a claim"}. "help" gives examples, and Ctrl-D leaves.')
    if v := _converse(ChatNodes(verifier, author), v, None if as_json else console()):
        note(f"To go on with it later: argllm chat {v.id}")


def review_in_terminal(v: Verification, verifier: Verifier, author: str | None) -> Verification:
    """Show the tree, and talk about it until a sign-off or the end of input."""
    from argllm_graph.chat import ChatNodes
    from argllm_graph.render.terminal import verification_view

    screen = console(stderr=not sys.stdout.isatty())
    screen.print(verification_view(v), "")
    note(
        'Object, ask "why?", or say "approve" or "reject". An empty line approves, and "quit" leaves it open.'
    )
    return _converse(ChatNodes(verifier, author, new_claims=False), v, screen) or v


def _converse(nodes: ChatNodes, v: Verification | None, screen: Console | None) -> Verification | None:
    """Without a `screen`, each reply is a line of JSON."""
    from langchain_core.messages import HumanMessage
    from langgraph.checkpoint.memory import InMemorySaver

    from argllm_graph.verification import Verification

    graph, reviewing = nodes.compile(InMemorySaver()), not nodes.new_claims
    thread: Any = {"configurable": {"thread_id": "terminal"}}
    for line in _lines():
        if line.lower().strip("/:.!") in _ENDINGS:
            break
        if not (line or reviewing) or (content := _content(line or "approve")) is None:
            continue
        turn: Any = {"messages": [HumanMessage(content)], "verification": v and v.to_dict()}
        with spinner("Reading") as progress:
            for part in graph.stream(
                turn, thread, stream_mode=["custom", "values"], durability="exit", version="v2"
            ):
                if part["type"] == "custom":
                    progress(part["data"]["message"])
                else:
                    turn = part["data"]
        reply, record, before = turn["messages"][-1], turn.get("verification"), v
        v, drawing = record and Verification.load(record), reply.response_metadata["argllm"]
        if screen is None:
            shown = {"reply": reply.text, "proposal": drawing["proposal"], "verification": record}
            print_json(shown, one_line=True)
        else:
            _draw(screen, v, drawing)
        if reviewing and v and before and v.decision and v.sign_offs != before.sign_offs:
            break
    return v


def _content(line: str) -> Any:
    """The line, or the file that it attaches. Only here is a path read: the person is at this machine."""
    if not (attaching := re.fullmatch(r"(?i)/?attach +(.+)", line)):
        return line
    try:
        path = Path(attaching[1].strip("\"'")).expanduser()
        data = base64.b64encode(path.read_bytes()).decode()
    except (OSError, ValueError, RuntimeError) as error:
        note(f"That file cannot be read: {getattr(error, 'strerror', error)}.")
        return None
    return [{"type": "file", "base64": data, "extras": {"filename": path.name}}]


def _draw(screen: Console, v: Verification | None, drawing: dict[str, Any]) -> None:
    from argllm_graph.render.terminal import change_view, tree_view, verification_view
    from argllm_graph.verification import compare

    if v and drawing["since"] is not None:
        screen.print(tree_view(v), "", change_view(compare(v.at(drawing["since"]), v)))
    elif v and drawing["tree"]:
        screen.print(verification_view(v))
    screen.print("".join(f"{line}\n" for line in drawing["lines"]))


def _lines() -> Iterator[str]:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        yield from (line.strip() for line in sys.stdin)
        return
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory
    from prompt_toolkit.output import create_output

    from argllm_graph.ledger.database import default_path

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
