"""A document cut into short passages, each of which knows where it stands."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.sentences import Span, sentence_spans, trimmed
from argllm_graph.verification import Source
from argllm_graph.verification.words import one_line

WINDOW = 400
"""Whole sentences are gathered into a passage of up to this many characters."""
LONGEST = 900
"""Only a sentence or a row that is longer than this is itself cut."""
LABEL = 300
"""The most that is shown of a title, heading or column name."""
DATELINE = 60
MAX_PASSAGES = 1_000_000

Cell = tuple[str, str]
"""A column's name, which may be empty, and the value under it."""

_PIECE = re.compile(rf"\S(?:.{{0,{WINDOW - 1}}}(?:\n|\Z)|.{{0,{WINDOW - 1}}}\s|.{{0,{WINDOW - 1}}})", re.S)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


@dataclass(eq=False)
class Document:
    """One file or text, read."""

    name: str
    title: str | None = None
    date: str | None = None
    """As in ISO 8601, and only as exact as is known: "2025", "2025-03" or "2025-03-01"."""
    passages: list[Passage] = field(default_factory=list, repr=False)
    skipped: list[str] = field(default_factory=list)
    """A sentence for each part that could not be read."""

    @property
    def dateline(self) -> Passage | None:
        """The opening passage, if it begins with a short line that has a year: "Issued 2 June 2025"."""
        return next((passage for passage, _ in self._datelines()), None)

    def _datelines(self) -> Iterator[tuple[Passage, str]]:
        # The last passage is the content, and so is a full sentence under no title: those date an event.
        for passage in self.passages[:-1][: 1 if self.title else 2]:
            if not (passage.cells or passage.headings or passage.lead):
                lines = passage.sentences[0].splitlines()[:2]
                yield from ((passage, s) for s in lines if could_date(s) and (self.title or s[-1] != "."))

    def to_json(self) -> list[Any]:
        rows = [[p.text, p.headings, p.page, p.lead, p.cells] for p in self.passages]
        return [self.name, self.title, self.date, self.skipped, rows]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Document:
        name, title, date, skipped, rows = stored
        document = cls(name, title, date, skipped=skipped)
        document.passages = [
            Passage(document, position, text, tuple(headings), page, lead, tuple(map(tuple, cells)))
            for position, (text, headings, page, lead, cells) in enumerate(rows)
        ]
        return document


@dataclass(frozen=True, eq=False)
class Passage:
    """A few sentences of one paragraph, one item of a list, or one row of a table."""

    document: Document = field(repr=False)
    position: int
    """Its place in `document.passages`."""
    text: str
    """Its own words, without markup."""
    headings: tuple[str, ...] = ()
    page: str | None = None
    lead: str = ""
    """What introduces it: a list's lead-in and parent items, a table's caption, a path of JSON keys."""
    cells: tuple[Cell, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.document.name}, page {self.page}" if self.page else self.document.name

    @property
    def sentences(self) -> list[str]:
        """A row counts as one."""
        return [self.text] if self.cells else [self.text[a:b] for a, b in sentence_spans(self.text)]

    @property
    def before(self) -> Passage | None:
        return self._neighbour(self.position - 1)

    @property
    def after(self) -> Passage | None:
        return self._neighbour(self.position + 1)

    def _neighbour(self, position: int) -> Passage | None:
        passages = self.document.passages
        is_near = 0 <= position < len(passages) and passages[position].headings == self.headings
        return passages[position] if is_near else None

    @property
    def quote(self) -> str:
        """Its words with their lead-in, or its values with their column names."""
        return self._quoting(None)

    def _quoting(self, words: str | None) -> str:
        if self.cells:
            words = "; ".join(f"{column}: {value}" if column else value for column, value in self.cells)
        return f"{self.lead} {words or self.text}".lstrip()

    def in_context(self, words: str | None = None) -> str:
        """What a model should read: the quote, or only `words` of it, under its title and headings."""
        path = " > ".join(filter(None, [self.document.title, *self.headings]))
        return f"{path}\n{self._quoting(words)}".lstrip()

    def source(self, words: str | None = None) -> Source:
        """What a record keeps of this passage, or of only `words` of it."""
        return Source(
            name=self.name,
            quote=self._quoting(words),
            title=self.document.title,
            headings=self.headings,
            date=self.document.date,
        )


class Outline:
    """Every format's reader tells this what it meets, in reading order, and gets a `Document` back."""

    def __init__(self, name: str, title: str | None = None, date: object = None) -> None:
        self.document = Document(name, one_line(title or "", LABEL) or None, iso_date(date))
        self.page: str | None = None
        self._headings: list[tuple[int, str]] = []
        self._is_bare = False

    def dated(self, written: object) -> None:
        self.document.date = self.document.date or iso_date(written)

    def heading(self, level: int, text: str) -> None:
        if self._is_bare and level <= self._headings[-1][0]:
            self._keep_bare_heading()
        self._headings = [*(h for h in self._headings if h[0] < level), (level, text)]
        self._is_bare = True
        if len(text) > LABEL:
            self.paragraph(text)

    def leave_section(self) -> None:
        """What follows stands under the first heading alone."""
        if self._is_bare:
            self._keep_bare_heading()
        del self._headings[1:]

    def _keep_bare_heading(self) -> None:
        """A heading with nothing under it is itself the statement: "Closed on Mondays"."""
        self.paragraph(self._headings.pop()[1])

    def paragraph(self, text: str, lead: str = "") -> None:
        for start, end in windows(text):
            self.add(text[start:end], lead)

    def row(self, cells: Sequence[Cell], lead: str = "", as_written: str | None = None) -> None:
        """A row that is too long is cut between cells, and each part repeats the cell that names the row."""
        filled = [(one_line(column, LABEL), value) for column, value in cells if value]
        parts: list[list[Cell]] = [[]]
        for column, value in filled:
            for start, end in windows(value) if len(value) > WINDOW else [(0, len(value))]:
                if sum(len(c) + len(v) for c, v in parts[-1]) + len(column) + end - start > LONGEST:
                    parts.append([(filled[0][0], one_line(filled[0][1], 100))])
                parts[-1].append((column, value[start:end]))
        is_whole = len(parts) == 1 and len(as_written or "") <= LONGEST
        for part in filter(None, parts):
            self.add((is_whole and as_written) or " | ".join(value for _, value in part), lead, tuple(part))

    def add(self, text: str, lead: str = "", cells: tuple[Cell, ...] = ()) -> None:
        passages, headings = self.document.passages, tuple(one_line(h, LABEL) for _, h in self._headings)
        if len(passages) >= MAX_PASSAGES:
            raise InputError(f'"{self.document.name}" holds more than {MAX_PASSAGES:,} passages. Split it.')
        lead = lead if len(lead) <= WINDOW else "…" + lead[-WINDOW:]
        passages.append(Passage(self.document, len(passages), text, headings, self.page, lead, cells))
        self._is_bare = False

    def finish(self, other_title: str | None = None) -> Document:
        """A heading that stands over everything is the title. Failing that, `other_title` is."""
        self.leave_section()
        document = self.document
        tops = {passage.headings[:1] for passage in document.passages}
        if len(tops) == 1 and (top := tops.pop()) and document.title in (None, top[0]):
            document.title = top[0]
            document.passages = [replace(p, headings=p.headings[1:]) for p in document.passages]
        document.title = document.title or one_line(other_title or "", LABEL) or None
        self.dated(next((line for _, line in document._datelines()), None))
        return document


def windows(text: str, breaks: Sequence[int] = ()) -> Iterator[Span]:
    """Runs of whole sentences that hold all the words of `text`. A new one begins after each of `breaks`."""
    if len(text) <= WINDOW and text.strip() and not breaks:
        yield trimmed(text, (0, len(text)))
        return
    start = end = 0
    for a, b in _pieces(text):
        if end and (b - start > WINDOW or bisect_right(breaks, a) > bisect_right(breaks, start)):
            yield start, end
            end = 0
        start, end = start if end else a, b
    if end:
        yield start, end


def _pieces(text: str) -> Iterator[Span]:
    for start, end in sentence_spans(text):
        if end - start <= LONGEST:
            yield start, end
        else:
            yield from (trimmed(text, piece.span()) for piece in _PIECE.finditer(text, start, end))


def could_date(line: str) -> bool:
    return len(line) <= DATELINE and len(line.split()) <= 7 and _YEAR.search(line) is not None


def iso_date(written: object) -> str | None:
    """As much of a date as is certain.

    >>> iso_date("Issued 2 June 2025."), iso_date("April 2025"), iso_date("01/02/2024"), iso_date("soon")
    ('2025-06-02', '2025-04', '2024', None)
    """
    if not (year := _YEAR.search(text := str(written or "")[: 2 * DATELINE])):
        return None
    if iso := re.match(r"\d{4}-(0\d|1[012])(-[0-3]\d)?(?!\d)", text[year.start() :]):
        return iso[0]
    from dateutil.parser import parse

    # What is missing or ambiguous differs between two readings that assume different things.
    try:
        one, other = (
            parse(text, default=datetime(n, n, n), dayfirst=n == 1, fuzzy=True, ignoretz=True).date()
            for n in (1, 3)
        )
    except (ValueError, ArithmeticError):
        return year[0]
    parts = zip(str(one).split("-"), str(other).split("-"), strict=True)
    return "-".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], parts)) or year[0]
