"""The bytes of a file, or a text, read into a `Document`."""

import csv
import io
import json
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import groupby
from pathlib import PureWindowsPath
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.evidence.markup import label, read_html, read_markdown, read_sheet, read_table
from argllm_graph.evidence.passages import LONGEST, Cell, Document, Outline
from argllm_graph.evidence.pdf import read_pdf
from argllm_graph.verification.fields import storable
from argllm_graph.verification.words import one_line

KINDS = "text, Markdown, HTML, PDF, CSV, Word, Excel or RTF"
MAX_UNPACKED_BYTES = 500_000_000

_HTML = (".html", ".htm", ".xhtml")
_TEXT = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc")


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
    bare = text.strip().removeprefix("```json").removesuffix("```").strip()
    if bare[:1] in ("{", "["):
        with suppress(json.JSONDecodeError, RecursionError):
            # Numbers stay as they are written: 1.50 is a price, and 1.5 is not.
            _json(json.loads(bare, parse_float=str, parse_int=str, parse_constant=str), outline)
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
    as_utf8 = data.decode(errors="surrogateescape")
    stray = [match.start() for match in re.finditer("[\udc80-\udcff]", as_utf8)]
    # No encoding fits such a file, and the nearest would garble every other accent in it.
    if 0 < len(stray) <= len(re.findall("[^\0-\x7f\udc80-\udcff]", as_utf8)):
        line = as_utf8.count("\n", 0, stray[0]) + 1
        raise InputError(f'"{name}" is UTF-8 but for a stray byte on line {line}. Correct that character.')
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
            inner = read_string(plain, Outline("")) if isinstance(value, str) and "\n" in plain else None
            for p in inner.passages if inner else []:
                path = " > ".join(filter(None, [p.document.title, *p.headings]))
                outline.add(p.text, " ".join(filter(None, [lead, label(path), p.lead])), p.cells)
            outline.paragraph("" if inner else plain, lead)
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
        if all(text is not None and len(text) <= 200 and "\n" not in text for text in texts.values()):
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
    read_sheet(rows, outline, written)
    return outline.finish()


def _unpacked(data: bytes, name: str) -> dict[str, bytes]:
    """Word and Excel files are ZIP archives, which can be tiny and unpack to fill the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f'"{name}" unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Split it.')
        return {part: archive.read(part) for part in archive.namelist()}


def _word(data: bytes, outline: Outline) -> Document:
    import mammoth

    # Mammoth marks struck text, but passes hidden text on as if it were shown.
    with zipfile.ZipFile(repacked := io.BytesIO(), "w") as archive:
        for part, content in _unpacked(data, outline.document.name).items():
            archive.writestr(part, re.sub(rb"(</?w:)(?:vanish|dstrike)\b", rb"\1strike", content))
    html = mammoth.convert_to_html(
        repacked,
        style_map="p[style-name='Title'] => h1:fresh\n"
        + "\n".join(f"p[style-name='Heading {n}'] => h{n + 1}:fresh" for n in range(1, 6)),
        convert_image=lambda _: [],
        include_embedded_style_map=False,
    )
    return read_html(storable(html.value), outline)


def _excel(data: bytes, outline: Outline) -> Document:
    for title, rows in sheets(data, outline.document.name, outline.document.skipped).items():
        outline.heading(1, title)
        read_sheet(rows, outline)
    return outline.finish()


def sheets(data: bytes, name: str, skipped: list[str]) -> dict[str, list[list[str]]]:
    """The rows of each sheet of a workbook, by title. What cannot be read is told in `skipped`."""
    from openpyxl import load_workbook

    parts, found = _unpacked(data, name).values(), {}
    for sheet in load_workbook(io.BytesIO(data), data_only=True).worksheets:
        if sheet.sheet_state != "visible":
            skipped.append(f'"{name}" has a hidden sheet, "{one_line(sheet.title)}".')
            continue
        # Only cells that exist: one stray value in a far corner would make billions of empty ones.
        texts = {place: _shown(cell) for place, cell in sheet._cells.items() if cell.value is not None}
        merged = [(area.min_row, area.min_col, area.cells) for area in sheet.merged_cells.ranges]
        texts |= {place: texts.get((row, column), "") for row, column, places in merged for place in places}
        numbers, columns = (sorted({place[axis] for place in texts}) for axis in (0, 1))
        if texts:
            spaced = sorted({*numbers, *(number + 1 for number in numbers)})
            found[sheet.title] = [[texts.get((row, column), "") for column in columns] for row in spaced]
    if any(re.search(rb"</f>(?:<v ?/>|<v></v>)?</c>", part) for part in parts):
        skipped.append(f'"{name}" has formulas without results. Save it from Excel.')
    return found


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


def _unstruck(rtf: str) -> Iterator[str]:
    """Its tokens without struck, deleted or hidden text, which striprtf would read like any other."""
    from striprtf.striprtf import PATTERN, destinations

    groups: list[frozenset[str]] = [frozenset()]
    for token in PATTERN.finditer(rtf):
        word, number, _, symbol, brace, _ = token.groups()
        if brace == "{":
            groups.append(groups[-1])
        elif brace and groups[1:]:
            groups.pop()
        elif word == "plain":
            groups[-1] = frozenset()
        elif word in ("strike", "striked", "deleted", "v"):
            groups[-1] = groups[-1] - {word} if number == "0" else groups[-1] | {word}
        if not groups[-1] or brace or symbol == "*" or word in destinations or word in ("par", "cell", "row"):
            yield token[0]


def _rtf(data: bytes, outline: Outline) -> Document:
    from striprtf.striprtf import rtf_to_text

    text = storable(rtf_to_text("".join(_unstruck(data.decode("latin-1"))), errors="replace"))
    for is_table, lines in groupby(text.splitlines(), lambda line: line.endswith("|")):
        if is_table:
            read_table([[cell.strip() for cell in line.split("|")[:-1]] for line in lines], outline)
        else:
            outline.paragraph("\n\n".join(lines))
    return outline.finish()


_READERS: dict[str, Callable[[bytes, Outline], Document]] = {
    **dict.fromkeys(_TEXT, _text),
    **dict.fromkeys(_HTML, _html),
    **dict.fromkeys((".csv", ".tsv"), _csv),
    **dict.fromkeys((".xlsx", ".xlsm"), _excel),
    ".docx": _word,
    ".pdf": read_pdf,
    ".rtf": _rtf,
}
SUFFIXES = tuple(_READERS)
"""What is read of a folder, which also holds code, settings and keys that must not be sent to a model."""
