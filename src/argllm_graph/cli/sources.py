import click

from argllm_graph.cli.list_ import table
from argllm_graph.cli.options import author_option, db_option, json_option
from argllm_graph.cli.output import note, print_json, print_text

_SHOWN = 20


@click.command("retire")
@click.argument("source", required=False)
@click.option("--reason", metavar="TEXT", help="Why, to be shown wherever it is left out.")
@author_option
@db_option
@json_option
def retire(source: str | None, reason: str | None, author: str | None, db: str | None, as_json: bool) -> None:
    """Leave a document out of the evidence for all later claims, and list the verdicts that rested on it.

    SOURCE is its file name or its title, as arguments cite it. Without one, this lists what is retired.
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification.words import one_line

    ledger = Ledger(db)
    if source is None:
        retired = ledger.retired()
        if as_json:
            print_json([retirement.to_dict() for retirement in retired])
        else:
            print_text("\n".join(map(str, retired)) or "No source is retired.")
        return
    retirement = ledger.retire(source, author=author, reason=reason)
    rested = ledger.list(None if as_json else _SHOWN + 1, source=source)
    if as_json:
        print_json(retirement.to_dict() | {"rested_on_it": [summary.to_dict() for summary in rested]})
    elif rested:
        print_text(
            f"{retirement}\nThese verdicts rest on it, and stay as they are:\n{table(rested[:_SHOWN])}"
        )
        if rested[_SHOWN:]:
            note(f'For the rest: argllm list --all --source "{one_line(source)}"')
    else:
        print_text(str(retirement))
        note("No stored verdict rests on a source of that name. If you expected some, check its spelling.")


@click.command("restore")
@click.argument("source")
@author_option
@db_option
@json_option
def restore(source: str, author: str | None, db: str | None, as_json: bool) -> None:
    """Let a retired document count as evidence again."""
    from argllm_graph.ledger import Ledger

    restored = Ledger(db).restore(source, author=author)
    if as_json:
        print_json(restored.to_dict())
    else:
        print_text(str(restored))
