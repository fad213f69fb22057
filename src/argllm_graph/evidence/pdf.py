"""A PDF only places words on pages. Its headings, tables and form fields are told from where they stand."""

import io
import logging
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from argllm_graph.errors import InputError
from argllm_graph.evidence.markup import label, read_table
from argllm_graph.evidence.passages import Document, Outline, windows
from argllm_graph.threads import check_cancelled
from argllm_graph.verification.fields import storable
from argllm_graph.verification.words import counted, listed

HEADING = 1.15
"""How much larger than most of the text a heading is."""
STAMP = 80
"""A scanned page may have this many characters printed over its picture."""

# Without a handler, each repair that pypdf makes to a file would be printed.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


class _Run(NamedTuple):
    x: float
    y: float
    size: int
    text: str


class _Line(NamedTuple):
    page: int
    text: str
    size: int = 0
    cells: tuple[str, ...] = ()


def read_pdf(data: bytes, outline: Outline) -> Document:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    name, pages, fields, scans = outline.document.name, [], [], []
    try:
        for number, page in enumerate(PdfReader(io.BytesIO(data)).pages, start=1):
            check_cancelled()
            lines, runs = _lines(page, number)
            filled = [_Line(number, storable(text)) for text in _form_fields(page, runs)]
            size = sum(len(line.text) for line in [*lines, *filled])
            scans += [str(number)] if not size or (size <= STAMP and page.images) else []
            pages.append(lines)
            fields += filled
    except (FileNotDecryptedError, DependencyError):
        raise InputError(f'"{name}" is an encrypted PDF. Save a copy without the password.') from None
    if not (fields or any(pages)):
        raise InputError(f'"{name}" is a PDF without text, such as a scan. Run OCR on it first.')
    if scans:
        which = f"{counted(len(scans), 'page')} without text, such as a scan: {listed(scans, 20)}"
        outline.document.skipped.append(f'"{name}" has {which}.')
    _outline(list(_without_margins(pages)), fields, outline)
    return outline.finish()


def _outline(lines: list[_Line], fields: list[_Line], outline: Outline) -> None:
    sizes: Counter[int] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text) if line.size else 0
    body = max(sizes, key=sizes.__getitem__, default=0)

    def kind(line: _Line) -> tuple[bool, int]:
        return bool(line.cells), line.size if line.size > HEADING * body else 0

    for (is_table, size), group in groupby(lines, kind):
        block = list(group)
        # Pages are cut as one text, since a sentence may run from one to the next.
        text, outline.page = "\n".join(line.text for line in block), str(block[0].page)
        if is_table:
            read_table([line.cells for line in block], outline, pages=[str(line.page) for line in block])
        elif size and len(block) <= 2 and not text.endswith("."):
            outline.heading(-size, text)
        else:
            starts = list(accumulate((len(line.text) + 1 for line in block), initial=0))
            turns = [0, *(starts[i] for i in range(1, len(block)) if block[i].page != block[i - 1].page)]
            for start, end in windows(text, breaks=turns):
                outline.page = str(block[bisect_right(starts, start) - 1].page)
                outline.add(text[start:end])
    if fields:
        outline.leave_section()
    for field in fields:
        outline.page = str(field.page)
        outline.paragraph(field.text)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _lines(page: Any, number: int) -> tuple[list[_Line], list[_Run]]:
    """A page's lines in reading order, with each row of a table as one, and where its words stand."""
    runs: list[_Run] = []

    def note(text: str, user: list[float], own: list[float], _: object, size: float) -> None:
        x, y = (own[4] * user[i] + own[5] * user[i + 2] + user[i + 4] for i in (0, 1))
        runs.extend(_Run(x, y, round(abs(size * own[3] * user[3])), s.strip()) for s in text.splitlines())

    texts = [
        line.strip() for line in storable(page.extract_text(visitor_text=note)).splitlines() if line.strip()
    ]
    sizes = {run.text: run.size for run in runs}
    whole, starts = _squeezed("".join(texts)), accumulate((len(_squeezed(text)) for text in texts), initial=0)
    lines = {at: _Line(number, text, sizes.get(text, 0)) for at, text in zip(starts, texts, strict=False)}
    for table in _tables(page):
        # Two columns of prose also stand side by side, but they are not read across.
        words = _squeezed("".join(map("".join, table)))
        if (start := whole.find(words)) in lines:
            lines = {at: line for at, line in lines.items() if not start <= at < start + len(words)}
            lines |= {start + i: _Line(number, " | ".join(row), cells=row) for i, row in enumerate(table)}
    return [lines[at] for at in sorted(lines)], [run for run in runs if run.text]


def _tables(page: Any) -> Iterator[list[tuple[str, ...]]]:
    """Runs of lines that wide gaps cut into cells, most of them into as many as the first."""
    laid_out = ""
    with suppress(Exception):  # The page's words are read without this.
        laid_out = storable(page.extract_text(extraction_mode="layout"))
    rows = [tuple(re.split(r" {3,}", line.strip())) for line in laid_out.splitlines() if line.strip()]
    is_item = re.compile(r"\W|\(?\w{1,2}[.)]").fullmatch
    for has_cells, group in groupby(rows, lambda row: len(row) > 1 and not is_item(row[0])):
        table = list(group)
        # Two columns of words are as often a list of terms, whose first line is no header.
        is_sure = len(table[0]) > 2 or all(re.search(r"\d", row[-1]) for row in table[1:])
        if has_cells and is_sure and sum(len(row) == len(table[0]) for row in table) > max(1, len(table) / 2):
            # Which cell of a short row is the empty one is not known, so its cells get no column names.
            yield [row if len(row) == len(table[0]) else (*[""] * len(table[0]), *row) for row in table]


def _form_fields(page: Any, runs: list[_Run]) -> Iterator[str]:
    """Each value after the words printed to its left, or else its own description or name."""
    for widget in (annotation.get_object() for annotation in page.annotations or []):
        if widget.get("/Subtype") != "/Widget" or widget.get("/F", 0) & 2:  # The second flag hides it.
            continue
        value, kind = widget.get_inherited("/V"), widget.get_inherited("/FT")
        if kind == "/Btn":
            value = {"/Off": "not ticked", None: None}.get(widget.get("/AS", value), "ticked")
        if not value or not isinstance(value, str | list):
            continue
        left, bottom, _, top = map(float, widget["/Rect"])
        beside = sorted((run.x, run.text) for run in runs if bottom - 2 <= run.y <= top)
        before, after = [t for x, t in beside if x < left][-1:], [t for x, t in beside if x >= left][:1]
        printed = (after or before) if kind == "/Btn" else before
        words = printed[0] if printed else widget.get_inherited("/TU") or widget.get_inherited("/T") or ""
        yield f"{label(str(words))} {value if isinstance(value, str) else ', '.join(map(str, value))}".strip()


def _without_margins(pages: list[list[_Line]]) -> Iterator[_Line]:
    """Page numbers and running heads would stand in the middle of a sentence. A head is kept once."""

    def edges(lines: list[_Line]) -> dict[int, str]:
        places = {0, 1, len(lines) - 2, len(lines) - 1} if len(lines) > 8 else {0, len(lines) - 1}
        found = {i: lines[i] for i in places if len(lines) > 1 and not lines[i].cells}
        return {
            i: re.sub(rf"^\d{{1,3}}$|\b{line.page}\b", "#", line.text, count=1) for i, line in found.items()
        }

    margins = [edges(lines) for lines in pages]
    counts = Counter(text for margin in margins for text in set(margin.values()))
    running = {text for text, count in counts.items() if count > max(1, len(pages) / 2)}
    seen = {text for text in running if "#" in text and len(text) <= 20}
    for lines, margin in zip(pages, margins, strict=True):
        yield from (line for i, line in enumerate(lines) if margin.get(i) not in seen)
        seen |= running & set(margin.values())
