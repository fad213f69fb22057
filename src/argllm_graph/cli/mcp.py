import click

from argllm_graph.cli.model_options import ModelChoice, verifier_options
from argllm_graph.cli.options import db_option


@click.command("mcp")
@verifier_options
@db_option
def command(models: ModelChoice, db: str | None) -> None:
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
