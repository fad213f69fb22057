"""A verification as one HTML file, and the templates and colours that the picture and the page share."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from argllm_graph.render.drawing import Drawing
from argllm_graph.verification import Verification, words

if TYPE_CHECKING:
    from jinja2 import Environment

# One for light, one for dark.
PALETTE = {
    "page": ("#f7f6f2", "#14161a"),
    "card": ("#ffffff", "#1d2026"),
    "edge": ("#e1dfd7", "#30353e"),
    "line": ("#b4b2a9", "#565d69"),
    "track": ("#eae8e1", "#31363f"),
    "ink": ("#1f2328", "#e8eaed"),
    "quiet": ("#62666d", "#a0a7b2"),
    "accent": ("#3556b8", "#93aefc"),
    "support": ("#0d7466", "#56c9b3"),
    "support-tint": ("#d9efe9", "#1a3b38"),
    "attack": ("#b03f1c", "#f59a79"),
    "attack-tint": ("#fae4da", "#452a23"),
    "undecided": ("#7d5f00", "#e2c064"),
    "undecided-tint": ("#f5ebc8", "#3c351e"),
}

TONES = {"true": "support", "false": "attack", "undecided": "undecided"}


@cache
def templates(*packages: str) -> Environment:
    """Ours, and those in the `templates` folder of each of `packages`. Every value is escaped."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (__package__, *packages)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        palette=PALETTE, tones=TONES, words=words, draw=Drawing.of, served=bool(packages)
    )
    environment.filters.update(line=words.one_line, percent=lambda share: f"{share:.1%}")
    return environment


def in_ascii(markup: str) -> str:
    """With character references, which survive whatever encoding a shell saves the output in."""
    allowed_in_xml = re.sub("[\ufffe\uffff]", "", markup.strip())
    return allowed_in_xml.encode("ascii", "xmlcharrefreplace").decode()


def to_html(v: Verification, *, latest: int | None = None) -> str:
    """If the `latest` revision is a later one, the report says so."""
    return in_ascii(templates().get_template("report.html").render(v=v, latest=latest))
