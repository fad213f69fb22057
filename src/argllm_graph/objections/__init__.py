"""From a person's words to typed edits: exactly, by a small grammar, or as a model's proposal."""

from argllm_graph.objections.interpreter import Exchange, Reading, interpret

__all__ = ["Exchange", "Reading", "interpret"]
