import sys
from pathlib import Path

import click

from argllm_graph.cli.fail_on import exit_if_failed, fail_on_option
from argllm_graph.cli.model_options import ModelChoice, verifier_options
from argllm_graph.cli.options import db_option, json_option
from argllm_graph.cli.output import console, print_json
from argllm_graph.cli.progress import load_models, spinner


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
    from argllm_graph.answers.view import check_view
    from argllm_graph.ledger import Ledger
    from argllm_graph.verifier import Verifier

    # Whatever can be refused is refused before the wait for a model.
    text, max_claims = _read(file), max_claims or MAX_CLAIMS
    refuse_bad_input(text, max_claims)
    verifier, ledger = Verifier(**models.load()), Ledger(db).connect()
    load_models(verifier)
    with spinner("Finding the claims") as say:
        checked = check_with(
            verifier,
            text,
            context,
            question=question,
            max_claims=max_claims,
            ledger=ledger,
            on_progress=lambda done, total: say(f"Checked {done:,} of {total:,} claims"),
        )
    if as_json:
        print_json(checked.to_dict())
    else:
        console().print(check_view(checked))
    exit_if_failed(checked.verdict, fail_on)


def _read(file: Path) -> str:
    from argllm_graph.evidence.formats import text_in
    from argllm_graph.evidence.sources import MAX_FILE_BYTES, read_stream, read_text

    if file != Path("-"):
        return read_text(file)
    data = read_stream(sys.stdin.buffer, "standard input", MAX_FILE_BYTES)
    return text_in(data, "standard input")
