"""The two servers: the review page, and MCP."""

import sys
from contextlib import suppress

import click

from argllm_graph.cli.options import ModelChoice, author_option, db_option, json_option, verifier_options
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
def page(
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


@click.command("mcp")
@verifier_options
@db_option
def mcp(models: ModelChoice, db: str | None) -> None:
    """Serve the verify, explain, contest and acceptability tools over MCP, on standard input and output.

    An MCP client starts this command. Verifications and edits are kept in the ledger.

    \b
      argllm mcp --model openai:gpt-4o-mini --evidence handbook/
    """
    import asyncio
    import sys
    from contextlib import redirect_stdout

    with redirect_stdout(sys.stderr):
        from argllm_graph.ledger import Ledger
        from argllm_graph.mcp_server import create_server, serve_stdio
        from argllm_graph.verifier import Verifier

        verifier, ledger = Verifier(**models.load()), Ledger(db).connect()
    if sys.stdin.isatty():
        click.echo("Waiting for an MCP client on standard input. Press Ctrl-D to stop.", err=True)
    asyncio.run(serve_stdio(create_server(verifier, ledger)))
