"""One ranking of all passages, by their words and by their meaning."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.sentences import terms

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

K1, B = 1.2, 0.5
MEANING = 5.0
"""The weight of a cosine, against 1 for the best match by words."""


class Embeddings(Protocol):
    """LangChain's `Embeddings`, by its shape."""

    def embed_documents(self, texts: list[str], /) -> list[list[float]]: ...

    def embed_query(self, text: str, /) -> list[float]: ...


class Words(NamedTuple):
    """The hashed terms of some passages, end to end, and how many each passage has."""

    hashes: Array
    lengths: Array

    @classmethod
    def of(cls, texts: Iterable[str]) -> Words:
        import numpy as np

        found = list(terms(texts))
        hashes = [zlib.crc32(term.encode(errors="ignore")) for passage in found for term in passage]
        return cls(np.array(hashes, "<u4"), np.array([len(passage) for passage in found], "<u4"))


def bm25(claim: str, indexes: Sequence[Words]) -> Array:
    """Each passage's score, as if all indexes were one. A library's scores hold only within its own index.

    score = sum over terms of ln(1 + (N - n + 0.5) / (n + 0.5)) * f / (f + K1 * (1 - B + B * length / mean))
    """
    import numpy as np

    lengths = np.concatenate([index.lengths for index in indexes]).astype(np.int64)
    ends, scores = lengths.cumsum(), np.zeros(len(lengths))
    starts = np.cumsum([0, *(len(index.hashes) for index in indexes)])
    damping = K1 * (1 - B + B * lengths / max(lengths.mean(), 1))
    for term in np.unique(Words.of([claim]).hashes):
        places = [np.flatnonzero(i.hashes == term) + at for i, at in zip(indexes, starts, strict=False)]
        passages, f = np.unique(ends.searchsorted(np.concatenate(places), "right"), return_counts=True)
        rarity = np.log(1 + (len(lengths) - len(passages) + 0.5) / (len(passages) + 0.5))
        scores[passages] += rarity * f / (f + damping[passages])
    return scores


def embed(embeddings: Embeddings, texts: list[str], *, query: bool = False) -> Array:
    """Vectors of length 1, in 16 bits each."""
    import numpy as np

    try:
        rows = [*map(embeddings.embed_query, texts)] if query else embeddings.embed_documents(texts)
        vectors = np.array(rows, np.float32).reshape(len(texts), -1)
    except ArgLLMError:
        raise
    except Exception as error:
        # The cause's own words may hold a key, and this line goes into batch output.
        raise InputError(
            f"The embeddings {type(embeddings).__name__} failed with {type(error).__name__}. "
            "Call their embed_query() to see why."
        ) from error
    unit: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return unit.astype("<f2")
