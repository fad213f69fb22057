"""Accuracy of `accept` on labelled frameworks: python -m benchmarks.acceptability_accuracy DATA

DATA holds `labels.json`: for each framework its `file`, and for each task a string with one character an
argument (1, 0, or ? where unknown). An `index.csv` with `name` and `family` adds a table by family.
"""

import csv
import json
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from argllm_graph.acceptability import Framework, accept, read_framework
from argllm_graph.acceptability.examples import LABELLED
from argllm_graph.acceptability.framework import Mask

COLUMNS = ["Accuracy", "Positive", "Negative", "MCC", "Undecided MCC"]


@dataclass(frozen=True)
class Case:
    family: str
    framework: Framework
    undecided: Mask
    labels: dict[str, str]

    def truth(self, task: str) -> Mask:
        return np.array(list(self.labels[task])) == "1"

    def labelled(self, task: str) -> bool:
        return "?" not in self.labels[task]


def load_cases(data: Path) -> list[Case]:
    index = data / "index.csv"
    rows = csv.DictReader(index.read_text().splitlines()) if index.exists() else []
    families = {row["name"]: row["family"] for row in rows}
    cases = []
    for name, labels in json.loads((data / "labels.json").read_text()).items():
        framework = read_framework(data / labels["file"])
        cases.append(Case(families.get(name, "all"), framework, framework.graph.grounded()[1], labels))
    return cases


def mcc(truth: Mask, said: Mask) -> float:
    return float(np.corrcoef(truth, said)[0, 1]) if truth.std() and said.std() else 0.0


def scores(task: str, answers: Iterable[tuple[Case, Mask]]) -> list[str]:
    """COLUMNS over the fully labelled frameworks: accuracies are means over frameworks, MCCs are pooled."""
    rows = [(case.truth(task), said, case.undecided) for case, said in answers if case.labelled(task)]
    accuracies = [
        [(truth == said).mean() for truth, said, _ in rows],
        [said[truth].mean() for truth, said, _ in rows if truth.any()],
        [(~said[~truth]).mean() for truth, said, _ in rows if not truth.all()],
    ]
    truth, said, undecided = map(np.concatenate, zip(*rows, strict=True))
    correlations = [mcc(truth, said), mcc(truth[undecided], said[undecided])]
    return [f"{100 * np.mean(shares):.2f}" for shares in accuracies] + [f"{c:.3f}" for c in correlations]


def print_row(cells: Sequence[object], *, header: bool = False) -> None:
    print(
        "| " + " | ".join(map(str, cells)) + " |" + ("\n" + "| --- " * len(cells) + "|") * header, flush=True
    )


def answer(case: Case, task: str, method: str, budget: float) -> tuple[Mask, Mask]:
    """What the method says of each argument, and which of that it has proved."""
    graph = case.framework.graph
    if method in ("grounded", "network"):
        said = graph.grounded()[0]
        if method == "network" and case.undecided.any():
            said = _network_alone(case, task, said)
        return said, graph.mask()
    # Without a limit in seconds, gcn's answers do not depend on the machine.
    method, seconds = {"rounded": ("gcn", 0), "gcn": ("gcn", None)}.get(method, (method, budget))
    answers = accept(case.framework, task, method=method, budget=seconds).arguments.values()
    return np.array([bool(a.accepted) for a in answers]), np.array([a.proved for a in answers])


def _network_alone(case: Case, task: str, grounded: Mask) -> Mask:
    """The grounded labelling and one pass of the network, with nothing checked or corrected."""
    from argllm_graph.acceptability.estimates import load_network, predict
    from argllm_graph.acceptability.network import describe

    core = case.framework.graph.restricted_to(case.undecided)
    accepted, exists = predict(load_network(), describe(core), core.mask())
    given = grounded.astype(float)
    given[case.undecided] = accepted[:, LABELLED.index(task)]
    return (exists * given + (1 - exists) * (task == "DS-ST") if task.endswith("ST") else given) > 0.5


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--task", "tasks", multiple=True, default=LABELLED)
@click.option("--method", "methods", multiple=True, default=["grounded", "network", "rounded", "gcn", "auto"])
@click.option("--budget", default=1.0)
def main(data: Path, tasks: list[str], methods: list[str], budget: float) -> None:
    cases = load_cases(data)
    by_family = defaultdict(lambda: defaultdict(list))
    print_row(["Task", "Method", *COLUMNS, "Proved", "Proved wrong", "Slowest, CPU s"], header=True)
    for task in tasks:
        for method in methods:
            answers, shares, wrong, slowest = [], [], 0, 0.0
            for case in cases:
                start = time.process_time()
                said, proved = answer(case, task, method, budget)
                slowest = max(slowest, time.process_time() - start)
                known = np.array(list(case.labels[task])) != "?"
                wrong += (proved & known & (said != case.truth(task))).sum()
                answers.append((case, said))
                shares.append(proved.mean())
                if case.labelled(task) and method in ("gcn", "auto"):
                    by_family[case.family][f"{task} {method}"].append((said == case.truth(task)).mean())
            proofs = (
                ["", ""] if method in ("grounded", "network") else [f"{100 * np.mean(shares):.1f}", wrong]
            )
            print_row([task, method, *scores(task, answers), *proofs, f"{slowest:.2f}"])

    print()
    columns = list(dict.fromkeys(column for row in by_family.values() for column in row))
    print_row(["Family", *columns], header=True)
    for family, row in sorted(by_family.items()):
        print_row([family, *(f"{100 * np.mean(row[c]):.1f}" if row[c] else "" for c in columns)])


if __name__ == "__main__":
    main()
