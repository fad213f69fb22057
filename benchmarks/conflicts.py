"""How well `reconcile` finds conflicts: python -m benchmarks.conflicts FILE... [--model NAME] [--together]

A row has `statements`, and `conflicts` as pairs of indexes. The files beside this one are model-written
and model-labelled. Settings were chosen on conflicts-tune.jsonl, and never on conflicts-report.jsonl.
"""

import json
import random
from functools import partial
from pathlib import Path

import click

from argllm_graph import Verifier
from argllm_graph.conflicts import reconcile_with
from argllm_graph.threads import side_by_side


def shuffled_together(rows: list[dict]) -> dict:
    statements = [text for row in rows for text in row["statements"]]
    random.Random(0).shuffle(statements)
    pairs = [[row["statements"][i] for i in pair] for row in rows for pair in row["conflicts"]]
    return {"statements": statements, "conflicts": [sorted(map(statements.index, pair)) for pair in pairs]}


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model")
@click.option("--together", is_flag=True, help="Shuffle all rows into one long list.")
@click.option("--no-entailment", is_flag=True, help="Ask the language model about every pair.")
def main(files: tuple[Path, ...], model: str | None, together: bool, no_entailment: bool) -> None:
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    verifier, right, said, true, calls = Verifier(model), 0, 0, 0, 0
    if no_entailment:
        verifier.resources.entailment = None
    verifier.resources.load()
    rows = [shuffled_together(rows)] if together else rows
    results = side_by_side([partial(reconcile_with, verifier, row["statements"]) for row in rows])
    for row, r in zip(rows, results, strict=True):
        found, labelled = set(r.conflicts), set(map(tuple, row["conflicts"]))
        for a, b in sorted(found ^ labelled):
            print("wrong: " if (a, b) in found else "missed:", row["statements"][a], row["statements"][b])
        right, said, true = right + len(found & labelled), said + len(found), true + len(labelled)
        calls += r.usage.calls
        print(*r.notes, end="\n" * bool(r.notes))
    print(
        f"{sum(len(row['statements']) for row in rows)} statements, {true} conflicts, {calls} model calls: "
        f"precision {right / max(said, 1):.2f}, recall {right / true:.2f}, F1 {2 * right / (said + true):.2f}"
    )


if __name__ == "__main__":
    main()
