"""The records of a CSV or TSV file, whatever its separator and whatever stands above its header."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from argllm_graph.errors import InputError
from argllm_graph.evidence.sources import MAX_CHARACTERS

CLAIM_COLUMNS = ("claim", "claims", "claim_text", "statement", "text")

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"

csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    separator: str


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def find_header(lines: Sequence[str], *, surely_a_table: bool) -> Header | None:
    """The first line with a claim column. A line of several columns outranks a title that says "Claims"."""
    found = []
    for number, line in enumerate(lines, start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            names = list(map(column_name, cells))
            if set(names) & set(CLAIM_COLUMNS):
                found.append(Header(number, names, separator if len(names) > 1 else _NO_SEPARATOR))
    if not surely_a_table:
        # In prose, a list such as "audio, text, video" is no header.
        first = next((number for number, line in enumerate(lines, start=1) if line.strip()), 0)
        found = [h for h in found if h.separator == "\t" or (h.line == first and "claim" in h.names)]
    header = min(found, key=_rank, default=None)
    for name in ("claim", "id", "context", "evidence"):
        if header and header.names.count(name) > 1:
            raise InputError(f'Line {header.line} names two columns "{name}". Rename one of them.')
    return header


def _rank(header: Header) -> tuple[bool, bool]:
    return "claim" not in header.names, sum(map(bool, header.names)) == 1


def table_records(lines: Iterator[tuple[int, str]], header: Header) -> Iterator[dict[str, str] | InputError]:
    width = len(header.names)
    for number, cells in _cells(lines, header.separator):
        if cells is None:
            yield InputError(f'Line {number} opens a quote (") that is never closed. Close it.')
        elif any(cell.strip() for cell in cells[width:]):
            yield InputError(
                f"Line {number} has {len(cells)} cells, and the header {width}. "
                f"Put quotes around a cell that holds {header.separator!r}."
            )
        elif any(cell.strip() for cell in cells) and list(map(column_name, cells)) != header.names:
            padded = zip(header.names, cells + [""] * width, strict=False)
            yield {name: cell for name, cell in padded if name}


def _cells(lines: Iterator[tuple[int, str]], separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with its first line's number. A stray quote spoils its own line, and none after it."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            yield number, _loosely(line, separator)


def _loosely(line: str, separator: str) -> list[str] | None:
    """Typed by hand, a line may have spaces after a closing quote, or quotes that belong to the text."""
    if line.count('"') % 2:
        return None
    tidy = re.sub(rf'(?<=") +(?={re.escape(separator)}|$)', "", line)
    try:
        return next(csv.reader([tidy], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.rstrip("\n").split(separator)
