"""Accuracy of the paper's model: python -m benchmarks.acceptability_paper DATA WEIGHTS

DATA is as for `benchmarks.acceptability_accuracy`. The weights come from the training command.
"""

from pathlib import Path

import click
import numpy as np

from argllm_graph.acceptability.estimates import load_network
from benchmarks.acceptability_accuracy import COLUMNS, answer, load_cases, print_row, scores

REJECTED_IN_THE_PAPER = 0.695
"""The least share of rejected arguments that the paper reports."""


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("weights", type=click.Path(exists=True, path_type=Path))
def main(data: Path, weights: Path) -> None:
    network = load_network(weights)
    task = network.task
    cases = [case for case in load_cases(data) if case.labelled(task)]
    alone = [network.probabilities(case.framework.graph) > 0.5 for case in cases]
    methods = {
        "rejecting every argument": [case.framework.graph.mask() for case in cases],
        "the paper's model": alone,
        "the same, after the grounded labelling": [
            np.where(case.undecided, said, case.framework.graph.grounded()[0])
            for case, said in zip(cases, alone, strict=True)
        ],
        "the shipped network": [answer(case, task, "network", 0)[0] for case in cases],
    }
    print_row(["Frameworks", task, *COLUMNS], header=True)
    for least in 0, REJECTED_IN_THE_PAPER:
        for name, answers in methods.items():
            chosen = [
                (c, said) for c, said in zip(cases, answers, strict=True) if 1 - c.truth(task).mean() >= least
            ]
            print_row([f"{len(chosen)} with {least:.1%} rejected or more", name, *scores(task, chosen)])


if __name__ == "__main__":
    main()
