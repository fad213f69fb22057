"""`argllm contest`: edits as options, or in words."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any

import click

from argllm_graph.cli.options import ModelChoice, author_option, db_option, json_option, model_options
from argllm_graph.cli.output import note, print_change, print_json, print_text, spinner
from argllm_graph.errors import InputError

if TYPE_CHECKING:
    from argllm_graph.models import Model
    from argllm_graph.objections import Reading
    from argllm_graph.verification import Edit, Verification
    from argllm_graph.verifier import Verifier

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


@click.command("contest")
@click.argument("id")
@click.argument("words", nargs=-1)
@edit_options
@click.option("--reason", metavar="TEXT", help="Why, to be stored with the edits.")
@author_option
@click.option("--yes", "-y", is_flag=True, help="Store what the model makes of WORDS without asking.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and store nothing.")
@model_options
@db_option
@json_option
def command(
    id: str,
    words: tuple[str, ...],
    edits: list[Edit],
    reason: str | None,
    author: str | None,
    yes: bool,
    dry_run: bool,
    models: ModelChoice,
    db: str | None,
    as_json: bool,
) -> None:
    """Change a verification, and see what that does to its verdict.

    Say it in WORDS, or with the options below, whose edits are made in that order. The edits are stored all
    together or not at all. A command such as "drop A1" is stored at once. A model reads any other words, and
    what it proposes is stored only after a yes. If nothing is stored, the status is 1.

    \b
      argllm contest k3f9 "drop the second point and set S1 to 0.4"
      argllm contest k3f9 "the survey is out of date"
      argllm contest k3f9 --set A1=0.3 --reason "The study was retracted."
      argllm contest k3f9 --add attack:S1=0.8 "Echolocation does not replace sight."
      argllm contest k3f9 --undo
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification import needs_model, parse_edits, rehearse

    said = " ".join(words).strip()
    if said and edits:
        raise InputError(
            "Give the edits in words or as options, not both. Put any text with spaces in quotes."
        )
    if not said and not edits:
        raise InputError('Say what to change, such as "drop A1", --set A1=0.3 or --undo. See --help.')
    ledger, asked = Ledger(db), _LazyModel(models, author)
    v = ledger.get(id)
    if dry_run:
        from argllm_graph.conversation.proposals import scored
        from argllm_graph.objections import Reading, interpret

        reading = interpret(said, v, asked.model) if said else Reading(edits, exact=True)
        _dry_run(
            v,
            replace(reading, edits=scored(reading.edits)) if said and not as_json else reading,
            author,
            as_json,
        )
        return
    if said:
        after = _talk(said, v, asked, reason, yes=yes, as_json=as_json)
    else:
        edits = parse_edits([{"reason": reason} | edit.to_dict() for edit in edits])
        rehearse(v, edits)
        after = asked.preview(v, edits) if any(map(needs_model, edits)) else v.contest(edits, author=author)
    print_change(*ledger.save_change(after), as_json=as_json)


@dataclass
class _LazyModel:
    """A command that needs no model loads neither one nor LangGraph."""

    choice: ModelChoice
    author: str | None

    @cached_property
    def _verifier(self) -> Verifier:
        from argllm_graph.verifier import Verifier

        verifier = Verifier(**self.choice.load())
        verifier.resources.download()
        return verifier

    def model(self) -> Model:
        resources = self._verifier.resources
        with spinner("Loading the model"):
            return resources.model

    def preview(self, v: Verification, edits: list[Edit]) -> Verification:
        verifier = self._verifier
        with spinner("Loading the model") as say:
            return verifier.contest(
                v, edits, author=self.author, on_event=lambda event: say(event["message"])
            )


def _talk(
    said: str, v: Verification, asked: _LazyModel, reason: str | None, *, yes: bool, as_json: bool
) -> Verification:
    """The verification once the words are settled. If they never are, the command ends with status 1."""
    from argllm_graph.conversation import respond
    from argllm_graph.objections import Reading
    from argllm_graph.verification.words import one_line

    say = partial(respond, v=v, model=asked.model, preview=asked.preview, author=asked.author, reason=reason)
    terminal = sys.stdin.isatty() and sys.stderr.isatty()
    turn = say(said, memory=None)
    if reason and turn.memory.get("wanted"):  # "Mark it false" asks for the reason, which is given already.
        turn = say(reason, memory=turn.memory)
    reading = turn.reading or Reading(question=" ".join(turn.lines) or "That asks for no change.")
    # A what-if has a proposal too, but asks for no edit.
    storable = bool(turn.proposal) and reading.kind != "suppose"
    if storable and (yes or (reading.exact and not terminal)):
        turn = say("yes", memory=turn.memory)
    while terminal and not turn.revised and turn.memory.get("exchanges"):
        click.echo("\n".join(map(one_line, turn.lines)), err=True)
        turn = say(
            click.prompt(">", "no", show_default=False, prompt_suffix=" ", err=True), memory=turn.memory
        )
    if turn.revised:
        return turn.revised
    if turn.sign_off:
        raise InputError(f"To sign off, run: argllm approve {v.id}, or argllm reject {v.id}")
    if turn.error:
        raise turn.error
    shown = [*turn.proposal["edits"], turn.proposal["summary"]] if turn.proposal else turn.lines
    if as_json:
        print_json(reading.to_dict() | {"proposal": turn.proposal})
    else:
        print_text("\n".join(map(one_line, shown or [reading.question or ""])))
    hint = " To store this, pass --yes." * storable
    note("Nothing was stored." + (hint or " Give it with --reason." * bool(turn.memory.get("wanted"))))
    raise SystemExit(1)


def _dry_run(v: Verification, reading: Reading, author: str | None, as_json: bool) -> None:
    from argllm_graph.verification import needs_model, rehearse, words

    rehearse(v, reading.edits)
    if as_json:
        print_json(reading.to_dict())
    elif reading.question:
        print_text(words.one_line(reading.question))
    elif any(map(needs_model, reading.edits)):
        print_text("\n".join(f"Would {words.request(edit)}." for edit in reading.edits))
        note("Nothing was stored. A dry run asks the model for no text or score, so it gives no verdict.")
    else:
        print_change(v, v.contest(reading.edits, author=author))
        note("Nothing was stored.")
