"""Options that several commands share."""

import click

db_option = click.option(
    "--db",
    metavar="URL",
    help="The ledger: a SQLite file or a Postgres URL. Default: ARGLLM_DB, else a file in your data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
encoding_option = click.option(
    "--encoding", metavar="NAME", help="Of the input, if not Unicode: cp1252 for Excel's plain CSV."
)
author_option = click.option(
    "--author",
    metavar="NAME",
    envvar=["ARGLLM_AUTHOR", "USER", "USERNAME"],
    help="The name stored with your edits. Default: ARGLLM_AUTHOR, else your login name.",
)
