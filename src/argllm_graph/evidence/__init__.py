"""Passages from texts, files and retrievers. Nothing here calls a model."""

from argllm_graph.evidence.files import read_text
from argllm_graph.evidence.instructions import without_instructions
from argllm_graph.evidence.search import Evidence, EvidenceLike, Found
from argllm_graph.evidence.texts import text_evidence

__all__ = ["Evidence", "EvidenceLike", "Found", "read_text", "text_evidence", "without_instructions"]
