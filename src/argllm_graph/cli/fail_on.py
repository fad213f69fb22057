"""Exit with 1 on an unwanted verdict, for scripts."""

import click

fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(["false", "undecided"], case_sensitive=False),
    help="Exit with 1 if the verdict is false; with undecided, unless it is true.",
)


def exit_if_failed(verdict: str, fail_on: str | None) -> None:
    if fail_on and verdict in ("false", fail_on):
        raise SystemExit(1)
