"""Short plain text, for a model that has asked for a verification."""

from argllm_graph.verification import Verification, words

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
    if left_out := words.left_out(v):
        lines.append(left_out)
    if v.edits:
        by_agent = sum(edit.actor == "agent" for edit in v.edits)
        lines.append(
            f"The verdict was {v.at(0).verdict} before {words.counted(v.revision, 'edit')}"
            f"{f' ({by_agent:,} by an agent)' if by_agent else ''}. The latest:"
        )
        lines += [f"- {edit}" for edit in words.history(v, max(0, v.revision - _MOST_EDITS), _MOST_TEXT)]
    return "\n".join([*lines, *words.sign_offs(v)[-1:]])
