import json
import os
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from argllm_graph.cli.options import ModelChoice, db_option, encoding_option, json_option, verifier_options
from argllm_graph.cli.output import console, load_models, note, print_json, spinner
from argllm_graph.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from argllm_graph.evaluation import Evaluation

NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command("eval")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--method", "methods", multiple=True, metavar="NAME", help="Repeatable. Default: all.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N rows of each file.")
@encoding_option
@click.option("--fit", type=NEW_FILE, help="Fit a calibration on the rows, and save it here as JSON.")
@click.option("--plot", type=NEW_FILE, help="The calibration plot. Default: a PNG file beside the store.")
@click.option("-o", "--output", type=NEW_FILE, help="Save what each method said of each row, as JSON Lines.")
@click.option(
    "--store",
    type=NEW_FILE,
    envvar="ARGLLM_EVAL_STORE",
    help="Where replies are kept. Default: ARGLLM_EVAL_STORE, else a file in your cache folder.",
)
@db_option
@verifier_options
@json_option
def command(
    files: tuple[Path, ...],
    methods: tuple[str, ...],
    limit: int | None,
    encoding: str | None,
    fit: Path | None,
    plot: Path | None,
    output: Path | None,
    store: Path | None,
    db: str | None,
    models: ModelChoice,
    as_json: bool,
) -> None:
    """Measure methods on rows with a "claim" or an "answer", and a "label".

    Every reply is kept, so a run that was stopped or changed pays only for new requests.

    \b
    Methods:
      baselines             direct, confidence, cot
      paper                 {neutral,estimated}-{1,2}-{dfquad,qe}
      default               a verification with the options given here
      default-no-arguments  its claim's base score alone

    \b
      argllm eval claims.csv --method direct --method default
      argllm eval claims.csv --model openai:gpt-4o-mini --fit mini.json
    """
    from platformdirs import user_cache_path

    from argllm_graph.evaluation import ReplyStore, evaluate, read_examples, uncalibrated
    from argllm_graph.evaluation.methods import chosen
    from argllm_graph.evaluation.report import check_format, evaluation_view
    from argllm_graph.ledger.storage import ReadOnlyLedger
    from argllm_graph.verifier import Verifier

    # Whatever can be refused is refused before the wait for a model.
    names = chosen([*methods, "default"] if fit else methods)
    data = read_examples(files, limit, encoding)
    if fit and all(example.is_answer for examples in data.values() for example in examples):
        raise InputError('A calibration is fitted on rows with a "claim", and these hold only answers.')
    store = store or user_cache_path("argllm-graph", appauthor=False) / "replies.db"
    _check_places([path for path in (fit, plot, output) if path], [*files, store])
    if plot:
        check_format(plot)
    ledger = ReadOnlyLedger(db) if models.given["precedents"] else None
    verifier, rows = Verifier(ledger=ledger, **models.load()), sum(map(len, data.values()))
    with closing(ReplyStore(store)) as replies:
        load_models(verifier)
        with spinner(f"0 of {rows:,} rows") as say:
            evaluation = evaluate(data, verifier, names, replies, lambda n: say(f"{n:,} of {rows:,} rows"))
        if as_json:
            print_json(evaluation.to_dict())
        else:
            console().print(evaluation_view(evaluation))
        _note_failures(evaluation)
        if output:
            output.write_text("".join(json.dumps(o.to_dict()) + "\n" for o in evaluation.outcomes), "utf-8")
        _draw(evaluation, plot or store.with_suffix(".calibration.png"))
        if fit:
            from argllm_graph.evaluation.fitting import fit as fitted

            fitted(*uncalibrated(data, verifier, replies), name=fit.stem).write(fit)
            note(f"Saved the calibration. Use it with --calibration {fit}; the figures above are without it.")


def _check_places(outputs: list[Path], inputs: list[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Choose another name.")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise InputError(f"Cannot write {path}: its folder is missing or read-only.")
        taken.add(path.resolve())


def _note_failures(evaluation: "Evaluation") -> None:
    from argllm_graph.evaluation.outcome import Failed
    from argllm_graph.verification.words import counted, one_line

    failures = [outcome for outcome in evaluation.outcomes if isinstance(outcome, Failed)]
    for method, count in Counter(failure.method for failure in failures).items():
        first = next(failure for failure in failures if failure.method == method)
        note(one_line(f"{method} failed on {counted(count, 'row')}. Row {first.input_id}: {first.error}"))


def _draw(evaluation: "Evaluation", path: Path) -> None:
    from argllm_graph.evaluation.report import calibration_plot

    try:
        calibration_plot(evaluation.scores).savefig(path)
    except MissingExtraError as error:
        note(f"No calibration plot was drawn. {error}")
    else:
        note(f"Calibration plot: {path}")
