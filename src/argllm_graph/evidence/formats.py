"""The text in the bytes of a text, Markdown, HTML or PDF file."""

import io
import logging
import re
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.verification.fields import storable
from argllm_graph.verification.words import counted, listed

KINDS = "text, Markdown, HTML or PDF"
HTML = {".html", ".htm", ".xhtml"}

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav"}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BLOCKS = "title p div section article main header footer aside blockquote pre figure figcaption table hr"
_BREAKS = {
    **dict.fromkeys(f"{_BLOCKS} address details summary ul ol dl h1 h2 h3 h4 h5 h6".split(), "\n\n"),
    **dict.fromkeys(["br", "li", "tr", "dt", "dd", "caption"], "\n"),
    **dict.fromkeys(["td", "th"], "\t"),
}

logger = logging.getLogger(__name__)
# Without a handler, each repair that pypdf makes to a file would be printed.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def texts_in(data: bytes, name: str, suffix: str) -> list[tuple[str, str]]:
    """The name and text of a file's content, or of each page if it is a PDF."""
    suffix = suffix.lower()
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        return _pdf_pages(data, name)
    import chardet

    # Given every encoding, chardet takes a lone € or ½ for a letter of a rare one. A page names its own.
    era = chardet.EncodingEra.ALL if suffix in HTML else chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=True)[
        "encoding"
    ]
    if encoding is None:
        raise InputError(f'"{name}" is not {KINDS}. Save it as one of those.')
    text = re.sub(r"\r\n?", "\n", storable(data.decode(encoding, errors="replace")))
    if suffix in HTML:
        text = _html_text(text, name)
    if not text.strip():
        raise InputError(f'"{name}" holds no text.')
    return [(name, text)]


def _pdf_pages(data: bytes, name: str) -> list[tuple[str, str]]:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError

    try:
        pages = [storable(page.extract_text()).strip() for page in PdfReader(io.BytesIO(data)).pages]
    except (FileNotDecryptedError, DependencyError):
        raise InputError(f'"{name}" is an encrypted PDF. Save a copy without the password.') from None
    except Exception as error:  # A damaged file makes pypdf fail in many ways.
        raise InputError(f'"{name}" is damaged, or is no PDF. Export it again.') from error
    if not any(pages):
        raise InputError(f'"{name}" is a PDF without text, such as a scan. Run OCR on it first.')
    if blank := [str(number) for number, text in enumerate(pages, start=1) if not text]:
        logger.warning('"%s" has %s without text: %s.', name, counted(len(blank), "page"), listed(blank))
    return [(f"{name}, page {number}", text) for number, text in enumerate(pages, start=1) if text]


def _html_text(html: str, name: str) -> str:
    """What a browser shows, without menus: a blank line between blocks, " | " between cells."""
    from bs4 import BeautifulSoup, ParserRejectedMarkup
    from bs4.element import NavigableString, Tag

    try:
        # The leading tag keeps Beautiful Soup from warning about pages that look like XML or a file name.
        stack: list[Any] = [BeautifulSoup(f"<div>{html}", "html.parser")]
    except ParserRejectedMarkup:
        raise InputError(f'"{name}" is damaged HTML. Save it again.') from None
    pieces = []
    while stack:
        node = stack.pop()
        if type(node) is str:
            pieces.append(node)
        elif type(node) is NavigableString:
            pieces.append(re.sub(r"[ \t\n\f]+", " ", node))
        elif isinstance(node, Tag) and not _is_hidden(node):
            # Without a mark, 10<sup>6</sup> would read as 106.
            power = node.name == "sup" and re.fullmatch(r"[-−]?\d+", node.string or "")  # noqa: RUF001
            gap = _BREAKS.get(node.name, "")
            pieces.append("^" if power else gap)
            stack += [gap if gap == "\n\n" else "", *reversed(node.contents)]
    return re.sub(r"[ \t\n]{2,}|\t", _one_gap, "".join(pieces)).strip()


def _is_hidden(tag: Any) -> bool:
    return tag.name in _UNSEEN or tag.has_attr("hidden") or bool(_HIDING.search(tag.get("style", "")))


def _one_gap(gaps: re.Match[str]) -> str:
    return "\n" * min(gaps[0].count("\n"), 2) or (" | " * gaps[0].count("\t")) or " "
