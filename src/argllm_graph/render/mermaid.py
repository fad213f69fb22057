"""A verification as a Mermaid flowchart."""

import re
import textwrap

from argllm_graph.verification import Argument, Verification, words

_LINE_WIDTH = 40
_ARROWS = {"support": "-->|supports|", "attack": "-.->|attacks|"}
_STYLES = {
    "claim": "stroke-width:3px",
    "support": "stroke:#1a7f37,stroke-width:2px",
    "attack": "stroke:#cf222e,stroke-width:2px,stroke-dasharray:5 3",
}


def to_mermaid(v: Verification) -> str:
    # An argument's id may be a word that Mermaid reserves, such as "end".
    names = {argument.id: f"n{number}" for number, argument in enumerate(v.arguments)}
    lines = [f'{names[a.id]}["{_label(v, a)}"]:::{a.relation or "claim"}' for a in v.arguments]
    lines += [
        f"{names[a.id]} {_ARROWS[a.relation]} {names[a.parent]}"
        for a in v.arguments
        if a.parent and a.relation
    ]
    lines += [f"classDef {name} {style}" for name, style in _STYLES.items()]
    return "\n    ".join(["flowchart BT", *lines])


def _label(v: Verification, argument: Argument) -> str:
    lines = textwrap.wrap(f"{argument.id}. {words.one_line(words.text_of(v, argument))}", _LINE_WIDTH)
    if argument.source:
        lines.append(f"from {words.one_line(argument.source.name)}")
    lines.append(", ".join(words.facts(v, argument)[1:]))
    if argument.parent is None:
        lines += [v.verdict.upper(), *words.sign_offs(v)[-1:]]
        if left_out := words.left_out(v):
            lines.append(left_out)
    return "<br/>".join(map(_escaped, lines))


def _escaped(text: str) -> str:
    return re.sub(r"[^\w .,'?!-]|_", lambda mark: f"#{ord(mark[0])};", text)
