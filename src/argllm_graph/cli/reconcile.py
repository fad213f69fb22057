"""`argllm reconcile`"""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from argllm_graph.cli.options import ModelChoice, author_option, db_option, json_option, verifier_options
from argllm_graph.cli.output import load_models, note, print_json, print_text, spinner
from argllm_graph.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from argllm_graph.conflicts import Reconciliation

MAX_BYTES = 20_000_000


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
    save: io.TextIOBase | None,
    format: str,
    models: ModelChoice,
    author: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Find the statements that cannot both be true, and say what can be held together.

    FILE has a statement on each line, or is JSON, JSON Lines or CSV with text, source and date; - is standard
    input. If it is a saved result, no model is asked.

    \b
      argllm reconcile witnesses.txt --evidence reports/ --save fire.json
      argllm reconcile fire.json --strike 0,3 --add 2,5 -f svg > fire.svg
    """
    from argllm_graph.conflicts import Reconciliation
    from argllm_graph.conflicts.reconciling import unreconciled

    if len(given) > 1 and any(map(os.path.isfile, given)):
        raise InputError("Give one file, or the statements themselves.")
    read = given if len(given) > 1 else _read(given[0])
    if isinstance(read, dict) and "found" in read:
        if context or models.given["evidence"]:
            raise InputError("A saved result is not judged again. Give the statements with the new input.")
        r = _as_contested(Reconciliation.load(read), db)
    else:
        r = unreconciled(_statements_in(read) if isinstance(read, dict) else read)
        for pair in (*add, *strike):
            r.add(*pair)  # A mistyped number is refused before the wait for a model.
        r = _reconciled(r, context, models, db)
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
    if "statements" not in fields:
        return [fields]
    for key in sorted(fields.keys() - {"statements"}):
        if key in ("evidence", "context"):
            raise InputError(f'The file\'s "{key}" is not read. Give it with --{key}.')
        note(f"The file's {key!r:.60} is not used.")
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


def _read(file: str) -> Any:
    from argllm_graph.evidence.sources import read_stream

    suffix = Path(file).suffix.lower()
    try:
        with click.open_file(file, "rb") as stream:
            text = read_stream(stream, file, MAX_BYTES).decode("utf-8-sig").strip()
        if suffix in (".csv", ".tsv"):
            return [*_rows(text, "excel" if suffix == ".csv" else "excel-tab")]
        with suppress(ValueError):
            return json.loads(text)
        if suffix == ".json" or re.match(r'\[\s*["{]', text):
            return json.loads(text)
        lines = [line for line in text.splitlines() if line.strip()]
        return [*map(json.loads, lines)] if text.startswith("{") else lines
    except OSError as error:
        raise InputError(
            f'Cannot read "{file}": {error.strerror}. Give a file, or two statements or more.'
        ) from None
    except UnicodeDecodeError:
        raise InputError(f'"{file}" is not UTF-8 text. Save it as that.') from None
    except (json.JSONDecodeError, csv.Error, RecursionError) as error:
        kind = "CSV" if isinstance(error, csv.Error) else "JSON"
        raise InputError(f'"{file}" is not valid {kind}: {error}.') from None


def _rows(text: str, dialect: str) -> Iterator[dict[str, str]]:
    rows = csv.DictReader(io.StringIO(text, newline=""), dialect=dialect, strict=True)
    rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or []]
    for row in rows:
        if None in row:
            raise csv.Error(f"line {rows.line_num} has more values than the header. Quote a text with commas")
        if any(row.values()):
            yield row
