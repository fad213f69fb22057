"""From a person's words to typed edits, or to a question when the words are unclear."""

from argllm_graph.objections.interpreter import interpret
from argllm_graph.objections.reading import Reading

__all__ = ["Reading", "interpret"]
