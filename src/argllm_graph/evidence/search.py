"""Everything given as evidence, and the passages of it that bear on a claim."""

from __future__ import annotations

import hashlib
import logging
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from argllm_graph.errors import InputError
from argllm_graph.evidence.index import MOST_NAMED, Index
from argllm_graph.evidence.passages import Document, Passage
from argllm_graph.evidence.ranking import MEANING, Embeddings, bm25, embed
from argllm_graph.evidence.sources import as_text, existing, files_at, read_bytes, shown
from argllm_graph.sentences import wording
from argllm_graph.verification import Source

if TYPE_CHECKING:
    from argllm_graph.evidence.ranking import Array

RETRIEVED = 0.5
"""What a retriever's first choice gains, against 1 for the best match by words. Its second gains half."""

Unwanted: TypeAlias = Callable[[Document, str], bool]
"""Whether to leave out a document, given its whole path too."""


# LangChain's classes are described by their shape, so that this package imports without it.
class LangChainDocument(Protocol):
    page_content: str


class Retriever(Protocol):
    def invoke(self, query: str, /) -> Any: ...


class Found(NamedTuple):
    passages: list[Passage]
    unread: int
    """How many more passages there are, which ranked too low to be looked at."""


class Evidence:
    """Texts, files, folders and retrievers to check claims against.

    A `str` is always text; only a `Path` reads a file. All is read and indexed once, on first use, so keep
    one `Evidence` for many claims. Put it in a list with further sources to share that work.

    `embeddings` add a search by meaning to the search by words. `index` keeps the index of files for later
    runs: in the user's cache if it is True, or in the folder that it names.

    >>> evidence = Evidence(["Owls hunt at night.", "Bats can see.", "BATS CAN SEE"])
    >>> [(passage.name, passage.text) for passage in evidence.find("Bats are blind.", limit=1)]
    [('passage 2', 'Bats can see.')]
    """

    def __init__(
        self, sources: EvidenceLike, *, embeddings: Embeddings | None = None, index: bool | Path = False
    ) -> None:
        if not (embeddings is None or hasattr(embeddings, "embed_documents")):
            raise InputError(
                f"Embeddings are a LangChain Embeddings object, not {type(embeddings).__name__}."
            )
        self.embeddings = embeddings
        self._indexes: list[Index] = []
        self._retrievers: list[Retriever] = []
        texts: list[Source | Document] = []
        for item in _flat(sources):
            if isinstance(item, Evidence):
                self._indexes += [other for other in item._indexes if other not in self._indexes]
                self._retrievers += item._retrievers
                self.embeddings = item.embeddings or self.embeddings
            elif isinstance(item, os.PathLike):
                self._indexes.append(Index(existing(item), _index_folder(index)))
            elif text := item if isinstance(item, Document) else as_text(item, len(texts) + 1):
                self._indexes += [] if texts else [Index(texts)]
                texts.append(text)
            elif hasattr(item, "invoke"):
                self._retrievers.append(item)
            else:
                hint = "Call its as_retriever()." if hasattr(item, "as_retriever") else "Give one of those."
                raise InputError(
                    "Evidence is a string, a Document, a Path, a retriever or a list of them, "
                    f"not {type(item).__name__}. {hint}"
                )

    def find(self, claim: str, limit: int) -> list[Passage]:
        """The `limit` distinct passages that bear most on a claim, best first."""
        return self.search(claim, limit).passages

    def search(self, claim: str, limit: int, without: Unwanted | None = None) -> Found:
        """What `find` gives, less those to do `without`, and how many passages that leaves unread."""
        if limit < 1:
            raise InputError(f"The number of passages must be 1 or more, not {limit}.")
        retrieved = [_retrieve(retriever, claim) for retriever in self._retrievers]
        indexes = [index for index in [*self._indexes, *retrieved] if index.load().starts[-1]]
        if not indexes:
            return Found([], 0)
        starts = list(accumulate((index.starts[-1] for index in indexes), initial=0))

        def passage(position: int) -> Passage | None:
            index = indexes[number := bisect_right(starts, position) - 1]
            found = index[position - starts[number]]
            return None if without and without(found.document, index.path_of(found.document)) else found

        scores = bm25(claim, [index.words for index in indexes])
        scores /= scores.max() or 1
        parts = [scores[start:end] for start, end in pairwise(starts)]
        if self.embeddings and starts[-1] > limit and _can_embed(self.embeddings, starts[-1]):
            query = embed(self.embeddings, [claim], query=True)[0].astype("f4")
            for index, part in zip(indexes, parts, strict=True):
                part += MEANING * (index.vectors(self.embeddings) @ query)
        for index, part in zip(indexes, parts, strict=True):
            if index in retrieved:
                _favour_first_documents(index, part)
        passages, taken = _distinct(map(passage, (-scores).argsort(kind="stable")), limit)
        return Found(passages, starts[-1] - taken)

    @property
    def skipped(self) -> list[str]:
        """A sentence for each file or page that could not be read."""
        problems = [problem for index in self._indexes for problem in index.load().skipped]
        more = len(problems) - MOST_NAMED
        return [*problems[:MOST_NAMED], f"{more:,} more files, in whole or part."] if more > 1 else problems

    @property
    def names(self) -> list[str]:
        """What was given, for a person to see. It reads nothing."""
        names = [type(retriever).__name__ for retriever in self._retrievers]
        for source in (index.source for index in self._indexes):
            names += [shown(source.name)] if isinstance(source, Path) else [text.name for text in source]
        return names

    def count(self) -> int:
        """The passages in the texts and files, duplicates included. It reads the files if need be."""
        return sum(index.load().starts[-1] for index in self._indexes)

    def fingerprint(self) -> str:
        """A hash of the texts, and of the names and present bytes of the files. Of a retriever, its class."""
        digest = hashlib.sha256(repr([type(r).__qualname__ for r in self._retrievers]).encode())
        for index in self._indexes:
            for name, content in _contents(index.source):
                digest.update(repr((name, len(content))).encode())
                digest.update(content)
        return digest.hexdigest()


EvidenceLike: TypeAlias = (
    str
    | Path
    | Source
    | Document
    | LangChainDocument
    | Mapping[str, Any]
    | Retriever
    | Evidence
    | Sequence["EvidenceLike"]
)


def _index_folder(index: bool | Path) -> Path | None:
    from platformdirs import user_cache_path

    if index is True:
        index = Path(os.environ.get("ARGLLM_INDEX") or user_cache_path("argllm-graph") / "index")
    return Path(index).expanduser().absolute() if index else None


def _flat(sources: object) -> Iterator[Any]:
    if isinstance(sources, list | tuple | Iterator):
        for item in sources:
            yield from _flat(item)
    else:
        yield sources


def _retrieve(retriever: Retriever, claim: str) -> Index:
    kind = type(retriever).__name__
    try:
        results = retriever.invoke(claim)
    except Exception as error:
        # The cause's own words may hold a key or a database password, and this line goes into batch output.
        raise InputError(
            f"The retriever {kind} failed with {type(error).__name__}. Call its invoke() to see why."
        ) from error
    texts = []
    for number, result in enumerate(_flat(results), start=1):
        if (text := as_text(result, number)) is None:
            raise InputError(f"The retriever {kind} gave {type(result).__name__}. It must give Documents.")
        texts.append(text)
    return Index(texts)


def _can_embed(embeddings: Embeddings, count: int) -> bool:
    """Slow embeddings that nobody asked for set a limit. Part of a ranking cannot go by another measure."""
    if count > (most := getattr(embeddings, "most_passages", count)):
        _warn_once(
            f"Evidence of more than {most:,} passages is searched by its words alone. "
            'To search by meaning too, set embeddings to "local".'
        )
    return count <= most


_warn_once = cache(logging.getLogger(__name__).warning)


def _favour_first_documents(index: Index, scores: Array) -> None:
    """A retriever may have matched by something that is not seen here, so its order counts too."""
    for rank, (start, end) in enumerate(pairwise(index.starts), start=1):
        if start < end:
            scores[start + scores[start:end].argmax()] += RETRIEVED / rank


def _distinct(passages: Iterable[Passage | None], limit: int) -> tuple[list[Passage], int]:
    """The first `limit` passages that say something new, and how many were taken to find them.

    Only the same sentences under the same headings are a repeat: no measure of likeness can tell a typing
    error from a "not". A passage that holds earlier ones takes the place of the first of them.
    """
    kept: list[tuple[set[str], Passage]] = []
    taken = 0
    for passage in passages:
        if passage is None:
            taken += 1
            continue
        place = f"{passage.document.date} "
        says = {place + wording(passage.in_context(sentence)) for sentence in passage.sentences}
        if not any(says <= said for said, _ in kept):
            held = [number for number, (said, _) in enumerate(kept) if said < says]
            if not held and len(kept) == limit:
                break
            kept = [old for number, old in enumerate(kept) if number not in held]
            kept.insert(held[0] if held else len(kept), (says, passage))
        taken += 1
    return [passage for _, passage in kept], taken


def _contents(source: Path | Sequence[Source | Document]) -> Iterator[tuple[str, bytes]]:
    if isinstance(source, Path):
        for name, file in files_at(source)[0].items():
            with suppress(InputError):  # A file that cannot be read is no part of the evidence.
                yield name, read_bytes(Path(file), name)
    else:
        for text in source:
            if isinstance(text, Source):
                yield text.place, text.quote.encode()
            else:
                yield text.name, repr(text.to_json()).encode()
