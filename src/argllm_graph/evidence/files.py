"""The text of files and folders."""

import io
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.evidence.texts import storable
from argllm_graph.verification.words import counted, listed, one_line

MAX_FILE_BYTES = 200_000_000
MAX_FOLDER_FILES = 100_000
MAX_FOLDER_CHARACTERS = 200_000_000

_HTML = {".html", ".htm", ".xhtml"}
# A folder also holds code, settings and keys, which are no evidence and must not be sent to a model.
_DOCUMENTS = {".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".pdf", *_HTML}
_KINDS = "text, Markdown, HTML or PDF"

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


def read_text(path: Path) -> str:
    """The text of one text, Markdown, HTML or PDF file. A blank line stands between pages."""
    path = existing(path)
    if path.is_dir():
        raise InputError(f'"{_shown(path.name)}" is a folder. Name one file.')
    return "\n\n".join(text for _, text in _pages(path, _shown(path.name)))


def existing(path: os.PathLike[str]) -> Path:
    """The path in a form that survives a change of directory."""
    try:
        whole = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (a link keeps its own name)
        whole.stat()
    except (FileNotFoundError, NotADirectoryError, RuntimeError, ValueError):
        raise InputError(f'There is no file or folder "{_shown(path)}". Check the path.') from None
    except OSError as error:
        raise InputError(f'Cannot open "{_shown(path)}": {error.strerror}.') from None
    return whole


def named_texts(path: Path) -> list[tuple[str, str]]:
    """The name and text of each file, or each page of a PDF, at or under `path`."""
    if not path.is_dir():
        return _pages(path, _shown(path.name))
    folder = _shown(path.name)
    files, problems = documents(path)
    texts, size = [], 0
    for name, file in files.items():
        try:
            pages = _pages(file, _shown(name))
        except InputError as error:
            problems.append(str(error))
            continue
        texts += pages
        if (size := size + sum(len(text) for _, text in pages)) > MAX_FOLDER_CHARACTERS:
            raise InputError(
                f'"{folder}" holds more than {MAX_FOLDER_CHARACTERS:,} characters. '
                "Name a smaller folder, or give a retriever."
            )
    if not texts:
        why = f"has no readable file. {problems[0]}" if problems else f"is empty. Add {_KINDS} files."
        raise InputError(f'The folder "{folder}" {why}')
    for problem in problems:
        logger.warning('Skipped in "%s": %s', folder, problem)
    return texts


def documents(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The documents under a folder by relative name, in a fixed order, and a line for what is left out."""
    files, others = {}, []
    problems: list[str] = []
    root = folder.resolve()
    for count, file in enumerate(_visible(folder, problems), start=1):
        if count > MAX_FOLDER_FILES:
            raise InputError(
                f'"{_shown(folder.name)}" holds more than {MAX_FOLDER_FILES:,} files. Name a smaller folder.'
            )
        name = file.relative_to(folder).as_posix()
        if file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(root):
            problems.append(f'"{_shown(name)}" is a link out of the folder. Name it to have it read.')
        elif file.suffix.lower() in _DOCUMENTS and file.is_file():
            files[name] = file
        else:
            others.append(f'"{_shown(name)}"')
    if others:
        problems.append(f"{listed(others, most=20)}: not named as a {_KINDS} file.")
    return files, problems


def _visible(folder: Path, problems: list[str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        problems.append(f'Cannot open "{_shown(Path(error.filename).name)}": {error.strerror}.')

    for parent, folders, names in os.walk(folder, onerror=note):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in sorted(names + links) if not name.startswith("."))


def read_bytes(file: Path, name: str) -> bytes:
    try:
        with file.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size <= MAX_FILE_BYTES:
                data = stream.read(MAX_FILE_BYTES + 1)  # A pipe has no size.
                if len(data) <= MAX_FILE_BYTES:
                    return data
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror}.') from None
    raise InputError(f'"{name}" is larger than {MAX_FILE_BYTES // 10**6} MB. Split it into smaller files.')


def _shown(name: object) -> str:
    return one_line(str(name), 500)


def _pages(file: Path, name: str) -> list[tuple[str, str]]:
    return texts_in(read_bytes(file, name), name, file.suffix)


def texts_in(data: bytes, name: str, suffix: str) -> list[tuple[str, str]]:
    """The name and text of a file's content, or of each page if it is a PDF."""
    suffix = suffix.lower()
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        return _pdf_pages(data, name)
    import chardet

    # Given every encoding, chardet takes a lone € or ½ for a letter of a rare one. A page names its own.
    era = chardet.EncodingEra.ALL if suffix in _HTML else chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=True)[
        "encoding"
    ]
    if encoding is None:
        raise InputError(f'"{name}" is not {_KINDS}. Save it as one of those.')
    text = re.sub(r"\r\n?", "\n", storable(data.decode(encoding, errors="replace")))
    if suffix in _HTML:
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
