import sys

import click

from argllm_graph.cli.options import (
    ModelChoice,
    author_option,
    db_option,
    exit_if_failed,
    fail_on_option,
    json_option,
    verifier_options,
)
from argllm_graph.cli.output import load_models, print_verification, spinner


@click.command("verify")
@click.argument("claim")
@click.option("--context", metavar="TEXT", help="Something to take as true.")
@click.option("--review", is_flag=True, help="Then ask for objections, until you approve or reject.")
@verifier_options
@fail_on_option
@author_option
@db_option
@json_option
def command(
    claim: str,
    context: str | None,
    review: bool,
    models: ModelChoice,
    fail_on: str | None,
    author: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Argue for and against a claim, compute the verdict, and keep it in the ledger.

    \b
      argllm verify "Bats are blind."
      argllm verify "The boiler was serviced in May." --evidence records/
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification import clean_claim, clean_context
    from argllm_graph.verifier import Verifier

    # Whatever can be refused is refused before the wait for a model.
    claim, context = clean_claim(claim), clean_context(context)
    ledger = Ledger(db).connect()
    verifier = Verifier(ledger=ledger, **models.load())
    load_models(verifier)
    with spinner("Starting") as say:
        v = verifier.verify(claim, context, on_event=lambda event: say(event["message"]))
    if review:
        from argllm_graph.cli.chat import review_in_terminal

        v = review_in_terminal(v, verifier, author)
    # A review in a terminal has just shown the result. Into a pipe, it wrote to standard error.
    if as_json or not (review and sys.stdout.isatty()):
        print_verification(v, as_json=as_json)
    exit_if_failed(v.verdict, fail_on)
