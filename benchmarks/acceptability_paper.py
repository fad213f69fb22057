"""Accuracy of the paper's model: python -m benchmarks.acceptability_paper DATA WEIGHTS...

DATA is as for `benchmarks.acceptability_accuracy`. The weights come from the training command.
"""

from pathlib import Path

import click
import numpy as np

from argllm_graph.acceptability.estimates import load_network
from benchmarks.acceptability_accuracy import COLUMNS, load_cases, print_row, scores


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("weights", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(data: Path, weights: tuple[Path, ...]) -> None:
    cases = load_cases(data)
    print_row(["Weights", "Task", *COLUMNS, "Accuracy after grounded"], header=True)
    for path in weights:
        network = load_network(path)
        task = network.task
        alone = [(c, network.probabilities(c.framework.graph) > 0.5) for c in cases if c.labelled(task)]
        helped = [(c, np.where(c.undecided, said, c.framework.graph.grounded()[0])) for c, said in alone]
        print_row([path.name, task, *scores(task, alone), scores(task, helped)[0]])


if __name__ == "__main__":
    main()
