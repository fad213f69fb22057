"""A verification as short text for a model, as a Markdown report, and as a Mermaid flowchart."""

import re
import textwrap

from argllm_graph.verification import Argument, Verification, words

_MOST_TEXT = 300
_MOST_EDITS = 5


def to_text(v: Verification, *, most_arguments: int = 20) -> str:
    """The verdict, the arguments nearest to the claim, and the latest edits with who made them."""
    outline = words.outline(v, _MOST_TEXT)
    depths = [depth for depth, _ in words.with_depths(v)]
    nearest = sorted(sorted(range(len(outline)), key=depths.__getitem__)[: most_arguments + 1])
    lines = [f"Verification {v.id}: {words.headline(v)}", *(outline[index] for index in nearest)]
    if hidden := len(outline) - len(nearest):
        lines.append(f"({words.counted(hidden, 'more argument')} not shown)")
    lines += [words.one_line(note, 2 * _MOST_TEXT) for note in words.notes(v)]
    if v.edits:
        by_agent = sum(edit.actor == "agent" for edit in v.edits)
        lines.append(
            f"The verdict was {v.at(0).verdict} before {words.counted(v.revision, 'edit')}"
            f"{f' ({by_agent:,} by an agent)' if by_agent else ''}. The latest:"
        )
        lines += [f"- {edit}" for edit in words.history(v, max(0, v.revision - _MOST_EDITS), _MOST_TEXT)]
    return "\n".join([*lines, *words.sign_offs(v)[-1:]])


# Marks that start emphasis, code, links, HTML, entities, tables or formulas, and what makes a bare link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def to_markdown(v: Verification) -> str:
    explanation = v.explain()
    blocks = [f"# {escaped(v.claim)}", f"**{v.verdict.capitalize()}** ({words.grounds(v)})"]
    if v.context:
        blocks.append(f"Context: {escaped(v.context)}")
    blocks += ["## Arguments", "\n".join(_item(v, a, depth) for depth, a in words.with_depths(v))]
    blocks += map(escaped, words.notes(v))
    blocks += ["## Why", *(escaped(str(line)) for line in [explanation.what_mattered(), *explanation.flips])]
    if v.edits:
        numbered = (f"{number}. {escaped(edit)}" for number, edit in enumerate(words.history(v), start=1))
        blocks += ["## Edits", "\n".join(numbered)]
    if v.sign_offs:
        blocks += ["## Sign-off", *map(escaped, words.sign_offs(v))]
    return "\n\n".join([*blocks, escaped(words.provenance(v))])


def _item(v: Verification, argument: Argument, depth: int) -> str:
    indent = "  " * min(depth, words.DEEPEST_INDENT)
    facts = escaped(", ".join(words.facts(v, argument)))
    item = f"{indent}- **{escaped(argument.id)}** ({facts}): {escaped(words.text_of(v, argument))}"
    if argument.source:
        item += f"\n{indent}  > {escaped(words.citation(argument))}"
    return item


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", words.one_line(text))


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
        lines.append(f"from {words.one_line(argument.source.place)}")
    lines.append(", ".join(words.facts(v, argument)[1:]))
    if argument.parent is None:
        lines += [v.verdict.upper(), *words.sign_offs(v)[-1:]]
        lines += [line for note in words.notes(v) for line in textwrap.wrap(note, 2 * _LINE_WIDTH)]
    return "<br/>".join(map(_escaped, lines))


def _escaped(text: str) -> str:
    return re.sub(r"[^\w .,'?!-]|_", lambda mark: f"#{ord(mark[0])};", text)
