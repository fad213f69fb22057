import click

from argllm_graph.cli.model_options import ModelChoice, verifier_options
from argllm_graph.cli.options import author_option, db_option, json_option
from argllm_graph.cli.output import console, note, print_verification

_ENDINGS = {"quit", "exit", "bye", "goodbye", "q"}


@click.command("chat")
@click.argument("id", required=False)
@verifier_options
@author_option
@db_option
@json_option
def command(id: str | None, models: ModelChoice, author: str | None, db: str | None, as_json: bool) -> None:
    """State claims, ask why, and object in plain words. Give an ID to resume a stored verification.

    \b
      > Bats are blind.
      > what would change your mind?
      > what if A1 were false?
      > the second point is out of date, drop it
    """
    from argllm_graph.chat.host import Host
    from argllm_graph.cli.conversation import converse
    from argllm_graph.ledger import Ledger
    from argllm_graph.verifier import Verifier

    verifier, ledger = Verifier(**models.load()), Ledger(db).connect()
    v = None if id is None else ledger.get(id)
    if v is None:
        verifier.resources.download()
    elif not as_json:
        print_verification(v)
    note(f'{"Ask why, or object" if v else "State a claim"}. "help" gives examples, and Ctrl-D leaves.')
    host = Host(verifier, ledger, author)
    v = converse(host, v, None if as_json else console(), lambda line: line.lower().strip("/:.!") in _ENDINGS)
    if v is not None:
        note(f"To go on with it later: argllm chat {v.id}")
