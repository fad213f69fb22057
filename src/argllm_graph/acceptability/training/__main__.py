"""`python -m argllm_graph.acceptability.training OUTPUT`. The defaults make the shipped weights."""

import os
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from argllm_graph.acceptability.acceptance import printable
from argllm_graph.acceptability.training.examples import Example, from_folder, generate
from argllm_graph.errors import ArgLLMError, InputError, needs_extra

DRAWS = {"recurrent": 30_000, "paper": 2_000}
STEPS = {"recurrent": 30_000, "paper": 3_000}
COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("output", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@click.option("--model", type=click.Choice(list(STEPS)), default="recurrent")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Train on these frameworks, labelled by SAT, instead of generated ones.",
)
@click.option("--draws", type=COUNT, help=f"Frameworks to generate. By default {DRAWS}.")
@click.option("--steps", type=COUNT, help=f"By default {STEPS}.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--workers", type=COUNT, default=2, help="Processes that generate. The result is the same.")
@click.option("--task", type=click.Choice(["DC-PR", "DS-PR"]), default="DC-PR", help="Paper's model only.")
@click.option("--blocks", type=click.IntRange(4, 6), default=5, help="Paper's model only.")
@click.option("--random-masks/--fixed-masks", default=True, help="Paper's model only.")
@click.option("--balanced", is_flag=True, help="Paper's model only.")
@click.option("--filter-outliers/--keep-outliers", default=True, help="Paper's model only.")
def command(
    output: Path,
    model: str,
    folder: Path | None,
    draws: int | None,
    steps: int | None,
    seed: int,
    workers: int,
    **recipe: Any,
) -> None:
    """Train an acceptability network, and save it to OUTPUT as safetensors."""
    steps = steps or STEPS[model]
    try:
        with needs_extra("gcn"):
            import torch

            from argllm_graph.acceptability.training import paper, recurrent
        if model != "paper" and paper.Recipe(**recipe) != paper.Recipe():
            raise InputError("That option belongs to the paper's model. Add --model paper.")
        if not os.access(output.parent, os.W_OK):
            raise InputError(f"Cannot write in {output.parent}. Make that folder, or choose another.")
        examples = _examples(folder, seed, draws or DRAWS[model], workers, reduced=model == "recurrent")
    except ArgLLMError as error:
        _say(f"Error: {error}")
        raise SystemExit(2) from None

    # The matrices are too small to gain much from more threads, and one thread gives repeatable sums.
    torch.set_num_threads(1)
    report = _checkpoints(output, steps)
    if model == "paper":
        paper.train(examples, paper.embed(examples, seed), paper.Recipe(**recipe), steps, seed, report)
    else:
        recurrent.train(examples, steps, seed, report)
    _say(f"Saved {output}. Use it with: argllm accept FILE --method gcn --weights {output}")


def _examples(folder: Path | None, seed: int, draws: int, workers: int, *, reduced: bool) -> list[Example]:
    _say("Labelling frameworks by SAT...")
    if folder:
        examples = from_folder(folder, _say, reduced=reduced)
    else:
        examples = generate(seed, draws, workers=workers, reduced=reduced)
    if not examples:
        raise InputError("No framework is left to train on. Give more, or other, frameworks.")
    _say(f"Training on {len(examples):,} frameworks.")
    return examples


def _checkpoints(output: Path, steps: int) -> Callable[[int, float, Any], None]:
    from argllm_graph.acceptability.weights import save_network

    losses: list[float] = []

    def report(step: int, loss: float, network: Any) -> None:
        losses.append(loss)
        if step % 1000 == 0 or step == steps:
            save_network(network, output)
            _say(f"Step {step:,} of {steps:,}: loss {fmean(losses):.4f}")
            losses.clear()

    return report


def _say(line: str) -> None:
    click.echo(printable(line), err=True)


if __name__ == "__main__":
    command()
