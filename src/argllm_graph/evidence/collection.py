"""Sources that are read once and ranked together."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from threading import RLock
from typing import Any

from argllm_graph.evidence.files import named_texts
from argllm_graph.evidence.ranking import Index
from argllm_graph.evidence.splitting import split, split_given
from argllm_graph.verification import Source

# Whether the passage shares no word with the claim, its rank in its collection, and the passage.
Ranked = tuple[bool, int, Source]


class Collection:
    """Texts or paths, split on first use and indexed on the first ranking."""

    def __init__(self) -> None:
        self.sources: list[Source | Path] = []
        self._passages: list[list[Source]] | None = None
        self._indexed: tuple[Index, list[tuple[int, Source]]] | None = None
        self._lock = RLock()

    def add(self, source: Source | Path) -> int:
        self.sources.append(source)
        return len(self.sources) - 1

    def passages(self) -> list[list[Source]]:
        """The passages of each source."""
        with self._lock:
            if self._passages is None:
                self._passages = [_read(source) for source in self.sources]
            return self._passages

    def by_score(self, claim: str) -> Iterator[Ranked]:
        for rank, (_, passage, score) in enumerate(self._scored(claim)):
            yield score == 0, rank, passage

    def by_source(self, claim: str) -> Iterator[Ranked]:
        """The best passage of each source in turn, since a retriever may match by meaning and not by word."""
        taken: Counter[int] = Counter()
        turns = []
        for slot, passage, _ in self._scored(claim):
            turns.append((taken[slot], slot, passage))
            taken[slot] += 1
        for rank, (*_, passage) in enumerate(sorted(turns)):
            yield False, rank, passage

    def _scored(self, claim: str) -> Iterator[tuple[int, Source, float]]:
        with self._lock:
            if not any(self.passages()):
                return
            if self._indexed is None:
                flat = [(slot, passage) for slot, found in enumerate(self.passages()) for passage in found]
                self._indexed = Index(passage.quote for _, passage in flat), flat
            index, flat = self._indexed
        for position, score in index.ranked(claim):
            yield *flat[position], score

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())


def _read(source: Source | Path) -> list[Source]:
    if isinstance(source, Source):
        return split_given(source)
    return list(chain.from_iterable(split(name, text) for name, text in named_texts(source)))
