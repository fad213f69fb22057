"""Everything given as evidence, and the passages of it that bear on a claim."""

from __future__ import annotations

import hashlib
import heapq
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from argllm_graph.errors import InputError
from argllm_graph.evidence.collection import Collection, Ranked
from argllm_graph.evidence.duplicates import distinct
from argllm_graph.evidence.files import documents, existing, read_bytes
from argllm_graph.evidence.texts import as_text
from argllm_graph.verification import Source


# LangChain's classes are described by their shape, so that this package imports without it.
class Document(Protocol):
    page_content: str


class Retriever(Protocol):
    def invoke(self, query: str, /) -> Any: ...


class Found(NamedTuple):
    passages: list[Source]
    unread: int
    """How many more passages there are, which ranked too low to be looked at."""


class _Slot(NamedTuple):
    """One text or path, in the collection that reads it."""

    collection: Collection
    number: int

    @property
    def source(self) -> Source | Path:
        return self.collection.sources[self.number]

    @property
    def passages(self) -> list[Source]:
        return self.collection.passages()[self.number]


class Evidence:
    """Texts, files, folders and retrievers to check claims against.

    A `str` is always text; only a `Path` reads a file. Files are read and indexed once, on first use, so
    keep one `Evidence` for many claims. Put it in a list with further sources to share that work.

    >>> Evidence(["Owls hunt at night.", "Bats can see.", "BATS CAN SEE"]).find("Bats are blind.", limit=1)
    [Source(name='passage 2', quote='Bats can see.')]
    """

    def __init__(self, sources: EvidenceLike) -> None:
        texts, files = Collection(), Collection()
        self._slots: list[_Slot] = []
        self._retrievers: list[Retriever] = []
        for item in _flat(sources):
            if isinstance(item, Evidence):
                self._slots += item._slots
                self._retrievers += item._retrievers
            elif isinstance(item, os.PathLike):
                self._slots.append(_Slot(files, files.add(existing(item))))
            elif text := as_text(item, len(texts.sources) + 1):
                self._slots.append(_Slot(texts, texts.add(text)))
            elif hasattr(item, "invoke"):
                self._retrievers.append(item)
            else:
                hint = "Call its as_retriever()." if hasattr(item, "as_retriever") else "Give one of those."
                raise InputError(
                    "Evidence is a string, a Document, a Path, a retriever or a list of them, "
                    f"not {type(item).__name__}. {hint}"
                )
        self._texts = list(dict.fromkeys(s.collection for s in self._slots if isinstance(s.source, Source)))
        self._files = list(dict.fromkeys(s.collection for s in self._slots if isinstance(s.source, Path)))

    def find(self, claim: str, limit: int) -> list[Source]:
        """All distinct passages in their given order or, if they are more than `limit`, the most relevant."""
        return self.search(claim, limit).passages

    def search(self, claim: str, limit: int) -> Found:
        """What `find` gives, and how many passages that leaves unread. Duplicates are not unread."""
        if limit < 1:
            raise InputError(f"The number of passages must be 1 or more, not {limit}.")
        retrieved = [_retrieve(retriever, claim) for retriever in self._retrievers]
        given = [*(slot.passages for slot in self._slots), *(p for c in retrieved for p in c.passages())]
        total = sum(map(len, given))
        passages, taken = distinct(chain.from_iterable(given), limit)
        if taken < total:
            texts = _in_turns([c.by_score(claim) for c in self._texts])
            others = [*(c.by_source(claim) for c in retrieved), *(c.by_score(claim) for c in self._files)]
            passages, taken = distinct(chain(texts, _in_turns(others)), limit)
        return Found(passages, total - taken)

    def count(self) -> int:
        """The passages in the texts and files, duplicates included. It reads the files if need be."""
        return sum(len(slot.passages) for slot in self._slots)

    def fingerprint(self) -> str:
        """A hash of the texts, and of the names and present bytes of the files. Of a retriever, its class."""
        digest = hashlib.sha256(repr([type(r).__qualname__ for r in self._retrievers]).encode())
        for slot in self._slots:
            for name, content in _contents(slot.source):
                digest.update(repr((name, len(content))).encode())
                digest.update(content)
        return digest.hexdigest()


EvidenceLike: TypeAlias = (
    str | Path | Source | Document | Mapping[str, Any] | Retriever | Evidence | Sequence["EvidenceLike"]
)


def _flat(sources: object) -> Iterator[Any]:
    if isinstance(sources, list | tuple | Iterator):
        for item in sources:
            yield from _flat(item)
    else:
        yield sources


def _retrieve(retriever: Retriever, claim: str) -> Collection:
    kind = type(retriever).__name__
    try:
        results = retriever.invoke(claim)
    except Exception as error:
        # The cause's own words may hold a key or a database password, and this line goes into batch output.
        raise InputError(
            f"The retriever {kind} failed with {type(error).__name__}. Call its invoke() to see why."
        ) from error
    collection = Collection()
    for number, result in enumerate(_flat(results), start=1):
        if (text := as_text(result, number)) is None:
            raise InputError(f"The retriever {kind} gave {type(result).__name__}. It must give Documents.")
        collection.add(text)
    return collection


def _in_turns(rankings: list[Iterator[Ranked]]) -> Iterator[Source]:
    """Scores from different indexes cannot be compared, so the rankings take turns."""
    return (passage for *_, passage in heapq.merge(*rankings, key=lambda ranked: ranked[:2]))


def _contents(source: Source | Path) -> Iterator[tuple[str, bytes]]:
    if isinstance(source, Source):
        yield source.name, source.quote.encode()
    elif source.is_dir():
        for name, file in documents(source)[0].items():
            with suppress(InputError):  # A file that cannot be read is no part of the folder's evidence.
                yield name, read_bytes(file, name)
    else:
        yield source.name, read_bytes(source, source.name)
