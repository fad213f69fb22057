"""`argllm accept`"""

import json
import sys
from pathlib import Path

import click

from argllm_graph.acceptability import Acceptance, Method, accept, read_framework
from argllm_graph.acceptability.acceptance import (
    AUTO_BUDGET,
    DEFAULT_TASK,
    METHODS,
    TASKS,
    parse_task,
    printable,
)
from argllm_graph.acceptability.decide import allowed_seconds
from argllm_graph.acceptability.formats import read_stream
from argllm_graph.errors import InputError, NotFoundError


@click.command("accept")
@click.argument("files", metavar="FILE...", nargs=-1)
@click.option("-f", "more_files", metavar="FILE", multiple=True, help="As ICCMA names the file.")
@click.option("-fo", hidden=True, expose_value=False, help="ICCMA's format. The content tells it.")
@click.option("--problems", is_flag=True, help="List the tasks, as ICCMA solvers do.")
@click.option(
    "--task",
    "-p",
    metavar="TASK",
    help=f"One of {', '.join(TASKS)}. DC is credulous and DS sceptical.  [default: {DEFAULT_TASK}]",
)
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default="auto",
    show_default=True,
    help="exact proves; gcn asks a graph network, which guides a short search; auto proves, then estimates.",
)
@click.option(
    "--budget",
    type=float,
    metavar="SECONDS",
    help=f"Time for proofs, for each file.  [default: {AUTO_BUDGET:g} for auto, else no limit]",
)
@click.option("--argument", "-a", metavar="NAME", help="Ask about one argument, and print YES or NO.")
@click.option("--witness", is_flag=True, help="Also print extensions that show the answers.")
@click.option(
    "--weights", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A network you trained."
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each file.")
def command(
    files: tuple[str, ...],
    more_files: tuple[str, ...],
    problems: bool,
    task: str | None,
    method: Method,
    budget: float | None,
    argument: str | None,
    witness: bool,
    weights: Path | None,
    as_json: bool,
) -> None:
    """Say which arguments of a Dung framework are accepted.

    FILE is apx, tgf, ICCMA ("p af") or JSON, plain or compressed; - is standard input.
    A file that cannot be read is reported, the others are still answered, and the exit status is 2.
    It is 1 if auto leaves an answer unknown, for want of the gcn extra.
    """
    if problems:
        click.echo(f"[{','.join(TASKS)}]")
        return
    if not (files := (*files, *more_files)):
        raise click.UsageError("Name a FILE, or - for standard input.")
    task = task and parse_task(task)
    allowed_seconds(method, budget)
    status = 0
    for file in files:
        try:
            framework = read_stream(sys.stdin.buffer, "input") if file == "-" else read_framework(file)
            result = accept(
                framework,
                task,
                method=method,
                budget=budget,
                arguments=argument,
                witness=witness,
                weights=weights,
            )
        except (InputError, NotFoundError) as error:
            where = f"{file}: " if isinstance(error, NotFoundError) else ""
            click.echo(printable(f"Error: {where}{error}"), err=True)
            status = 2
            continue
        if method == "auto" and any(answer.accepted is None for answer in result.arguments.values()):
            status = status or 1
        if as_json or argument is not None:
            for note in result.notes:
                click.echo(printable(f"{file}: {note}"), err=True)
        if as_json:
            click.echo(json.dumps({"file": file, **result.to_dict()}))
            continue
        if len(files) > 1:
            click.echo(printable(f"{file}:"))
        click.echo(result.describe() if argument is None else _as_a_solver(result, argument))
    if status:
        raise SystemExit(status)


def _as_a_solver(result: Acceptance, argument: str) -> str:
    """ICCMA's YES or NO and its `w` line, with a `c` line under an answer that is not proved."""
    answer = result[argument]
    lines = [{True: "YES", False: "NO", None: "UNKNOWN"}[answer.accepted]]
    if answer.probability is not None:
        lines.append(f"c {answer}")
    if answer.witness is not None:
        members = next(members for members in result.extensions if set(members) == answer.witness)
        lines.append(printable(" ".join(["w", *map(str, members)])))
    return "\n".join(lines)
