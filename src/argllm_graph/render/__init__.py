"""A verification as text, a picture or a report. Import `render.terminal` by name: it loads rich."""

from argllm_graph.render.html import to_html
from argllm_graph.render.svg import to_svg
from argllm_graph.render.text import to_markdown, to_mermaid, to_text

VERDICT_COLOURS = {"true": "green", "false": "red", "undecided": "yellow"}

__all__ = ["VERDICT_COLOURS", "to_html", "to_markdown", "to_mermaid", "to_svg", "to_text"]
