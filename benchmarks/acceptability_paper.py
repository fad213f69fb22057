"""The paper's model and its ablation: python -m benchmarks.acceptability_paper DATA

Each variant trains on the same generated frameworks. DATA is as for `benchmarks.acceptability_accuracy`.
"""

from itertools import product
from pathlib import Path

import click
import numpy as np
import torch

from argllm_graph.acceptability.paper import deepwalk
from argllm_graph.acceptability.training.examples import generate
from argllm_graph.acceptability.training.paper import Recipe, embed, train
from benchmarks.acceptability_accuracy import COLUMNS, load_cases, print_row, scores


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--draws", default=600)
@click.option("--steps", default=600)
@click.option("--seed", default=0)
def main(data: Path, draws: int, steps: int, seed: int) -> None:
    torch.set_num_threads(1)
    examples = generate(seed, draws, reduced=False)
    embeddings = embed(examples, seed)
    cases = load_cases(data)
    inputs = [deepwalk(case.framework.graph.matrix, np.random.default_rng(0)) for case in cases]
    print(f"{len(examples)} frameworks, {steps} steps\n")
    print_row(["Task", "Masks", "Balanced", *COLUMNS, "Accuracy after grounded"], header=True)
    for task, random_masks, balanced in product(("DC-PR", "DS-PR"), (True, False), (False, True)):
        recipe = Recipe(task, random_masks=random_masks, balanced=balanced)
        network = train(examples, embeddings, recipe, steps, seed, report=lambda *_: None)
        alone = [
            (case, network.probabilities(case.framework.graph.matrix, vectors).numpy() > 0.5)
            for case, vectors in zip(cases, inputs, strict=True)
        ]
        helped = [(c, np.where(c.undecided, said, c.framework.graph.grounded()[0])) for c, said in alone]
        variant = [task, "random" if random_masks else "fixed", "yes" if balanced else "no"]
        print_row([*variant, *scores(task, alone), scores(task, helped)[0]])


if __name__ == "__main__":
    main()
