"""The templates of the picture and the report. Every value is escaped on its way in."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from argllm_graph.render.palette import PALETTE, TONES
from argllm_graph.verification import words

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def templates(*packages: str) -> Environment:
    """Ours, and those in the `templates` folder of each of `packages`."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (__package__, *packages)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(palette=PALETTE, tones=TONES, words=words)
    environment.filters.update(line=words.one_line, percent=lambda share: f"{share:.1%}")
    return environment


def in_ascii(markup: str) -> str:
    """With character references, which survive whatever encoding a shell saves the output in."""
    allowed_in_xml = re.sub("[\ufffe\uffff]", "", markup.strip())
    return allowed_in_xml.encode("ascii", "xmlcharrefreplace").decode()
