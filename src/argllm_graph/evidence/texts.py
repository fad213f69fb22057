"""Evidence that is already text: strings, mappings and Documents. Nothing here opens a file."""

import re
from collections.abc import Mapping
from pathlib import PurePath, PureWindowsPath
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.verification import Source
from argllm_graph.verification.fields import MAX_NOTE, storable
from argllm_graph.verification.words import one_line

MAX_TEXTS = 10_000
MAX_CHARACTERS = 10_000_000

_ABSOLUTE = re.compile(r"[/\\]|~\w*/|[a-z]:[/\\]|file:/", re.IGNORECASE)
# A URL's user and password, and the values of the parameters that sign it.
_SECRETS = re.compile(
    r"(?<=://)[^/\s]*@|([?&#][\w-]*(?:key|token|secret|password|credential|sig|signature)=)[^&#\s]*",
    re.IGNORECASE,
)


def text_evidence(value: object) -> list[Source]:
    """Check the evidence of a tool call, a graph input or a batch row, which may only carry text.

    Texts stay whole and blank ones are left out. `Evidence` splits them.

    >>> text_evidence(["Bats can see.", {"text": "Bats hunt at night.", "id": "e2"}])
    [Source(name='passage 1', quote='Bats can see.'), Source(name='e2', quote='Bats hunt at night.')]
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
    if isinstance(item, str):
        name, text = "", item
    elif isinstance(item, Source):
        name, text = _name({"source": item.name}), item.quote
    elif isinstance(item, Mapping):
        name, text = _from_mapping(item, number)
    elif hasattr(item, "page_content"):
        name, text = _name({"id": item.id, **item.metadata}), item.page_content
    else:
        return None
    # A whole text may be longer than a record's quote, so it is validated only once it has been split.
    return Source.model_construct(name=name or f"passage {number}", quote=storable(text).strip())


def _from_mapping(item: Mapping[str, Any], number: int) -> tuple[str, str]:
    """Besides "text", this reads a Source or a Document that has been through JSON."""
    text = next((item[key] for key in ("text", "quote", "page_content") if key in item), None)
    if not isinstance(text, str):
        raise InputError(
            f'Item {number} of the evidence needs a "text" that is a string, as in '
            '{"text": "Bats can see.", "source": "bats.pdf"}.'
        )
    metadata = item.get("metadata")
    return _name({**metadata, **item} if isinstance(metadata, Mapping) else item), text


def _name(about: Mapping[str, Any]) -> str:
    values = (about.get(key) for key in ("source", "name", "url", "title", "file_path", "id"))
    names = (one_line(str(v), MAX_NOTE // 2) for v in values if isinstance(v, str | int | PurePath))
    name = next(filter(None, names), "")
    name = PureWindowsPath(name).name if _ABSOLUTE.match(name) else _SECRETS.sub(r"\1", name)
    page = about.get("page_label") or about.get("page_number")
    if page is None and isinstance(page := about.get("page"), int) and "total_pages" in about:
        page += 1  # LangChain's PDF loaders count from 0.
    return f"{name}, page {one_line(str(page), 20)}" if name and page is not None else name
