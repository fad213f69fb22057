"""Claims from a CSV, TSV, JSON Lines or plain text file, one row at a time."""

import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from argllm_graph.batch.tables import CLAIM_COLUMNS, column_name, find_header, table_records
from argllm_graph.errors import InputError
from argllm_graph.evidence import text_evidence
from argllm_graph.verification import Source, clean_claim, clean_context
from argllm_graph.verification.fields import parse_json, storable
from argllm_graph.verification.words import one_line

MAX_LINE = 50_000_000
MAX_ID = 1_000
HEADER_WITHIN = 50

_ID_COLUMNS = ("id", "input_id", "claim_id")
_TABLES = {".csv", ".tsv", ".tab"}
_JSON = {".jsonl", ".ndjson", ".json"}
_OBJECT = re.compile(r'\s*(\[\s*($|[{"])|\{\s*($|"))')
_ARRAY = re.compile(r'\s*\[\s*($|[{"\]])')
_FENCE = re.compile(r"```\w*\s*")
_UNDECODED = re.compile("[\udc80-\udcff]")
_BINARY = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"PAR1")


@dataclass(frozen=True)
class Row:
    """A claim to verify or, with `error`, why this part of the input holds none.

    `input_id` is the row's id, else its number from 1. `fields` has every column, named in lower case.
    """

    input_id: str
    claim: str = ""
    context: str | None = None
    evidence: list[Source] | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


def read_rows(path: Path, encoding: str | None = None) -> Iterator[Row]:
    """A bad row is a `Row` with an `error`. Only a file that cannot be read at all raises.

    Left out, the encoding is UTF-8, -16 or -32. No other is guessed: a wrong guess changes claims unseen.
    """
    try:
        with path.open("rb") as file:
            start = file.peek(4)[:4]
            if start.startswith(_BINARY):
                raise InputError(f'"{path.name}" is not text. Save it as CSV UTF-8 or JSON Lines.')
            encoding = encoding or json.detect_encoding(start)
            with io.TextIOWrapper(file, encoding, errors="surrogateescape") as text:
                yield from as_rows(_items(_lines(text, path), path))
    except OSError as error:
        raise InputError(f'Cannot read "{path}": {error.strerror}.') from None
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Name one such as cp1252.') from None
    except UnicodeError:
        raise InputError(f'"{path.name}" is damaged, or not text. Save it as UTF-8.') from None


def as_rows(items: Iterable[object]) -> Iterator[Row]:
    """Rows from claims, or from mappings with a claim and perhaps an id, a context and evidence.

    >>> [(row.input_id, row.claim) for row in as_rows(["Bats see.", {"ID": "b", "Claim": "Bats fly."}])]
    [('1', 'Bats see.'), ('b', 'Bats fly.')]
    """
    has_ids = False
    for number, item in enumerate(items, start=1):
        # Beside rows with ids of their own, a bare number might be one of those.
        row = item if isinstance(item, Row) else _row(item, f"row {number}" if has_ids else str(number))
        has_ids = has_ids or any(name in row.fields for name in _ID_COLUMNS)
        yield row


def _row(item: object, input_id: str) -> Row:
    if isinstance(item, InputError):
        return Row(input_id, error=str(item))
    given = item if isinstance(item, Mapping) else {"claim": item}
    fields = {column_name(str(name)): None if _is_nan(value) else value for name, value in given.items()}
    try:
        input_id = _id(fields) or input_id
        if _UNDECODED.search(_text(fields)):
            raise InputError("This row is not UTF-8. Save the file as UTF-8, or give --encoding cp1252.")
        column = next((name for name in CLAIM_COLUMNS if name in fields), None)
        if column is None:
            raise InputError('This row has no "claim".')
        claim = clean_claim("" if fields[column] is None else fields[column])
        return Row(
            input_id, claim, _context(fields.get("context")), _evidence(fields.get("evidence")), fields
        )
    except InputError as error:
        return Row(input_id, fields=fields, error=str(error))


def _is_nan(value: object) -> bool:
    """That is how a data frame gives an empty cell."""
    return isinstance(value, float) and math.isnan(value)


def _id(fields: Mapping[str, Any]) -> str:
    value = next((fields[name] for name in _ID_COLUMNS if fields.get(name) is not None), "")
    if isinstance(value, Mapping | list) or len(str(value)) > MAX_ID:
        raise InputError(f"An id is a number, or a text of up to {MAX_ID:,} characters.")
    return storable(str(value)).strip()


def _context(value: object) -> str | None:
    """An object, such as {"speaker": null, "date": "2020"}, becomes a line for each field with a value."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = _cell_as_json(value)
    if isinstance(value, Mapping):
        value = [f"{name}: {_text(part)}" for name, part in value.items() if part not in (None, "")]
    if isinstance(value, list):
        value = "\n".join(map(_text, value))
    return None if value is None else clean_context(_text(value))


def _evidence(value: object) -> list[Source] | None:
    """A blank cell is no evidence field. An empty list is evidence that shows nothing."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        value = _cell_as_json(value)
    return None if value is None or (isinstance(value, str) and not value.strip()) else text_evidence(value)


def _cell_as_json(cell: str) -> object:
    with suppress(InputError):
        return parse_json(cell, "The cell")
    return cell


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except RecursionError:
        raise InputError("This row is nested too deeply to be read.") from None


def _lines(text: io.TextIOWrapper, path: Path) -> Iterator[str]:
    fenced = None  # Copied from a chat, the whole file may be inside a Markdown code fence.
    while line := text.readline(MAX_LINE + 1):
        if fenced is None:
            fenced = bool(_FENCE.fullmatch(line))
        if fenced and _FENCE.fullmatch(line):
            line = "\n"
        if len(line) > MAX_LINE:
            raise InputError(
                f'"{path.name}" has a line of over {MAX_LINE:,} characters. Give one row a line.'
            )
        yield line.lstrip("\ufeff")  # Files joined with cat keep their byte order marks.


def _items(lines: Iterator[str], path: Path) -> Iterator[object]:
    head = list(islice(lines, HEADER_WITHIN))
    first = next((line for line in head if line.strip()), "")
    numbered = enumerate(chain(head, lines), start=1)
    filled = ((number, line) for number, line in numbered if line.strip())
    suffix = path.suffix.lower()
    if suffix in _JSON or _OBJECT.match(first):
        if _ARRAY.match(first) and (suffix == ".json" or first.strip() == "["):
            return _json_array(chain(head, lines), path)
        return (_json_line(line, n) for n, line in filled if not line.lstrip().startswith(("#", "//")))
    if header := find_header(head, surely_a_table=suffix in _TABLES):
        return table_records(islice(numbered, header.line, None), header)
    if suffix in _TABLES and first:
        raise InputError(
            f'"{path.name}" has no column named "claim"; it starts with "{one_line(first, 60)}". '
            "Add a header, or name the file .txt to take each line as a claim."
        )
    return (line for _, line in filled)


def _json_line(line: str, number: int) -> object:
    try:
        return parse_json(line.strip().removesuffix(","), f"Line {number}")
    except InputError as error:
        return InputError(re.sub(r": line 1 (column \d+) \(char \d+\)", r" at \1", str(error)))


def _json_array(lines: Iterable[str], path: Path) -> Iterator[object]:
    text = io.StringIO()
    for line in lines:
        text.write(line)
        if text.tell() > MAX_LINE:
            raise InputError(
                f'"{path.name}" is a JSON array of over {MAX_LINE:,} characters. Use JSON Lines.'
            )
    items: list[object] = parse_json(text.getvalue(), f'"{path.name}"')
    return iter(items)
