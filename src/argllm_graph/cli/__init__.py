"""The `argllm` command. A subcommand's module loads only when it runs, which keeps start-up short."""

import atexit
import errno
import gc
import sys
from importlib import import_module
from typing import Any

import click

from argllm_graph.errors import ArgLLMError

SUMMARIES = {
    "verify": "Argue for and against a claim, and give a verdict.",
    "contest": "Change a verification, with options or in plain words.",
    "chat": "Verify and contest claims in a conversation.",
    "serve": "Open the review page.",
    "check": "Check every claim in a text.",
    "reconcile": "Find the conflicts among statements, and what can be held together.",
    "list": "List the verifications in the ledger.",
    "show": "Show one verification.",
    "approve": "Record that you approve a verification.",
    "reject": "Record that you reject a verification.",
    "retire": "Leave a source out of the evidence for all later claims.",
    "restore": "Let a retired source count again.",
    "import": "Add a record or a hand-written tree to the ledger.",
    "delete": "Delete a verification and its edits.",
    "batch": "Verify a file of claims, resumably.",
    "eval": "Measure methods on labelled claims, or fit a calibration.",
    "accept": "Say which arguments of a Dung framework are accepted.",
    "mcp": "Serve the tools over the Model Context Protocol.",
}
# The others are `command`, in the module of their own name.
HOMES = {
    **{name: f"ledger.{name}" for name in ("show", "approve", "reject", "retire", "restore", "delete")},
    "import": "ledger.import_",
    "list": "ledger.list_",
    "eval": "eval_.command",
    "serve": "serve.page",
    "mcp": "serve.mcp",
}


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        module, name = HOMES.get(cmd_name, f"{cmd_name}.command").split(".")
        command: click.Command = getattr(import_module(f"{__name__}.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ArgLLMError as error:
            # A message may quote a file or a model, whose control characters must not reach the terminal.
            raise Refusal("".join(c if c.isprintable() else " " for c in str(error))) from None
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            sys.stdout = None  # Or Python would try to flush it again on its way out, and say so at length.
            raise Refusal(f"Cannot write {error.filename or 'the output'}: {error.strerror}.") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="argllm-graph")
def main() -> None:
    """Verdicts people can argue with."""


def run() -> None:
    # Imports make many objects and no garbage; searching them for it is a sixth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main()
