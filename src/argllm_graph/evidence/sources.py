"""What may be given as evidence: texts, which never open a file, and files and folders."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath, PureWindowsPath
from typing import IO, Any

from argllm_graph.errors import InputError
from argllm_graph.evidence.formats import KINDS, SUFFIXES, text_in
from argllm_graph.verification import Source
from argllm_graph.verification.fields import MAX_NOTE, storable
from argllm_graph.verification.words import listed, one_line

MAX_TEXTS = 10_000
MAX_CHARACTERS = 10_000_000
MAX_FILE_BYTES = 200_000_000
MAX_FOLDER_FILES = 100_000

_DATES = ("date", "effective_date", "published_date", "published", "updated", "last_modified")
_ABSOLUTE = re.compile(r"[/\\]|~\w*/|[a-z]:[/\\]|file:/", re.IGNORECASE)
# A URL's user and password, and the values of the parameters that sign it.
_SECRETS = re.compile(
    r"(?<=://)[^/\s]*@|([?&#][\w-]*(?:key|token|secret|password|credential|sig|signature)=)[^&#\s]*",
    re.IGNORECASE,
)


def text_evidence(value: object) -> list[Source]:
    """Check the evidence of a tool call, a graph input or a batch row, which may only carry text.

    Texts stay whole and blank ones are left out. `Evidence` splits them.

    >>> [text.name for text in text_evidence(["Bats can see.", {"text": "Bats hunt.", "id": "e2"}])]
    ['passage 1', 'e2']
    """
    items = [] if value is None else value if isinstance(value, list | tuple) else [value]
    if len(items) > MAX_TEXTS:
        raise InputError(f"The evidence has {len(items):,} texts. Give {MAX_TEXTS:,} or fewer.")
    texts = []
    for number, item in enumerate(items, start=1):
        if (text := as_text(item, number)) is None:
            kind = "a path" if isinstance(item, PurePath) else type(item).__name__
            raise InputError(
                f'Evidence here is text: a string, or a list of strings or of objects with "text". Item '
                f"{number} is {kind}. Files and retrievers are given when the verifier is created."
            )
        texts.append(text)
    if (size := sum(len(text.quote) for text in texts)) > MAX_CHARACTERS:
        raise InputError(f"The evidence has {size:,} characters. Give {MAX_CHARACTERS:,} or fewer.")
    return [text for text in texts if text.quote]


def as_text(item: Any, number: int) -> Source | None:
    """The whole text of the `number`th item under its name, or None if the item is no text."""
    about: Mapping[str, Any]
    if isinstance(item, str):
        about = {"text": item}
    elif isinstance(item, Source):
        about = vars(item)
    elif isinstance(item, Mapping):
        # This may be a Source or a Document that has been through JSON.
        about = {**item["metadata"], **item} if isinstance(item.get("metadata"), Mapping) else item
    elif hasattr(item, "page_content"):
        about = {"id": item.id, **item.metadata, "text": item.page_content}
    else:
        return None
    text = next((about[key] for key in ("text", "quote", "page_content") if key in about), None)
    if not isinstance(text, str):
        raise InputError(
            f'Item {number} of the evidence needs a "text" that is a string, as in '
            '{"text": "Bats can see.", "source": "bats.pdf"}.'
        )
    headings = about.get("headings")
    # A whole text may be longer than a record's quote, so it is validated only once it has been cut.
    return Source.model_construct(
        name=_name(about) or f"passage {number}",
        quote=storable(text).strip(),
        title=_SECRETS.sub(r"\1", shown(about.get("title") or "")) or None,
        headings=tuple(map(shown, headings[:10])) if isinstance(headings, list | tuple) else (),
        date=next((shown(about[key]) for key in _DATES if about.get(key)), None),
    )


def _name(about: Mapping[str, Any]) -> str:
    values = (about.get(key) for key in ("source", "name", "url", "title", "file_path", "id"))
    names = (one_line(str(v), MAX_NOTE // 2) for v in values if isinstance(v, str | int | PurePath))
    name = next(filter(None, names), "")
    name = PureWindowsPath(name).name if _ABSOLUTE.match(name) else _SECRETS.sub(r"\1", name)
    page = about.get("page_label") or about.get("page_number")
    if page is None and isinstance(page := about.get("page"), int) and "total_pages" in about:
        page += 1  # LangChain's PDF loaders count from 0.
    return f"{name}, page {one_line(str(page), 20)}" if name and page is not None else name


def read_text(path: Path) -> str:
    """The text of one file, in any format that evidence may have."""
    path = existing(path)
    if path.is_dir():
        raise InputError(f'"{shown(path.name)}" is a folder. Name one file.')
    return text_in(read_bytes(path, shown(path.name)), shown(path.name))


def existing(path: os.PathLike[str]) -> Path:
    """The path in a form that survives a change of directory."""
    try:
        whole = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (a link keeps its own name)
        whole.stat()
    except (FileNotFoundError, NotADirectoryError, RuntimeError, ValueError):
        raise InputError(f'There is no file or folder "{shown(path)}". Check the path.') from None
    except OSError as error:
        raise InputError(f'Cannot open "{shown(path)}": {error.strerror}.') from None
    return whole


def files_at(path: Path) -> tuple[dict[str, str], list[str]]:
    """The documents at or under a path by name, in a fixed order, and a sentence for what is left out."""
    if not path.is_dir():
        return {shown(path.name): str(path)}, []
    files, others = {}, []
    problems: list[str] = []
    root, inside = path.resolve(), len(os.path.join(path, ""))  # noqa: PTH118 (pathlib would take most of a search)
    for count, entry in enumerate(_visible(str(path), problems), start=1):
        if count > MAX_FOLDER_FILES:
            raise InputError(
                f'"{shown(path.name)}" holds more than {MAX_FOLDER_FILES:,} files. Name a smaller folder.'
            )
        name = entry.path[inside:].replace(os.sep, "/")
        if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root):
            problems.append(f'"{shown(name)}" is a link out of the folder. Name it to have it read.')
        elif name.lower().endswith(SUFFIXES) and os.path.isfile(entry):  # noqa: PTH113
            files[name] = entry.path
        else:
            others.append(f'"{one_line(name, 80)}"')
    if others:
        problems.append(f"{listed(others, most=20)}: not named as a {KINDS} file.")
    return files, problems


def _visible(top: str, problems: list[str]) -> Iterator[os.DirEntry[str]]:
    folders = [top]
    while folders:
        try:
            entries = sorted(os.scandir(folder := folders.pop()), key=lambda entry: entry.name)
        except OSError as error:
            problems.append(f'Cannot open "{shown(Path(folder).name)}": {error.strerror}.')
            continue
        entries = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
        yield from (entry for entry in entries if not entry.is_dir(follow_symlinks=False))
        folders += [entry.path for entry in reversed(entries) if entry.is_dir(follow_symlinks=False)]


def read_bytes(file: Path, name: str) -> bytes:
    try:
        with file.open("rb") as stream:
            return read_stream(stream, name, MAX_FILE_BYTES)
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror}.') from None


def read_stream(stream: IO[bytes], name: str, most_bytes: int) -> bytes:
    """In chunks, since a pipe has no size and may have no end."""
    data = io.BytesIO()
    while data.write(stream.read(1 << 20)):
        if data.tell() > most_bytes:
            raise InputError(f'"{name}" is larger than {most_bytes // 10**6} MB. Make smaller files of it.')
    return data.getvalue()


def shown(name: object) -> str:
    return one_line(str(name), 500)
