from __future__ import annotations

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from argllm_graph.cli.options import ModelChoice, db_option, encoding_option, json_option, verifier_options
from argllm_graph.cli.output import console, note, print_json, print_text
from argllm_graph.errors import ModelUnavailableError
from argllm_graph.verification.words import counted, one_line

if TYPE_CHECKING:
    from argllm_graph.batch import Tally

LOG_SECONDS = 10
CARRY_ON = "Any finished rows are saved, and the next run carries on from them."


@click.command("batch")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="A .jsonl, .csv or .tsv file."
)
@encoding_option
@click.option("--overwrite", is_flag=True, help="Discard what the output holds, and start again.")
@click.option("--moved", is_flag=True, help="Carry on although the model's server has a new address.")
@click.option(
    "--rate", type=click.FloatRange(0, min_open=True), metavar="N", help="The most requests a second, in all."
)
@click.option(
    "--cache", type=click.Path(dir_okay=False, path_type=Path), help="Keep replies here, and reuse them."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option("--keep", is_flag=True, help="Also store the verifications in the ledger, to be reviewed.")
@db_option
@verifier_options
@json_option
def command(
    file: Path,
    output: Path,
    rate: float | None,
    cache: Path | None,
    keep: bool,
    db: str | None,
    models: ModelChoice,
    as_json: bool,
    **choices: Any,
) -> None:
    """Verify every claim in a CSV, TSV, Excel, JSON or plain text file (- is standard input).

    A row has a claim, and may have an id, a context and evidence. If the run stops, the same command carries
    on. It exits with 1 if any row failed, and with 2 if the run could not go on.

    \b
      argllm batch claims.csv -o verdicts.csv
      argllm batch claims.jsonl -o out.jsonl --model openai:gpt-4o-mini --rate 8
    """
    from langchain_core.rate_limiters import InMemoryRateLimiter

    from argllm_graph.batch import SQLiteCache, read_rows, verify_file
    from argllm_graph.ledger import Ledger
    from argllm_graph.verifier import Verifier

    settings = models.load()
    if choices["scheduler"]:  # Dask logs tracebacks for what we report in a line.
        os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
        logging.getLogger("distributed.client").disabled = True
    if rate:
        settings["rate_limiter"] = InMemoryRateLimiter(
            requests_per_second=rate, check_every_n_seconds=0.02, max_bucket_size=max(1, rate / 10)
        )
    if keep:
        settings["ledger"] = Ledger(db)
    if cache:
        settings["cache"] = SQLiteCache(cache)
    claims = read_rows(sys.stdin.buffer, choices["encoding"]) if str(file) == "-" else file
    # Downloads draw their own bars, so they come before ours.
    download = None if choices["scheduler"] else Verifier(**settings).resources.download
    try:
        with _progress(before=download) as show:
            tally = verify_file(claims, output, on_progress=show, **choices, **settings)
    except KeyboardInterrupt:
        _leave(f"\nInterrupted. {CARRY_ON}", 130)
    except ModelUnavailableError as error:
        _leave(f"Error: {one_line(str(error))}\n{CARRY_ON}", 2)
    _report(tally, output, as_json)
    if keep and tally.verdicts and not as_json:
        note('They wait for review in the ledger: see "argllm list --waiting" or "argllm serve".')
    if tally.errors:
        raise SystemExit(1)


@contextmanager
def _progress(before: Callable[[], None] | None) -> Iterator[Callable[[Tally], None]]:
    """A bar in a terminal. Elsewhere, such as in a log, a line now and then."""
    from rich.progress import BarColumn, Progress, TextColumn

    screen = console(stderr=True)
    bar = Progress(BarColumn(), TextColumn("{task.description}"), console=screen, transient=True)
    task, began, due = bar.add_task("", total=None), 0.0, 0.0

    def show(tally: Tally) -> None:
        nonlocal began, due
        if not began:
            if tally.ignored_columns:
                note(f"Columns that are not read: {one_line(', '.join(tally.ignored_columns))}.")
            if tally.resumed:
                note(f"{tally.resumed:,} of {tally.rows:,} rows are already verified.")
            if before and tally.done < tally.rows:
                before()
            if screen.is_terminal:
                bar.start()
            began = time.monotonic()
            due = began + LOG_SECONDS / 2
        line = _status(tally, time.monotonic() - began)
        bar.update(task, total=tally.rows, completed=tally.done, description=line)
        if not screen.is_terminal and time.monotonic() >= due:
            note(line)
            due = time.monotonic() + LOG_SECONDS

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


def _status(tally: Tally, seconds: float) -> str:
    parts = [f"{tally.done:,}/{tally.rows:,} rows"]
    if tally.errors:
        parts.append(f"{tally.errors:,} failed")
    if (verified := tally.verdicts.total() - tally.resumed) and seconds:
        left = timedelta(seconds=round((tally.rows - tally.done) * seconds / verified))
        parts += [f"{verified / seconds * 60:,.0f} a minute", f"{left} left"]
    return ", ".join(parts)


def _report(tally: Tally, output: Path, as_json: bool) -> None:
    for failed in tally.first_errors:
        click.secho(
            one_line(f"Row {failed.input_id.removeprefix('row '):.60}: {failed.error}"), err=True, fg="red"
        )
    if tally.errors:
        note(f"All errors are in {output}. The same command tries those rows again.")
    if as_json:
        print_json({"output": str(output), **tally.to_dict()})
        return
    counts = tally.to_dict()["verdicts"] | ({"failed": tally.errors} if tally.errors else {})
    outcome = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    print_text(f"{counted(tally.rows, 'row')} in {output}: {outcome}.")


def _leave(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    raise SystemExit(status)
