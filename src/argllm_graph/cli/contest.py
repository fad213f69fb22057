from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import click

from argllm_graph.cli.edit_options import edit_options
from argllm_graph.cli.model_options import ModelChoice, model_options
from argllm_graph.cli.options import author_option, db_option, json_option
from argllm_graph.cli.output import note, print_change, print_json, print_text
from argllm_graph.errors import InputError

if TYPE_CHECKING:
    from argllm_graph.models import Model
    from argllm_graph.objections import Reading
    from argllm_graph.verification import Edit, Verification


@click.command("contest")
@click.argument("id")
@click.argument("words", nargs=-1)
@edit_options
@click.option("--reason", metavar="TEXT", help="Why, to be stored with the edits.")
@author_option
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
    dry_run: bool,
    models: ModelChoice,
    db: str | None,
    as_json: bool,
) -> None:
    """Change a verification, and see what that does to its verdict.

    Say it in WORDS, or with the options below, whose edits are made in that order. The edits are stored all
    together or not at all. If the words are unclear, it asks and changes nothing.

    \b
      argllm contest k3f9 "the second point is out of date, drop it"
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
    ledger = Ledger(db)
    if said:
        reading = _read(said, ledger.get(id), models)
        if not reading.edits:
            if as_json:
                print_json(reading.to_dict())
            else:
                print_text(reading.question or "")
            note("Nothing was changed.")
            return
        edits = reading.edits if reason or dry_run else reading.with_reasons()
    if reason:
        edits = parse_edits([{"reason": reason} | edit.to_dict() for edit in edits])
    if dry_run:
        _preview(ledger.get(id), edits, author, as_json)
        return

    def with_model(v: Verification) -> Verification:
        rehearse(v, edits)
        from argllm_graph.api import contest

        return contest(v, edits, actor="person", author=author, **models.load())

    if any(map(needs_model, edits)):
        before, after = ledger.update(id, with_model)
    else:
        before, after = ledger.update(id, lambda v: v.contest(edits, author=author), repeatable=True)
    print_change(before, after, as_json=as_json)


def _read(words: str, v: Verification, models: ModelChoice) -> Reading:
    from argllm_graph.objections import interpret

    @cache
    def model() -> Model:
        from argllm_graph.cli.progress import spinner
        from argllm_graph.verifier import Verifier

        resources = Verifier(**models.load()).resources
        resources.download()
        with spinner("Loading the model"):
            return resources.model

    return interpret(words, v, model)


def _preview(v: Verification, edits: list[Edit], author: str | None, as_json: bool) -> None:
    from argllm_graph.verification import needs_model, rehearse, words

    rehearse(v, edits)
    if as_json:
        print_json({"edits": [edit.to_dict() for edit in edits], "question": None})
    elif any(map(needs_model, edits)):
        print_text("\n".join(f"Would {words.request(edit)}." for edit in edits))
        note("Nothing was stored. A dry run asks the model for no text or score, so it gives no verdict.")
    else:
        print_change(v, v.contest(edits, author=author))
        note("Nothing was stored.")
