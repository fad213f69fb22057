"""The options that spell typed edits."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from argllm_graph.errors import InputError

if TYPE_CHECKING:
    from argllm_graph.verification import Edit

_ADD = re.compile(r"(?P<relation>[^:=]*)(:(?P<parent>[^=]*))?(=(?P<score>.*))?", re.DOTALL)

# Edits are made in the order of these options.
_OPTIONS = [
    click.option("--undo", count=True, help="Take back the latest edit. Repeat it to go further back."),
    click.option("--edit", multiple=True, metavar="JSON", help="One edit or a list of them, as JSON."),
    click.option(
        "--add",
        multiple=True,
        nargs=2,
        metavar="SIDE[:PARENT][=SCORE] TEXT",
        help="Add a support or an attack, by default of the claim. Without a score, the model scores it.",
    ),
    click.option("--set", "set_score", multiple=True, metavar="A1=0.3", help="Set a base score."),
    click.option("--reword", multiple=True, metavar="A1=TEXT", help="Change an argument's text."),
    click.option("--relation", multiple=True, metavar="A1=SIDE", help="Make it a support or an attack."),
    click.option("--remove", multiple=True, metavar="A1", help="Remove an argument and those under it."),
    click.option("--expand", multiple=True, metavar="A1", help="Have the model argue about an argument."),
]


def edit_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass the command what they spell as `edits`."""

    @wraps(command)
    def with_edits(**given: Any) -> None:
        command(edits=_take_edits(given), **given)

    for option in reversed(_OPTIONS):
        with_edits = option(with_edits)
    return with_edits


def _take_edits(given: dict[str, Any]) -> list[Edit]:
    from argllm_graph.verification import parse_edits

    return parse_edits(
        [
            *[{"op": "undo"}] * given.pop("undo"),
            *(edit for text in given.pop("edit") for edit in parse_edits(text)),
            *(_addition(place, text) for place, text in given.pop("add")),
            *(_assignment("set_score", "score", value, "--set A1=0.3") for value in given.pop("set_score")),
            *(
                _assignment("reword", "text", value, '--reword A1="New text."')
                for value in given.pop("reword")
            ),
            *(
                _assignment("set_relation", "relation", value, "--relation A1=support")
                for value in given.pop("relation")
            ),
            *({"op": "remove", "target": target} for target in given.pop("remove")),
            *({"op": "expand", "target": target} for target in given.pop("expand")),
        ]
    )


def _assignment(op: str, field: str, assignment: str, example: str) -> dict[str, str]:
    target, equals, value = assignment.partition("=")
    if not equals:
        raise InputError(f'"{assignment:.60}" needs an id, an equals sign and a value, as in {example}')
    return {"op": op, "target": target, field: value}


def _addition(place: str, text: str) -> dict[str, str | None]:
    parts = _ADD.fullmatch(place)
    if parts is None or parts["relation"].strip().lower() not in ("support", "attack"):
        raise InputError(
            '--add takes "support" or "attack", then the text, as in --add attack:S1=0.8 "Not so."'
        )
    return {"op": "add", "text": text, **parts.groupdict()}
