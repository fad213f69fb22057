"""The bytes of a file, or a text, read into a `Document`."""

import csv
import io
import json
import logging
import re
import zipfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import accumulate, groupby
from pathlib import PureWindowsPath
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.evidence.markup import label, read_html, read_markdown, read_table
from argllm_graph.evidence.passages import LONGEST, Cell, Document, Outline, windows
from argllm_graph.verification.fields import storable
from argllm_graph.verification.words import counted, listed, one_line

KINDS = "text, Markdown, HTML, PDF, CSV, Word, Excel or RTF"
MAX_UNPACKED_BYTES = 500_000_000

_HTML = (".html", ".htm", ".xhtml")
_TEXT = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc")

# Without a handler, each repair that pypdf makes to a file would be printed.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_document(data: bytes, name: str) -> Document:
    """A file's content, to give as evidence. The name labels its passages, and its suffix says its format.

    >>> [passage.quote for passage in read_document(b"shop,staff\\nAlton,12", "shops.csv").passages]
    ['shop: Alton; staff: 12']
    """
    name = one_line(name, 500)
    suffix = _suffix(data, name)
    try:
        document = _READERS.get(suffix, _text)(data, Outline(name))
    except InputError:
        raise
    except Exception as error:  # A damaged file makes each library fail in many ways.
        kind = suffix.removeprefix(".").upper() or "text"
        raise InputError(f'"{name}" is damaged, locked or no {kind} file. Save it again.') from error
    if not document.passages:
        raise InputError(f'"{name}" holds no text.')
    return document


def text_in(data: bytes, name: str) -> str:
    """A text or Markdown file as it is written. Of any other format, its headings and passages."""
    if _READERS.get(_suffix(data, name), _text) is _text:
        if (text := _decoded(data, name)).strip():
            return text
        raise InputError(f'"{name}" holds no text.')
    document = read_document(data, name)
    for problem in document.skipped:
        logging.getLogger(__name__).warning(problem)
    blocks = [f"# {document.title}"] if document.title else []
    for headings, passages in groupby(document.passages, lambda passage: passage.headings):
        blocks += [f"## {' > '.join(headings)}"] * bool(headings) + [passage.quote for passage in passages]
    return "\n\n".join(blocks)


def read_string(text: str, outline: Outline) -> Document:
    """JSON if it is that, and else Markdown or plain text."""
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            # Numbers stay as they are written: 1.50 is a price, and 1.5 is not.
            _json(json.loads(text, parse_float=str, parse_int=str, parse_constant=str), outline)
            return outline.finish()
    return read_markdown(text, outline)


def _suffix(data: bytes, name: str) -> str:
    signed = ".pdf" if data.startswith(b"%PDF-") else ".rtf" if data.startswith(b"{\\rtf") else None
    return signed or PureWindowsPath(name).suffix.lower()


def _decoded(data: bytes, name: str) -> str:
    import chardet

    # Given every encoding, chardet takes a lone € or ½ for a letter of a rare one. A page names its own.
    era = chardet.EncodingEra.ALL if name.lower().endswith(_HTML) else chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=True)
    if found["encoding"] is None:
        raise InputError(f'"{name}" is not {KINDS}. Save it as one of those.')
    return re.sub(r"\r\n?", "\n", storable(data.decode(found["encoding"], errors="replace")))


def _text(data: bytes, outline: Outline) -> Document:
    return read_string(_decoded(data, outline.document.name), outline)


def _html(data: bytes, outline: Outline) -> Document:
    return read_html(_decoded(data, outline.document.name), outline)


def _json(value: object, outline: Outline) -> None:
    """An object's plain values make a row. What it nests is led by the keys to it and the first values."""
    stack = [("", value)]
    while stack:
        lead, value = stack.pop()
        if (plain := _plain(value)) is not None:
            outline.paragraph(plain, lead)
        elif isinstance(value, list):
            stack += [(lead, item) for item in reversed(value)]
        elif isinstance(value, dict):
            cells, nested = _fields(value)
            outline.row(cells, lead, "; ".join(f"{key}: {text}" for key, text in cells))
            names = "; ".join(f"{key}: {text}" for key, text in cells[:3] if len(text) <= 80)
            above = " ".join(filter(None, [lead, names and f"{names};"]))[-LONGEST:]
            stack += [(f"{above} {label(key)}".lstrip(), item) for key, item in reversed(nested)]


def _fields(fields: dict[str, Any]) -> tuple[list[Cell], list[tuple[str, Any]]]:
    """The short plain values of an object, and the others. An object of a few plain values joins the row."""
    cells, nested = [], []
    for key, value in ((storable(key), value) for key, value in fields.items()):
        inner = value if isinstance(value, dict) and 0 < len(value) <= 4 else {"": value}
        texts = {f"{key} {storable(k)}".strip(): _plain(v) for k, v in inner.items()}
        if all(text is not None and len(text) <= 200 for text in texts.values()):
            cells += [(name, text or '""') for name, text in texts.items()]
        else:
            nested.append((key, value))
    return cells, nested


def _plain(value: object) -> str | None:
    if isinstance(value, str):
        return storable(value).strip()
    if isinstance(value, list) and value and all(isinstance(v, str) and len(v) <= 40 for v in value):
        return storable(", ".join(value))
    return None if value and isinstance(value, list | dict) else json.dumps(value)


def _csv(data: bytes, outline: Outline) -> Document:
    text = _decoded(data, outline.document.name)
    lines = io.StringIO(re.sub(r"\Asep=.\n", "", text)).readlines()

    def evenness(delimiter: str) -> tuple[int, int]:
        """The right delimiter cuts the most rows into the same number of cells."""
        widths = Counter(len(row) for row in csv.reader(lines[:200], delimiter=delimiter) if len(row) > 1)
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    reader = csv.reader(lines, delimiter=max("\t;,|", key=evenness), skipinitialspace=True)
    rows, written, done = [], [], 0
    for row in reader:
        rows.append([cell.strip() for cell in row])
        written.append("".join(lines[done : reader.line_num]).strip())
        done = reader.line_num
    read_table(rows, outline, lines=written)
    return outline.finish()


def _archive(data: bytes, name: str) -> io.BytesIO:
    """Word and Excel files are ZIP archives, which can be tiny and unpack to fill the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f'"{name}" unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Split it.')
    return io.BytesIO(data)


def _word(data: bytes, outline: Outline) -> Document:
    import mammoth

    html = mammoth.convert_to_html(
        _archive(data, outline.document.name),
        style_map="p[style-name='Title'] => h1:fresh\n"
        + "\n".join(f"p[style-name='Heading {n}'] => h{n + 1}:fresh" for n in range(1, 6)),
        convert_image=lambda _: [],
        include_embedded_style_map=False,
    )
    return read_html(storable(html.value), outline)


def _excel(data: bytes, outline: Outline) -> Document:
    from openpyxl import load_workbook

    name = outline.document.name
    sheets = load_workbook(_archive(data, name), data_only=True).worksheets
    for sheet in sheets:
        if sheet.sheet_state != "visible":
            outline.document.skipped.append(f'"{name}" has a hidden sheet, "{one_line(sheet.title)}".')
            continue
        # Only cells that exist: one stray value in a far corner would make billions of empty ones.
        texts = {place: _shown(cell) for place, cell in sheet._cells.items() if cell.value is not None}
        merged = [(area.min_row, area.min_col, area.cells) for area in sheet.merged_cells.ranges]
        texts |= {place: texts.get((row, column), "") for row, column, places in merged for place in places}
        numbers, columns = (sorted({place[axis] for place in texts}) for axis in (0, 1))
        if texts:
            outline.heading(1, sheet.title)
            read_table([[texts.get((row, column), "") for column in columns] for row in numbers], outline)
    return outline.finish()


def _shown(cell: Any) -> str:
    """A value with what its number format adds to its meaning: a per cent or currency sign."""
    value, style = cell.value, cell.number_format.partition(";")[0]
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) not in (int, float):
        return storable(str(value)).strip()
    value, sign = (value * 100, "%") if "%" in style else (value, "")
    decimals = re.search(r"0\.(0+)(?![0#E])", style)
    currency = re.search(r"(?<!\[)[$£€¥₹]", style)
    figure = f"{value:.{len(decimals[1])}f}" if decimals else f"{value:.15g}"
    return f"{currency[0] if currency else ''}{figure}{sign}"


def _rtf(data: bytes, outline: Outline) -> Document:
    from striprtf.striprtf import rtf_to_text

    for line in storable(rtf_to_text(data.decode("latin-1"), errors="replace")).splitlines():
        outline.paragraph(line)
    return outline.finish()


def _pdf(data: bytes, outline: Outline) -> Document:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    name = outline.document.name
    try:
        pages = [_page(page) for page in PdfReader(io.BytesIO(data)).pages]
    except (FileNotDecryptedError, DependencyError):
        raise InputError(f'"{name}" is an encrypted PDF. Save a copy without the password.') from None
    texts = _without_margins([lines for lines, _ in pages])
    blank = [str(n + 1) for n, text in enumerate(texts) if not text and not pages[n][1]]
    if len(blank) == len(pages):
        raise InputError(f'"{name}" is a PDF without text, such as a scan. Run OCR on it first.')
    if blank:
        pages_named = f"{counted(len(blank), 'page')} without text, such as a scan: {listed(blank, 20)}"
        outline.document.skipped.append(f'"{name}" has {pages_named}.')
    # The pages are cut as one text, since a sentence may run from one to the next.
    whole, starts = "\n".join(texts), list(accumulate((len(text) + 1 for text in texts), initial=0))
    for start, end in windows(whole, breaks=starts):
        outline.page = str(bisect_right(starts, start))
        outline.add(whole[start:end])
    for number, (_, fields) in enumerate(pages, start=1):
        outline.page = str(number)
        for field in fields:
            outline.paragraph(field)
    return outline.finish()


def _page(page: Any) -> tuple[list[str], list[str]]:
    """A page's lines, and its filled form fields."""
    placed: list[tuple[float, float, str]] = []

    def note(text: str, user: list[float], own: list[float], *_: object) -> None:
        x, y = (own[4] * user[i] + own[5] * user[i + 2] + user[i + 4] for i in (0, 1))
        placed.append((x, y, text.strip()))

    lines = storable(page.extract_text(visitor_text=note)).strip().splitlines()
    return lines, [storable(field) for field in _form_fields(page, [p for p in placed if p[2]])]


def _form_fields(page: Any, placed: list[tuple[float, float, str]]) -> Iterator[str]:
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
        beside = sorted((x, text) for x, y, text in placed if bottom - 2 <= y <= top)
        before, after = [t for x, t in beside if x < left][-1:], [t for x, t in beside if x >= left][:1]
        printed = (after or before) if kind == "/Btn" else before
        words = printed[0] if printed else widget.get_inherited("/TU") or widget.get_inherited("/T") or ""
        yield f"{label(str(words))} {value if isinstance(value, str) else ', '.join(map(str, value))}".strip()


def _without_margins(pages: list[list[str]]) -> list[str]:
    """Page numbers and running heads would stand in the middle of a sentence. A head is kept once."""

    def edges(lines: list[str], number: int) -> dict[int, str]:
        places = {0, 1, len(lines) - 2, len(lines) - 1} if len(lines) > 8 else {0, len(lines) - 1}
        return {i: re.sub(rf"\b{number}\b", "#", lines[i].strip(), count=1) for i in places if len(lines) > 1}

    found = [edges(lines, number) for number, lines in enumerate(pages, start=1)]
    counts = Counter(line for edge in found for line in set(edge.values()))
    running = {line for line, count in counts.items() if count > max(1, len(pages) / 2)}
    seen, texts = {"#", *(line for line in running if "#" in line and len(line) <= 20)}, []
    for lines, edge in zip(pages, found, strict=True):
        texts.append("\n".join(line for i, line in enumerate(lines) if edge.get(i) not in seen).strip())
        seen |= running & set(edge.values())
    return texts


_READERS: dict[str, Callable[[bytes, Outline], Document]] = {
    **dict.fromkeys(_TEXT, _text),
    **dict.fromkeys(_HTML, _html),
    **dict.fromkeys((".csv", ".tsv"), _csv),
    **dict.fromkeys((".xlsx", ".xlsm"), _excel),
    ".docx": _word,
    ".pdf": _pdf,
    ".rtf": _rtf,
}
SUFFIXES = tuple(_READERS)
"""What is read of a folder, which also holds code, settings and keys that must not be sent to a model."""
