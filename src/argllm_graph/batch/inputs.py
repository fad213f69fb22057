"""Claims from a table, JSON or plain text, one row at a time."""

import csv
import io
import json
import logging
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from argllm_graph.batch.rows import CLAIM_COLUMNS, COLUMNS, Row, as_rows, column_name
from argllm_graph.errors import InputError
from argllm_graph.evidence.formats import sheets
from argllm_graph.evidence.sources import MAX_CHARACTERS
from argllm_graph.verification.fields import json_values, parse_json
from argllm_graph.verification.words import listed, one_line

MAX_LINE = 50_000_000
HEADER_WITHIN = 50

_TABLES = {".csv", ".tsv", ".tab"}
_JSON = {".jsonl", ".ndjson", ".json"}
_OBJECT = re.compile(r'\s*(\[\s*($|[{"])|\{\s*($|"))')
_FENCE = re.compile(r"```\w*\s*")
_ZIP = b"PK\3\4"
_BINARY = (b"\xd0\xcf\x11\xe0", b"%PDF", b"\x1f\x8b", b"PAR1")
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"

Line = tuple[int, str]

csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
logger = logging.getLogger(__name__)


def read_rows(path: Path | BinaryIO, encoding: str | None = None) -> Iterator[Row]:
    """A bad row is a `Row` with an `error`. Only a file that cannot be read at all raises.

    Left out, the encoding is UTF-8, -16 or -32. No other is guessed: a wrong guess changes claims unseen.
    """
    name = path.name if isinstance(path, Path) else "the input"
    try:
        with path.open("rb") if isinstance(path, Path) else nullcontext(io.BufferedReader(path)) as file:  # type: ignore[type-var]
            start = file.peek(4)[:4]
            if start.startswith(_BINARY):
                raise _not_text(name)
            if start == _ZIP:
                yield from as_rows(_workbook(file.read(), name))
                return
            encoding = encoding or json.detect_encoding(start)
            with io.TextIOWrapper(file, encoding, errors="surrogateescape") as text:
                yield from as_rows(_items(_lines(text, name), name))
    except OSError as error:
        raise InputError(f'Cannot read "{path}": {error.strerror}.') from None
    except LookupError:
        raise InputError(f'There is no encoding "{encoding}". Name one such as cp1252.') from None
    except UnicodeError:
        raise InputError(f'"{name}" is damaged, or not text. Save it as UTF-8.') from None


def _not_text(name: str) -> InputError:
    return InputError(f'"{name}" is not text or a workbook. Save it as .xlsx, CSV UTF-8 or JSON Lines.')


def _lines(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    fenced = None  # Copied from a chat, the whole file may be inside a Markdown code fence.
    while line := text.readline(MAX_LINE + 1):
        if fenced is None:
            fenced = bool(_FENCE.fullmatch(line))
        if fenced and _FENCE.fullmatch(line):
            line = "\n"
        if len(line) > MAX_LINE:
            raise InputError(f'"{name}" has a line of over {MAX_LINE:,} characters. Give one row a line.')
        yield line.lstrip("\ufeff")  # Files joined with cat keep their byte order marks.


def _items(lines: Iterator[str], name: str) -> Iterator[object]:
    head = list(islice(lines, HEADER_WITHIN))
    first = next((line for line in head if line.strip()), "")
    content = next(filter(_is_content, head), "")
    numbered = enumerate(chain(head, lines), start=1)
    suffix = Path(name).suffix.lower()
    if suffix in _JSON or _OBJECT.match(first) or isinstance(_json_line(1, content), dict):
        return _json_items(numbered, name)
    if header := _find_header(head, surely_a_table=suffix in _TABLES):
        return _records(_cells(islice(numbered, header.line, None), header), header)
    if suffix in _TABLES and first:
        raise InputError(
            f'"{name}" has no column named "claim"; it starts with "{one_line(first, 60)}". '
            "Add a header, or name the file .txt to take each line as a claim."
        )
    return (line for _, line in numbered if line.strip())


def _is_content(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//"))


def _json_items(lines: Iterator[Line], name: str) -> Iterator[object]:
    """A value a line if the first line holds one. Otherwise one array, or objects over several lines each."""
    filled = ((n, line) for n, line in lines if _is_content(line))
    held, size = list(islice(filled, 1)), 0
    if held and isinstance(_json_line(*held[0]), InputError | list):
        while size <= MAX_LINE and (line := next(filled, None)):
            held.append(line)
            size += len(line[1])
        try:
            if size > MAX_LINE:
                raise InputError(f'"{name}" is JSON of over {MAX_LINE:,} characters. Use JSON Lines.')
            values = list(json_values("".join(line for _, line in held), f'"{name}"'))
            return iter(values[0] if len(values) == 1 and isinstance(values[0], list) else values)
        except InputError:
            if held[0][1].strip() in ("{", "[") or (len(held) > 1 and held[0][1].lstrip().startswith("[{")):
                raise  # Otherwise it is JSON Lines with a broken first line.
    return (_json_line(*line) for line in chain(held, filled))


def _json_line(number: int, line: str) -> object:
    try:
        return parse_json(line.strip().removesuffix(","), f"Line {number}")
    except InputError as error:
        return InputError(re.sub(r": line 1 (column \d+) \(char \d+\)", r" at \1", str(error)))


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    separator: str = ","

    @property
    def claim(self) -> str | None:
        return next((name for name in CLAIM_COLUMNS if name in self.names), None)

    @property
    def is_unlike_prose(self) -> bool:
        """Like "text,source", and unlike "Text, audio and video are free."."""
        is_bare = len(self.names) > 1 and self.names[0] in CLAIM_COLUMNS and "".join(self.names).isalpha()
        return is_bare or "claim" in self.names


def _workbook(data: bytes, name: str) -> Iterator[object]:
    unread: list[str] = []
    try:
        found = sheets(data, name, unread)
    except InputError:
        raise
    except Exception:  # Any other archive fails somewhere in the library.
        raise _not_text(name) from None
    headers = {
        title: _best([Header(n, [*map(column_name, row)]) for n, row in enumerate(rows[:HEADER_WITHIN], 1)])
        for title, rows in found.items()
    }
    tables = {title: header for title, header in headers.items() if header}
    if not tables:
        raise InputError(f'"{name}" has no column named "claim". Add a header.')
    if len(tables) > 1:
        raise InputError(f'"{name}" has claims on the sheets {one_line(listed([*tables]), 200)}. Keep one.')
    ((title, header),) = tables.items()
    for note in unread:
        logger.warning(note)
    return _records(islice(enumerate(found[title], start=1), header.line, None), header)


def _find_header(lines: Sequence[str], *, surely_a_table: bool) -> Header | None:
    found = []
    for number, line in enumerate(lines, start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            found.append(
                Header(number, [*map(column_name, cells)], separator if cells[1:] else _NO_SEPARATOR)
            )
    if not surely_a_table:
        # In prose, a list such as "audio, text, video" is no header.
        first = next((number for number, line in enumerate(lines, start=1) if line.strip()), 0)
        found = [h for h in found if h.separator == "\t" or (h.line == first and h.is_unlike_prose)]
    return _best(found)


def _best(candidates: Sequence[Header]) -> Header | None:
    """Of the lines with a claim column, the first that names the most columns that are read.

    So neither a title that says "Claims" nor a row whose label says "claim" is taken for the header.
    """

    def rank(header: Header) -> tuple[int, bool, bool]:
        several = sum(map(bool, header.names)) > 1
        return (
            sum(any(n in header.names for n in names) for names in COLUMNS),
            several,
            header.names == ["claim"],
        )

    header = max((header for header in candidates if header.claim), key=rank, default=None)
    for name in chain(*COLUMNS):
        if header and header.names.count(name) > 1:
            raise InputError(f'Line {header.line} names two columns "{name}". Rename one of them.')
    return header


def _records(rows: Iterator[tuple[int, list[str] | InputError]], header: Header) -> Iterator[object]:
    width = len(header.names)
    for number, cells in rows:
        if isinstance(cells, InputError):
            yield cells
        elif any(cell.strip() for cell in cells[width:]):
            yield InputError(
                f"Line {number} has {len(cells)} cells, and the header {width}. "
                f"Put quotes around a cell that holds {header.separator!r}."
            )
        elif any(cell.strip() for cell in cells) and list(map(column_name, cells)) != header.names:
            named = enumerate(zip(header.names, cells + [""] * width, strict=False), start=1)
            yield {name or f"column {place}": cell for place, (name, cell) in named if name or cell.strip()}


def _cells(lines: Iterator[Line], header: Header) -> Iterator[tuple[int, list[str] | InputError]]:
    """Each record with its first line's number. A stray quote spoils its own line, and none after it."""
    again: deque[Line] = deque()
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=header.separator, skipinitialspace=True, strict=True):
                yield taken[0][0], _swallowed(taken, cells, header) or cells
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            unclosed = InputError(f'Line {number} opens a quote (") that is never closed. Close it.')
            yield number, unclosed if line.count('"') % 2 else _loosely(line, header.separator)


def _swallowed(lines: Sequence[Line], cells: Sequence[str], header: Header) -> InputError | None:
    """Two stray quotes make one cell of the rows between them, which no parser can tell from a long cell."""
    width, claim = len(header.names), dict(zip(header.names, cells, strict=False)).get(header.claim or "", "")
    row_like = all(line.count(header.separator) == width - 1 for _, line in lines if line.strip())
    if (
        len(lines) < (2 if width > 1 else 3)
        or not row_like
        or ("\n" not in claim and header.separator != "\t")
    ):
        return None
    return InputError(
        f'Lines {lines[0][0]} to {lines[-1][0]} look like separate rows, but quotes (") join them into one. '
        "Take the stray quotes out, or put the cell on one line."
    )


def _loosely(line: str, separator: str) -> list[str]:
    """Typed by hand, a line may have spaces after a closing quote, or quotes that belong to the text."""
    tidy = re.sub(rf'(?<=") +(?={re.escape(separator)}|$)', "", line)
    try:
        return next(csv.reader([tidy], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.rstrip("\n").split(separator)
