import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.console import Group
from rich.table import Table
from rich.text import Text

from argllm_graph.cli.options import (
    ModelChoice,
    db_option,
    exit_if_failed,
    fail_on_option,
    json_option,
    verifier_options,
)
from argllm_graph.cli.output import console, load_models, print_json, spinner
from argllm_graph.render import VERDICT_COLOURS
from argllm_graph.verification.words import claim_strength, one_line

if TYPE_CHECKING:
    from argllm_graph.answers import Check, CheckedClaim

_ID_LETTERS = 6
_MOST_QUOTED = 400


@click.command("check")
@click.argument("file", type=click.Path(allow_dash=True, path_type=Path))
@click.option("--context", metavar="TEXT", help="Something to take as true.")
@click.option("--question", metavar="TEXT", help="The question that the text answers.")
@click.option("--max-claims", type=click.IntRange(min=1), metavar="N", help="Default: 1,000.")
@verifier_options
@fail_on_option
@db_option
@json_option
def command(
    file: Path,
    context: str | None,
    question: str | None,
    max_claims: int | None,
    models: ModelChoice,
    fail_on: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Verify every claim in FILE (text, Markdown, HTML, PDF, or - for standard input).

    One false claim makes the whole false. Each verification is kept in the ledger.

    \b
      argllm check summary.md --evidence report.pdf --fail-on false
    """
    from argllm_graph.answers.checking import MAX_CLAIMS, check_with, refuse_bad_input
    from argllm_graph.ledger import Ledger
    from argllm_graph.verifier import Verifier

    # Whatever can be refused is refused before the wait for a model.
    text, max_claims = _read(file), max_claims or MAX_CLAIMS
    refuse_bad_input(text, max_claims)
    verifier = Verifier(ledger=Ledger(db).connect(), **models.load())
    load_models(verifier)
    with spinner("Finding the claims") as say:
        checked = check_with(
            verifier,
            text,
            context,
            question=question,
            max_claims=max_claims,
            on_progress=lambda done, total: say(f"Checked {done:,} of {total:,} claims"),
        )
    if as_json:
        print_json(checked.to_dict())
    else:
        console().print(_view(checked))
    exit_if_failed(checked.verdict, fail_on)


def _read(file: Path) -> str:
    from argllm_graph.evidence.formats import text_in
    from argllm_graph.evidence.sources import MAX_FILE_BYTES, read_stream, read_text

    if file != Path("-"):
        return read_text(file)
    data = read_stream(sys.stdin.buffer, "standard input", MAX_FILE_BYTES)
    return text_in(data, "standard input")


def _view(check: "Check") -> Group:
    """The verdict, then each part of the text in its order."""
    table = Table.grid(padding=(0, 2))
    for _ in range(3):
        table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    rows, unchecked = [(claim.span, _row(claim)) for claim in check.claims], set(check.unchecked)
    for part in check.skipped:
        style = "yellow" if part in unchecked else "dim"
        words = f"({part.reason}) {one_line(part.text, 80)}\n{one_line(part.error or '')}".rstrip()
        rows.append((part.span, [Text("skipped", style), Text(), Text(), Text(words, style)]))
    for _, row in sorted(rows, key=lambda pair: pair[0]):
        table.add_row(*row)
    badge = Text(check.verdict.upper(), f"bold {VERDICT_COLOURS[check.verdict]}")
    unread = [Text(f"Not read: {one_line(problem)}", "yellow") for problem in check.unread]
    hint = [
        Text(),
        *unread,
        Text("To see or change a claim's arguments: argllm show ID, argllm contest ID", "dim"),
    ]
    return Group(Text.assemble(badge, f"  {check.summary}"), Text(), table, *(hint if check.claims else []))


def _row(claim: "CheckedClaim") -> list[Text]:
    v, words = claim.verification, Text(one_line(claim.claim))
    if (objection := claim.objection) and objection.source:
        place, quote = one_line(objection.source.place, 100), one_line(objection.source.quote, _MOST_QUOTED)
        words.append(f"\nAgainst ({place}): {quote}", "dim")
    elif objection:
        words.append(f"\nAgainst: {one_line(objection.text, _MOST_QUOTED)}", "dim")
    finding = Text(claim.finding, VERDICT_COLOURS[v.verdict])
    return [finding, Text(claim_strength(v.strength, v.settings)), Text(v.id[:_ID_LETTERS], "dim"), words]
