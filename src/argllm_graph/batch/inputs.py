"""Claims from a CSV, TSV, JSON Lines or plain text file, one row at a time."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from argllm_graph.batch.rows import Row, as_rows
from argllm_graph.batch.tables import find_header, table_records
from argllm_graph.errors import InputError
from argllm_graph.verification.fields import parse_json
from argllm_graph.verification.words import one_line

MAX_LINE = 50_000_000
HEADER_WITHIN = 50

_TABLES = {".csv", ".tsv", ".tab"}
_JSON = {".jsonl", ".ndjson", ".json"}
_OBJECT = re.compile(r'\s*(\[\s*($|[{"])|\{\s*($|"))')
_ARRAY = re.compile(r'\s*\[\s*($|[{"\]])')
_FENCE = re.compile(r"```\w*\s*")
_BINARY = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"PAR1")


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
