"""The output file. It alone says which rows are done, so no crash can leave two files that disagree.

Rows are appended as they finish. Putting them in the input's order at the end briefly takes twice the space.
"""

import codecs
import csv
import io
import json
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from argllm_graph.batch.rows import Result
from argllm_graph.errors import InputError, StorageError
from argllm_graph.verification import Verification

SYNC_SECONDS = 1.0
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


class Span(NamedTuple):
    start: int
    size: int


class Output:
    def __init__(self, path: Path) -> None:
        self.path, self._format = path, format_of(path)
        self._ascii, self._synced_at = True, 0.0
        self._size: int | None = None

    @property
    def is_blank(self) -> bool:
        if not self.path.exists():
            return True
        with self.path.open("rb") as file:
            return self._format.header.startswith(file.read(1000).removeprefix(self._format.unicode_mark))

    @property
    def holds_records(self) -> bool:
        return isinstance(self._format, JsonLines)

    def verifications(self) -> Iterator[Verification]:
        """Only of an output that `holds_records`."""
        with self.path.open("rb") as file:
            for _, _, span in self.verified():
                file.seek(span.start)
                yield Verification.load(json.loads(file.read(span.size)))

    def verified(self) -> Iterator[tuple[str, str, Span]]:
        """The input id, verdict and place of each verified row. A last row that was cut short is not one."""
        if self.is_blank:
            return
        with self.path.open("rb") as file:
            header = file.readline() if self._format.header else b""
            if header.removeprefix(self._format.unicode_mark).strip() != self._format.header.strip():
                raise self._damaged("Its header")
            start = len(header)
            for number, record in enumerate(self._format.records(file), start=1):
                if record.endswith(b"\n") and record.strip():
                    try:
                        input_id, verdict = self._format.decode(record)
                    except (ValueError, LookupError, TypeError, csv.Error):
                        raise self._damaged(f"Row {number:,}") from None
                    if verdict:
                        self._ascii &= record.isascii()
                        yield input_id, verdict, Span(start, len(record))
                start += len(record)

    def append(self, result: Result) -> Span:
        """Once this returns, the row outlives the process; within about a second, a power cut too."""
        record = self._format.encode(result)
        self._ascii &= record.isascii()
        with self.path.open("ab") as file:
            start = self._unchanged(file.tell())
            self._size = start + file.write(record)
            if time.monotonic() - self._synced_at > SYNC_SECONDS:
                file.flush()
                os.fsync(file.fileno())
                self._synced_at = time.monotonic()
        return Span(start, len(record))

    def keep(self, spans: Iterable[Span]) -> int:
        """Replace the file, in one step, by these rows of it. Returns where the first of them now starts."""
        header = (b"" if self._ascii else self._format.unicode_mark) + self._format.header
        draft = self.path.with_name(self.path.name + ".partial")
        try:
            with self.path.open("a+b") as old, draft.open("wb") as new:
                self._unchanged(old.tell())
                shutil.copymode(self.path, draft)
                new.write(header)
                for span in spans:
                    old.seek(span.start)
                    new.write(old.read(span.size))
                new.flush()
                os.fsync(new.fileno())
                self._size = new.tell()
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
        return len(header)

    def _unchanged(self, size: int) -> int:
        if self._size not in (None, size):
            raise StorageError(f'Another program changed "{self.path.name}" during the run. Run it again.')
        return size

    def _damaged(self, part: str) -> InputError:
        return InputError(
            f'"{self.path.name}" cannot be resumed. {part} is not as a batch writes it. '
            "Repair it, name another output, or start again with --overwrite."
        )
