import click

from argllm_graph.cli.options import db_option, json_option
from argllm_graph.cli.output import print_text, print_verification

# Each format after the first two is `render.to_FORMAT`.
FORMATS = ["tree", "json", "markdown", "mermaid", "text", "svg", "html"]


@click.command("show")
@click.argument("id")
@click.option(
    "--format", "-f", type=click.Choice(FORMATS, case_sensitive=False), default="tree", show_default=True
)
@click.option("--revision", type=int, metavar="N", help="Show it as it was after N edits.")
@click.option("--history", is_flag=True, help="List every edit, not only the latest ten.")
@db_option
@json_option
def command(id: str, format: str, revision: int | None, history: bool, db: str | None, as_json: bool) -> None:
    """Show one verification: its verdict, its arguments, and what would change it.

    Any unique prefix of ID will do.
    """
    from argllm_graph import render
    from argllm_graph.ledger import Ledger

    v = Ledger(db).get(id)
    if revision is not None:
        v = v.at(revision)
    if as_json or format in ("tree", "json"):
        print_verification(v, as_json=as_json or format == "json", all_edits=history)
    else:
        print_text(getattr(render, f"to_{format}")(v))
