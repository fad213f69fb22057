import click

from argllm_graph.cli.options import db_option, json_option
from argllm_graph.cli.output import print_json, print_text


@click.command("delete")
@click.argument("id")
@db_option
@json_option
def command(id: str, db: str | None, as_json: bool) -> None:
    """Delete a verification and its edits, for good.

    Any unique prefix of ID will do. To keep a copy first: argllm show ID --json > copy.json
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification import words

    ledger = Ledger(db)
    v = ledger.get(id)
    ledger.delete(v.id)
    if as_json:
        print_json({"deleted": v.id})
    else:
        print_text(
            f'Deleted {v.id} with {words.counted(v.revision, "edit")}: "{words.one_line(v.claim, 100)}"'
        )
