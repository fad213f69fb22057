"""Frameworks with exact labels, to train on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from argllm_graph.acceptability.exact import prove
from argllm_graph.acceptability.formats import read_framework
from argllm_graph.acceptability.graph import AttackGraph
from argllm_graph.acceptability.proofs import NO, OPEN, YES, Proofs
from argllm_graph.acceptability.sat import Budget
from argllm_graph.acceptability.training.generators import draw
from argllm_graph.errors import InputError

LABELLED = ("DC-PR", "DS-PR", "DC-ST", "DS-ST")
CONFLICTS = 15_000
FOLDER_CONFLICTS = 500_000


@dataclass(frozen=True)
class Example:
    family: str
    attacks: csr_array
    labels: NDArray[np.int8]
    """A row for each argument, a column for each of LABELLED. The last two count only if `has_stable`."""
    has_stable: bool
    found_at: NDArray[np.float32]
    """How many extensions the solver had found when it first held each argument; infinite if it never did."""


def label(family: str, graph: AttackGraph, conflicts: float = CONFLICTS) -> Example | None:
    """Solve all four tasks, or return None if that takes more than `conflicts`."""
    preferred, stable = Proofs(graph, stable=False), Proofs(graph, stable=True)
    for proofs in (preferred, stable):
        for members in preferred.admissible_sets if proofs is stable else ():
            stable.record(graph.mask(members))
        for sceptical in (False, True):
            prove(proofs, ~graph.mask(), Budget(conflicts=conflicts), sceptical=sceptical)
            if proofs.exists != NO and (proofs.status(sceptical=sceptical) == OPEN).any():
                return None
    if stable.exists == OPEN:
        return None
    labels = np.stack([preferred.credulous, preferred.sceptical, stable.credulous, stable.sceptical], axis=1)
    found_at = np.full(graph.size, np.inf, np.float32)
    for count, members in enumerate(preferred.admissible_sets, 1):
        found_at[members] = np.minimum(found_at[members], count)
    return Example(family, graph.matrix, labels.clip(0), stable.exists == YES, found_at)


def generate_one(seed: int, number: int, *, reduced: bool = True) -> Example | None:
    """The same example for the same seed and number. `reduced` keeps only what grounded leaves undecided."""
    family, attacks = draw(np.random.default_rng([seed, number]))
    graph = AttackGraph(csr_array(attacks))
    _, undecided = graph.grounded()
    if undecided.sum() < 3:
        return None
    return label(family, graph.restricted_to(undecided) if reduced else graph)


def generate(seed: int, draws: int, *, workers: int = 1, reduced: bool = True) -> list[Example]:
    """Label `draws` frameworks, dropping the trivial and the too hard. `workers` changes no result."""
    task = partial(generate_one, seed, reduced=reduced)
    if workers == 1:
        return _kept(map(task, range(draws)))
    with ProcessPoolExecutor(workers, mp_context=get_context("spawn")) as pool:
        return _kept(pool.map(task, range(draws), chunksize=50))


def from_folder(folder: Path, warn: Callable[[str], None], *, reduced: bool) -> list[Example]:
    """Label every framework under `folder`, telling `warn` of each file that is left out."""
    examples = []
    for path in sorted(path for path in folder.rglob("[!.]*") if path.is_file()):
        try:
            graph = read_framework(path).graph
        except InputError as error:
            warn(f"Left out {error}")
            continue
        if reduced:
            graph = graph.restricted_to(graph.grounded()[1])
        if not graph.size:
            warn(f"Left out {path}: the grounded labelling decides all of it.")
        elif example := label(path.name, graph, FOLDER_CONFLICTS):
            examples.append(example)
        else:
            warn(f"Left out {path}: SAT could not label it within {FOLDER_CONFLICTS:,} conflicts.")
    return examples


def batches(examples: Sequence[Example], rng: np.random.Generator, arguments: int) -> Iterator[list[int]]:
    """Endless shuffled groups of example numbers, each group with at least `arguments` arguments."""
    chosen, size = [], 0
    while True:
        for number in rng.permutation(len(examples)).tolist():
            chosen.append(number)
            size += len(examples[number].labels)
            if size >= arguments:
                yield chosen
                chosen, size = [], 0


def _kept(examples: Iterable[Example | None]) -> list[Example]:
    return [example for example in examples if example]
