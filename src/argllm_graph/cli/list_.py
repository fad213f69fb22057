from typing import TYPE_CHECKING

import click

from argllm_graph.cli.options import db_option, json_option
from argllm_graph.cli.output import note, print_json, print_text

if TYPE_CHECKING:
    from argllm_graph.ledger import Summary
    from argllm_graph.verification import Verdict


@click.command("list")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, 10**9),
    default=50,
    show_default=True,
    metavar="N",
    help="How many.",
)
@click.option("--all", "everything", is_flag=True, help="List every one.")
@click.option(
    "--verdict",
    type=click.Choice(["true", "false", "undecided"], case_sensitive=False),
    help="Only those with this verdict now.",
)
@click.option(
    "--search", metavar="TEXT", default="", help="Only those whose claim holds each of these words."
)
@click.option(
    "--waiting", is_flag=True, help="Only those that nobody has approved or rejected as they stand."
)
@click.option("--source", metavar="NAME", help="Only those that rest on the document of this name or title.")
@db_option
@json_option
def command(
    limit: int,
    everything: bool,
    verdict: "Verdict | None",
    search: str,
    waiting: bool,
    source: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """List the verifications in the ledger, newest first."""
    from argllm_graph.ledger import Ledger

    found = Ledger(db).list(
        None if everything else limit + 1, verdict=verdict, search=search, waiting=waiting, source=source
    )
    shown = found if everything else found[:limit]
    if as_json:
        print_json([summary.to_dict() for summary in shown])
    elif shown:
        print_text(table(shown))
    else:
        note(
            "Nothing matches."
            if verdict or search or waiting or source
            else 'The ledger is empty. Try: argllm verify "Bats are blind."'
        )
    if len(found) > len(shown):
        note(f"These are the newest {limit:,}. Use --limit or --all for more.")


def table(summaries: "list[Summary]") -> str:
    import shutil
    import sys

    from argllm_graph.render import VERDICT_COLOURS
    from argllm_graph.verification.words import one_line

    id_width = max(len(summary.id) for summary in summaries)
    heading = f"{'id':<{id_width}}  date        verdict    strength  edits  sign-off     "
    room = max(20, shutil.get_terminal_size().columns - len(heading)) if sys.stdout.isatty() else None
    lines = [click.style(f"{heading}claim", dim=True)]
    for s in summaries:
        verdict = click.style(f"{s.verdict:<9}", fg=VERDICT_COLOURS[s.verdict])
        figures = f"{s.strength:>8.2f}  {s.revision:>5}  {s.sign_off or '':<11}"
        lines.append(
            f"{s.id:<{id_width}}  {s.created_at[:10]}  {verdict}  {figures}  {one_line(s.claim, room)}"
        )
    return "\n".join(lines)
