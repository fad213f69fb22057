"""`python -m argllm_graph.acceptability.training OUTPUT`. The defaults make the shipped weights."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from argllm_graph.acceptability.acceptance import printable
from argllm_graph.acceptability.examples import Example, batches, from_folder, generate
from argllm_graph.acceptability.framework import Mask
from argllm_graph.errors import ArgLLMError, InputError, needs_extra

if TYPE_CHECKING:
    from torch import Tensor

    from argllm_graph.acceptability.network import Network

DRAWS = {"recurrent": 30_000, "paper": 2_000}
STEPS = {"recurrent": 30_000, "paper": 3_000}
BATCH_ARGUMENTS = 700
TRACKED_ROUNDS = 12
HINTED_SHARE = 0.25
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

            from argllm_graph.acceptability import paper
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
        paper.train(examples, paper.Recipe(**recipe), steps, seed, report)
    else:
        train(examples, steps, seed, report)
    _say(f"Saved {output}. Use it with: argllm accept FILE --method gcn --weights {output}")


def train(
    examples: Sequence[Example], steps: int, seed: int, report: Callable[[int, float, Any], None]
) -> "Network":
    """Train the recurrent network. `report` gets the step, its loss and the network so far."""
    import torch

    from argllm_graph.acceptability.network import DEVICE, Batch, Network, describe, warm_then_cool

    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = Network().to(DEVICE)
    descriptions = [describe(example.graph) for example in examples]
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.003, weight_decay=0.01, fused=True)
    schedule = warm_then_cool(optimiser, steps)
    for step, numbers in zip(range(1, steps + 1), batches(examples, rng, BATCH_ARGUMENTS), strict=False):
        chosen = [examples[number] for number in numbers]
        batch = Batch([descriptions[number] for number in numbers], [_hint(e, rng) for e in chosen])
        # Rounds without a gradient are cheap, and teach the network to keep improving on a late state.
        untracked = int(rng.integers(1, 25)) if rng.random() < 0.6 else 0
        last = untracked + TRACKED_ROUNDS
        accepted, has_stable = network(batch, [last - 4, last - 1, last], untracked)
        loss = _loss(accepted, has_stable, chosen, batch.framework)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        report(step, loss.item(), network)
    return network


def _hint(example: Example, rng: np.random.Generator) -> Mask:
    """Usually nothing; else what a search that stopped somewhere along the way would have found."""
    counts = np.unique(example.found_at[np.isfinite(example.found_at)])
    if not len(counts) or rng.random() > HINTED_SHARE:
        return np.zeros(len(example.found_at), bool)
    return np.asarray(example.found_at <= (counts[-1] if rng.random() < 0.5 else rng.choice(counts)))


def _loss(
    accepted: "Tensor", has_stable: "Tensor", examples: Sequence[Example], framework: "Tensor"
) -> "Tensor":
    import torch
    from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

    labels = accepted.new_tensor(np.concatenate([example.labels for example in examples]))
    exists = accepted.new_tensor([float(example.has_stable) for example in examples])
    tasks = torch.stack([torch.ones_like(exists)] * 2 + [0.4 * exists] * 2, dim=1)
    weight = torch.bincount(framework).rsqrt()[framework, None]
    errors = cross_entropy(accepted, labels.expand_as(accepted), reduction="none").mean(0)
    per_argument = (errors * tasks[framework] * weight).sum() / weight.sum()
    return per_argument + 0.2 * cross_entropy(has_stable, exists.expand_as(has_stable))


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
    from argllm_graph.acceptability.estimates import save_network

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
