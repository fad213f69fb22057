"""A verification or a change, for a terminal.

Everything is built as `Text`, never as a string, so that rich reads no markup in anyone's words.
"""

from rich.console import Group, RenderableType
from rich.text import Text
from rich.tree import Tree

from argllm_graph.render import VERDICT_COLOURS
from argllm_graph.verification import Argument, Change, Flip, Verification, words

_SIDES = {"support": ("+", "green"), "attack": ("-", "red")}
_BAR_CELLS = 10
_MOST_EDITS = 10
_DEEPEST_INDENT = 8


def verification_view(v: Verification, *, explain: bool = True, all_edits: bool = False) -> RenderableType:
    """The verdict, the tree and the edits so far; with `explain`, also why, and what would flip it."""
    parts: list[RenderableType] = [Text.assemble(_badge(v.verdict), f"  {words.grounds(v)}"), Text()]
    if v.context:
        parts += [Text(f"Context: {words.one_line(v.context, 500)}", "dim"), Text()]
    parts.append(tree_view(v))
    parts += [Text(note, "dim") for note in words.notes(v)]
    if v.edits:
        parts += [Text(), *_history(v, since=0 if all_edits else max(0, v.revision - _MOST_EDITS))]
    if v.sign_offs:
        parts += [Text(), *(Text(line, "bold" if v.decision else "") for line in words.sign_offs(v))]
    if explain:
        explanation = v.explain()
        parts += [Text(), Text(explanation.what_mattered()), *map(_flip, explanation.flips)]
    return Group(*parts, Text(), Text(words.provenance(v), "dim"))


def change_view(change: Change) -> RenderableType:
    summary = Text(change.summary, "bold")
    for verdict, colour in VERDICT_COLOURS.items():
        summary.highlight_words([verdict], colour)
    lines = [*map(Text, change.edits), summary, Text(change.what_moved(), "dim"), *map(Text, change.why)]
    return Group(*lines, *map(_flip, change.flips), *([Text(change.sign_off)] if change.sign_off else []))


def tree_view(v: Verification) -> Tree:
    root = Tree(_argument(v, v.arguments[0], name_parent=False), guide_style="dim")
    path = [root]
    for depth, argument in words.with_depths(v):
        if depth:
            del path[min(depth, _DEEPEST_INDENT) :]
            path.append(path[-1].add(_argument(v, argument, name_parent=depth > _DEEPEST_INDENT)))
    return root


def _argument(v: Verification, argument: Argument, *, name_parent: bool) -> Text:
    if argument.relation:
        sign, colour = _SIDES[argument.relation]
        role = f"{sign} {words.VERBS[argument.relation]}" + (f" {argument.parent}" if name_parent else "")
    else:
        role, colour = "claim", VERDICT_COLOURS[v.verdict]
    filled = round(argument.strength * _BAR_CELLS)
    label = Text.assemble(
        (argument.id, "bold"),
        (f" {role:<10} {'█' * filled}", colour),
        ("░" * (_BAR_CELLS - filled), "dim"),
        f" {words.strength_of(v, argument)}  ",
        (", ".join([f"base score {argument.base_score:.2f}", *words.remarks(argument)]), "dim"),
        (f"\n{words.one_line(words.text_of(v, argument))}", "" if argument.parent else "bold"),
    )
    if argument.source:
        label.append(f"\n{words.citation(argument)}", "dim italic")
    return label


def _history(v: Verification, since: int) -> list[Text]:
    lines = (
        [Text(f"({words.counted(since, 'earlier edit')}: show them with --history)", "dim")] if since else []
    )
    for number, sentence in enumerate(words.history(v, since), start=since + 1):
        lines.append(
            Text.assemble((f"Edit {number}, {words.when(v.edits[number - 1].time)}: ", "dim"), sentence)
        )
    return lines


def _badge(verdict: str) -> Text:
    return Text(verdict.upper(), f"bold {VERDICT_COLOURS[verdict]}")


def _flip(flip: Flip) -> Text:
    return Text.assemble(
        "To make it ", (flip.verdict, VERDICT_COLOURS[flip.verdict]), f": {flip.description}."
    )
