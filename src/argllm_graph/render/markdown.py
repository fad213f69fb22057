"""A verification as a Markdown report."""

import re

from argllm_graph.verification import Argument, Verification, words

# Marks that start emphasis, code, links, HTML, entities, tables or formulas, and what makes a bare link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def to_markdown(v: Verification) -> str:
    explanation = v.explain()
    blocks = [f"# {escaped(v.claim)}", f"**{v.verdict.capitalize()}** ({words.grounds(v)})"]
    if v.context:
        blocks.append(f"Context: {escaped(v.context)}")
    blocks += ["## Arguments", "\n".join(_item(v, a, depth) for depth, a in words.with_depths(v))]
    if left_out := words.left_out(v):
        blocks.append(left_out)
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
