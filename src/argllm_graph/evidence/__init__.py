"""Passages from texts, files and retrievers. Nothing here asks a language model."""

from argllm_graph.evidence.formats import SUFFIXES, read_document
from argllm_graph.evidence.passages import Document, Passage
from argllm_graph.evidence.ranking import Embeddings
from argllm_graph.evidence.search import Evidence, EvidenceLike, Found
from argllm_graph.evidence.sources import read_text, text_evidence

__all__ = [
    "SUFFIXES",
    "Document",
    "Embeddings",
    "Evidence",
    "EvidenceLike",
    "Found",
    "Passage",
    "read_document",
    "read_text",
    "text_evidence",
]
