"""Results as JSON Lines, CSV or TSV, and what a resumed run reads back from them."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from argllm_graph.batch.results import Result
from argllm_graph.errors import InputError

COLUMNS = ("input_id", "claim", "verdict", "reason", "strength", "arguments", "model", "error")

# What a spreadsheet would run, and what would look like its escaped form.
_FORMULA = re.compile(r"'*(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")


class JsonLines:
    header = b""
    unicode_mark = b""

    def encode(self, result: Result) -> bytes:
        return json.dumps(result.to_dict()).encode() + b"\n"

    def records(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        return iter(lines)

    def decode(self, record: bytes) -> tuple[str, str | None]:
        """The row's input id and its verdict, which an error row lacks."""
        row = json.loads(record)
        return str(row["input_id"]), None if "error" in row else row["verdict"]


class Table:
    unicode_mark = codecs.BOM_UTF8
    """Without it, Excel garbles whatever is not ASCII."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self.header = (separator.join(COLUMNS) + "\r\n").encode()

    def encode(self, result: Result) -> bytes:
        cells = {"input_id": result.input_id, "error": result.error or ""}
        if (v := result.verification) is not None:
            arguments = (f"{a.id} ({a.relation}, {a.strength:.2f}): {a.text}" for a in v.arguments[1:])
            cells |= {
                "claim": v.claim,
                "verdict": v.verdict,
                "reason": v.reason or "",
                "strength": f"{v.strength:.4f}",
                "arguments": "\n".join(arguments),
                "model": v.settings.model or "",
            }
        line = io.StringIO()
        # Quoted throughout, since a spreadsheet may also split at semicolons, and find a formula after one.
        writer = csv.writer(line, delimiter=self._separator, quoting=csv.QUOTE_ALL)
        writer.writerow(as_text_cell(cells.get(column, "")) for column in COLUMNS)
        return line.getvalue().encode(errors="replace")

    def records(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        """Only whole records: one that ends inside a quoted cell was cut short."""
        parts, quotes = [], 0
        for line in lines:
            parts.append(line)
            if (quotes := quotes + line.count(b'"')) % 2 == 0:
                yield b"".join(parts)
                parts.clear()

    def decode(self, record: bytes) -> tuple[str, str | None]:
        cells = next(csv.reader([record.decode()], delimiter=self._separator))
        row = dict(zip(COLUMNS, cells, strict=True))
        escaped = row["input_id"].startswith("'") and _FORMULA.match(row["input_id"])
        return row["input_id"][1:] if escaped else row["input_id"], row["verdict"] or None


def as_text_cell(text: str) -> str:
    """
    >>> as_text_cell("=1+1"), as_text_cell("1+1=2")
    ("'=1+1", '1+1=2')
    """
    return "'" + text if _FORMULA.match(text) else text


def format_of(path: Path) -> JsonLines | Table:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip"):
        raise InputError(f"Results are not written as {suffix}. End the name with .jsonl, .csv or .tsv.")
    return Table(",") if suffix == ".csv" else Table("\t") if suffix == ".tsv" else JsonLines()
