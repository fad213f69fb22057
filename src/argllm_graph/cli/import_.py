import json
import re
from collections.abc import Iterator
from typing import Any

import click

from argllm_graph.cli.options import db_option, json_option
from argllm_graph.cli.output import note, print_json, print_text, print_verification
from argllm_graph.errors import InputError

MAX_BYTES = 500_000_000
_CONTENT = re.compile(r"\S")


@click.command("import")
@click.argument("path", metavar="FILE")
@db_option
@json_option
def command(path: str, db: str | None, as_json: bool) -> None:
    """Add a record or a hand-written tree to the ledger.

    FILE is JSON, or - for standard input. Of many records, as a list or one a line, all are stored or none.
    A tree needs only "claim" and "arguments", each with "id", "parent", "relation", "text" and "base_score".
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification import Verification, words

    text = _read(path)

    def records() -> Iterator[Verification]:
        for number, value in enumerate(_values(text, path), start=1):
            try:
                if not _is_failed_row(value):
                    yield Verification.load(value)
            except InputError as error:
                raise InputError(f"{path}{f', record {number}' if number > 1 else ''}: {error}") from None

    # Read twice, so that a bad record keeps no writer waiting, and the records are never all in memory.
    count = sum(1 for _ in records())
    if not count:
        raise InputError(
            f'{path} holds no record. It needs a JSON object with a "claim" and its "arguments".'
        )
    if failed := sum(map(_is_failed_row, _values(text, path))):
        note(f"Rows left out because they hold an error and no record: {failed:,}.")
    ledger = Ledger(db)
    stored = ledger.import_all(records)
    if known := sum(not is_news for _, is_news in stored):
        note("The ledger has it already." if count == 1 else f"The ledger had {known:,} of them already.")
    if count == 1:
        print_verification(ledger.get(stored[0][0]), as_json=as_json)
    elif as_json:
        for id, _ in stored:
            print_json(ledger.get(id).to_dict(), one_line=True)
    else:
        print_text(f"Imported {words.counted(count - known, 'verification')}.")


def _read(path: str) -> str:
    from argllm_graph.evidence.sources import read_stream

    try:
        with click.open_file(path, "rb") as file:
            data = read_stream(file, path, MAX_BYTES)
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _values(text: str, path: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while start := _CONTENT.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON: {error}.") from None
        except RecursionError:
            raise InputError(f"{path} is nested too deeply to be a record.") from None
        yield from value if isinstance(value, list) else [value]


def _is_failed_row(value: object) -> bool:
    """A batch writes such a row for a claim that it could not verify."""
    return isinstance(value, dict) and "error" in value and "arguments" not in value
