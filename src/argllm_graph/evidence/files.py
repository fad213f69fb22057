"""The text of files and folders."""

import io
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from argllm_graph.errors import InputError
from argllm_graph.evidence.formats import HTML, KINDS, texts_in
from argllm_graph.verification.words import listed, one_line

MAX_FILE_BYTES = 200_000_000
MAX_FOLDER_FILES = 100_000
MAX_FOLDER_CHARACTERS = 200_000_000

# A folder also holds code, settings and keys, which are no evidence and must not be sent to a model.
_DOCUMENTS = {".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".pdf", *HTML}

logger = logging.getLogger(__name__)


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
        why = f"has no readable file. {problems[0]}" if problems else f"is empty. Add {KINDS} files."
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
        problems.append(f"{listed(others, most=20)}: not named as a {KINDS} file.")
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


def _shown(name: object) -> str:
    return one_line(str(name), 500)


def _pages(file: Path, name: str) -> list[tuple[str, str]]:
    return texts_in(read_bytes(file, name), name, file.suffix)
