"""A verification as text. `render.terminal` is imported by name, since it loads rich."""

from argllm_graph.render.markdown import to_markdown
from argllm_graph.render.mermaid import to_mermaid
from argllm_graph.render.text import to_text

VERDICT_COLOURS = {"true": "green", "false": "red", "undecided": "yellow"}

__all__ = ["VERDICT_COLOURS", "to_markdown", "to_mermaid", "to_text"]
