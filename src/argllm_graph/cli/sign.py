from typing import TYPE_CHECKING

import click

from argllm_graph.cli.options import author_option, db_option, json_option
from argllm_graph.cli.output import print_json, print_text

if TYPE_CHECKING:
    from argllm_graph.verification import Decision


def _signing(name: str, decision: "Decision") -> click.Command:
    about = f"Record that you {name} a verification as it stands. A later edit puts that out of date."

    @click.command(name, help=f"{about}\n\nAny unique prefix of ID will do.")
    @click.argument("id")
    @click.option("--reason", metavar="TEXT", help="Why, to be stored with it.")
    @click.option(
        "--revision", type=int, metavar="N", help="The revision that you read. Default: the latest."
    )
    @author_option
    @db_option
    @json_option
    def command(
        id: str, reason: str | None, revision: int | None, author: str | None, db: str | None, as_json: bool
    ) -> None:
        from argllm_graph.ledger import Ledger
        from argllm_graph.verification import words

        v = Ledger(db).sign(id, decision, author=author, revision=revision, reason=reason)
        if as_json:
            print_json(v.to_dict())
        else:
            print_text("\n".join([f"{words.headline(v)}: {words.one_line(v.claim)}", *words.sign_offs(v)]))

    return command


approve, reject = _signing("approve", "approved"), _signing("reject", "rejected")
