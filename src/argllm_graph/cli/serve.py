import sys
from contextlib import suppress

import click

from argllm_graph.cli.model_options import ModelChoice, verifier_options
from argllm_graph.cli.options import author_option, db_option, json_option
from argllm_graph.cli.output import note, print_json, print_text


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Default: 8765, or any free one if it is taken.",
)
@click.option("--open/--no-open", "browse", default=None, help="Open a browser. Default: from a terminal.")
@verifier_options
@author_option
@db_option
@json_option
def command(
    port: int | None,
    browse: bool | None,
    models: ModelChoice,
    author: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Open the review page: verify claims, look at their arguments and contest them.

    The page is served to this machine only. The model loads when it is first needed.
    """
    from argllm_graph import web
    from argllm_graph.ledger import Ledger
    from argllm_graph.verifier import Verifier

    with Ledger(db).connect() as ledger, web.listen(port) as listener, suppress(KeyboardInterrupt):
        server = web.Server(web.create_app(Verifier(ledger=ledger, **models.load()), author=author), listener)
        if as_json:
            print_json({"url": server.url}, one_line=True)
        else:
            print_text(server.url)
        note("The review page is at that address. Press Ctrl-C to stop.")
        if sys.stdout.isatty() if browse is None else browse:
            click.launch(server.url)
        server.run()
