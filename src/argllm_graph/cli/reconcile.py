"""`argllm reconcile`"""

import io
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import click

from argllm_graph.cli.options import (
    ModelChoice,
    author_option,
    db_option,
    encoding_option,
    json_option,
    verifier_options,
)
from argllm_graph.cli.output import load_models, note, print_json, print_text, spinner
from argllm_graph.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from argllm_graph.conflicts import Reconciliation

MAX_BYTES = 20_000_000
_LABELS = ("source", "date")
_HEADING = re.compile(r"#{1,6} .*[^.!]\Z")
_FILE_NAME = re.compile(r"\S+\.[a-z]{2,5}", re.IGNORECASE | re.ASCII)


def _pair(text: str) -> tuple[int, int]:
    with suppress(ValueError):
        first, second = map(int, text.split(","))
        return first, second
    raise click.BadParameter(f"Give two statements' numbers, as in 0,3, not {text!r}.")


@click.command("reconcile")
@click.argument("given", metavar="FILE | STATEMENT...", nargs=-1, required=True)
@click.option("--context", metavar="TEXT", help="Something to take as true.")
@click.option("--add", type=_pair, metavar="I,J", multiple=True, help="A conflict that was missed.")
@click.option("--strike", type=_pair, metavar="I,J", multiple=True, help="A pair that is no conflict.")
@click.option(
    "--save", type=click.File("w", atomic=True), help="Also write the result as JSON, to edit later."
)
@encoding_option
@click.option("--format", "-f", type=click.Choice(["text", "json", "svg"]), default="text", show_default=True)
@verifier_options
@author_option
@db_option
@json_option
def command(
    given: tuple[str, ...],
    context: str | None,
    add: tuple[tuple[int, int], ...],
    strike: tuple[tuple[int, int], ...],
    save: TextIO | None,
    encoding: str | None,
    format: str,
    models: ModelChoice,
    author: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Find the statements that cannot both be true, and say what can be held together.

    FILE has a statement on each line, or is a table or JSON with text, source and date; - is standard
    input. If it is a saved result, no model is asked.

    \b
      argllm reconcile witnesses.txt --evidence reports/ --save fire.json
      argllm reconcile fire.json --strike 0,3 --add 2,5 -f svg > fire.svg
    """
    from argllm_graph.conflicts import Reconciliation
    from argllm_graph.conflicts.reconciling import unreconciled

    if len(given) > 1 and (any(map(os.path.isfile, given)) or all(map(_FILE_NAME.fullmatch, given))):
        raise InputError("Give one file, or the statements themselves.")
    read = given if len(given) > 1 else _read(given[0], encoding)
    if isinstance(read, dict) and "found" in read:
        if context or models.given["evidence"]:
            raise InputError("A saved result is not judged again. Give the statements with the new input.")
        r = _as_contested(Reconciliation.load(read), db)
    else:
        if save and os.path.isfile(given[0]) and Path(save.name).resolve() == Path(given[0]).resolve():  # noqa: PTH113
            raise InputError(f'--save would replace the statements in "{given[0]}". Name another file.')
        r = unreconciled(_statements_in(read) if isinstance(read, dict) else read)
        for pair in (*add, *strike):
            r.add(*pair)  # A mistyped number is refused before the wait for a model.
        r = _reconciled(r, context, models, db)
        # They could not know what would be found, and the model's work must not be lost over that.
        strike = tuple(pair for pair in strike if tuple(sorted(pair)) in r.conflicts)
    for pair in strike:
        r = r.strike(*pair, author=author)
    for pair in add:
        r = r.add(*pair, author=author)

    if as_json or format == "json":
        print_json(r.to_dict())
    else:
        print_text(r.to_svg() if format == "svg" else str(r))
    if save:
        json.dump(r.to_dict(), save, indent=2)
    elif (add or strike) and format == "text" and not as_json:
        note("These edits are not kept. To keep them, add --save FILE.")


def _statements_in(fields: dict[str, Any]) -> Any:
    if key := next((key for key in ("context", "evidence") if key in fields), None):
        raise InputError(f'The file\'s "{key}" is not read. Give it with --{key}.')
    _note_unused(fields.keys() - {"statements"})
    return fields["statements"]


def _reconciled(
    r: "Reconciliation", context: str | None, models: ModelChoice, db: str | None
) -> "Reconciliation":
    from argllm_graph.conflicts import reconcile_with
    from argllm_graph.ledger import Ledger
    from argllm_graph.verifier import Verifier

    settings = models.load()
    verifier = Verifier(ledger=Ledger(db).connect() if "evidence" in settings else None, **settings)
    load_models(verifier)
    with spinner("Reading the statements") as say:
        return reconcile_with(verifier, r.statements, context, on_progress=say)


def _as_contested(r: "Reconciliation", db: str | None) -> "Reconciliation":
    """With the verdicts as they now stand in the ledger. One that is not there stays as it was saved."""
    if not r.checked:
        return r
    from argllm_graph.ledger import Ledger

    ledger, latest = Ledger(db), []
    for checked in r.checked:
        with suppress(NotFoundError):
            latest.append(ledger.get(checked.id))
    return r.with_verifications(latest)


def _read(file: str, encoding: str | None) -> Any:
    """A saved result, or statements. All but one JSON object is read as the rows of a batch are."""
    from argllm_graph.evidence.sources import read_stream

    try:
        with click.open_file(file, "rb") as stream:
            data = read_stream(stream, file, MAX_BYTES)
    except OSError as error:
        raise InputError(
            f'Cannot read "{file}": {error.strerror}. Give a file, or two statements or more.'
        ) from None
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(data), dict) and "statements" in fields:
            return fields
    return _statements_of_rows(Path(file) if os.path.isfile(file) else io.BytesIO(data), encoding)  # noqa: PTH113


def _statements_of_rows(file: Path | BinaryIO, encoding: str | None) -> list[dict[str, Any]]:
    from argllm_graph.batch.inputs import read_rows

    statements, unused = [], set()
    for row in read_rows(file, encoding):
        if row.error:
            raise InputError(f"Row {row.input_id.removeprefix('row ')}: {row.error}")
        if row.context or row.evidence:
            raise InputError("A row's context or evidence is not read. Give it with --context or --evidence.")
        if _HEADING.match(row.claim):
            note(f"The heading {row.claim!r:.60} is not taken for a statement.")
            continue
        statements.append({"text": row.claim} | {name: row.fields.get(name) for name in _LABELS})
        unused.update(row.ignored)
    _note_unused(unused - {*_LABELS})
    return statements


def _note_unused(names: Iterable[str]) -> None:
    for name in sorted(names):
        note(f"The file's {name!r:.60} is not used.")
