"""A check, for a terminal."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from argllm_graph.answers.pieces import UNCHECKED
from argllm_graph.answers.result import Check, CheckedClaim
from argllm_graph.render import VERDICT_COLOURS
from argllm_graph.verification.words import claim_strength, one_line

_ID_LETTERS = 6
_MOST_QUOTED = 300


def check_view(check: Check) -> RenderableType:
    """The verdict, then each part of the text in its order."""
    table = Table.grid(padding=(0, 2))
    for _ in range(3):
        table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    rows = [(claim.span, _claim_row(claim)) for claim in check.claims]
    for part in check.skipped:
        style = "yellow" if part.reason in UNCHECKED else "dim"
        words = Text(
            f"({part.reason}) {one_line(part.text, 80)}" + f"\n{one_line(part.error or '')}".rstrip(), style
        )
        rows.append((part.span, [Text("skipped", style), Text(), Text(), words]))
    for _, row in sorted(rows, key=lambda pair: pair[0]):
        table.add_row(*row)
    badge = Text(check.verdict.upper(), f"bold {VERDICT_COLOURS[check.verdict]}")
    hint = [Text(), Text("To see or change a claim's arguments: argllm show ID, argllm contest ID", "dim")]
    return Group(Text.assemble(badge, f"  {check.summary}"), Text(), table, *(hint if check.claims else []))


def _claim_row(claim: CheckedClaim) -> list[Text]:
    v, words = claim.verification, Text(one_line(claim.claim))
    if objection := claim.objection:
        source = f" ({one_line(objection.source.name, 60)})" if objection.source else ""
        words.append(f"\nAgainst{source}: {one_line(objection.text, _MOST_QUOTED)}", "dim")
    elif v.settings.evidence and len(v.arguments) == 1:
        words.append("\nNo passage bears on it.", "dim")
    strength = claim_strength(v.strength, v.settings)
    return [
        Text(v.verdict, VERDICT_COLOURS[v.verdict]),
        Text(strength),
        Text(v.id[:_ID_LETTERS], "dim"),
        words,
    ]
