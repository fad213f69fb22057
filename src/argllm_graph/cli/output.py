"""What commands print: results on standard output, progress and all else on standard error."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import Console

    from argllm_graph.verification import Verification
    from argllm_graph.verifier import Verifier

_WIDEST = 110


def console(*, stderr: bool = False) -> Console:
    """A console that prints strings as they are: no markup, emoji codes or highlighting."""
    from rich.console import Console

    _never_fail_to_encode()
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    # In a pipe or a file, a sentence stays on one line for grep.
    made.width = min(made.width, _WIDEST) if made.is_terminal else 10_000
    return made


def print_text(text: str) -> None:
    _never_fail_to_encode()
    click.echo(text)


def print_json(value: object, *, one_line: bool = False) -> None:
    click.echo(json.dumps(value, indent=None if one_line else 2))


def note(message: str) -> None:
    click.secho(message, err=True, dim=True)


def print_verification(v: Verification, *, as_json: bool = False, all_edits: bool = False) -> None:
    if as_json:
        print_json(v.to_dict())
        return
    from argllm_graph.render.terminal import verification_view

    console().print(verification_view(v, all_edits=all_edits))


def print_change(before: Verification, after: Verification, *, as_json: bool = False) -> None:
    """The tree after some edits, and what they did. As JSON: the record, plus `change`."""
    from argllm_graph.verification import compare

    change = compare(before, after)
    if as_json:
        print_json(after.to_dict() | {"change": change.to_dict()})
        return
    from argllm_graph.render.terminal import change_view, tree_view

    console().print(tree_view(after), "", change_view(change))


def _never_fail_to_encode() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


@contextmanager
def spinner(message: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that changes the message."""
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    screen = console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as progress:
        task = progress.add_task(message)
        yield lambda text: progress.update(task, description=text)


def load_models(verifier: Verifier) -> None:
    """Load local weights where the wait can be seen. Downloads come first, since they draw their own bars."""
    verifier.resources.download()
    with spinner("Loading the model"):
        verifier.resources.load()
