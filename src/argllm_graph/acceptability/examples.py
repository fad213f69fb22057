"""Random frameworks of many shapes, with exact labels, to train on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import networkx as nx
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from argllm_graph.acceptability.exact import NO, OPEN, YES, Proofs, prove
from argllm_graph.acceptability.formats import read_framework
from argllm_graph.acceptability.framework import AttackGraph, Mask
from argllm_graph.acceptability.sat import Budget
from argllm_graph.errors import InputError

LABELLED = ("DC-PR", "DS-PR", "DC-ST", "DS-ST")
CONFLICTS = 15_000
FOLDER_CONFLICTS = 500_000


@dataclass(frozen=True)
class Example:
    family: str
    graph: AttackGraph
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
    return Example(family, graph, labels.clip(0), stable.exists == YES, found_at)


def generate_one(seed: int, number: int, *, reduced: bool = True) -> Example | None:
    """The same example for the same seed and number. `reduced` keeps only what grounded leaves undecided."""
    family, graph = draw(np.random.default_rng([seed, number]))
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


# Each generator returns a square matrix, in which [a, b] is true when a attacks b.


def _size(rng: Generator, low: int, high: int) -> int:
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def _orient(rng: Generator, edges: Mask, mutual: float) -> Mask:
    """Give each undirected edge one direction, or both with probability `mutual`."""
    upper = np.triu(edges | edges.T, 1)
    both, forward = rng.random(upper.shape) < mutual, rng.random(upper.shape) < 0.5
    return np.asarray((upper & (both | forward)) | (upper & (both | ~forward)).T)


def tiny(rng: Generator) -> Mask:
    n = int(rng.integers(3, 26))
    attacks = _orient(rng, rng.random((n, n)) < rng.uniform(0.8, 4) / n, rng.uniform(0, 0.7))
    return np.asarray(attacks | np.diag(rng.random(n) < rng.choice([0, 0.1])))


def transit(rng: Generator) -> Mask:
    """Lines that run over nearby points."""
    n = _size(rng, 10, 200)
    points = rng.random((n, 2))
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1:6]
    edges = np.zeros((n, n), bool)
    for _ in range(max(2, int(n * rng.uniform(0.08, 0.25)))):
        stop = rng.integers(n)
        for step in rng.integers(5, size=rng.integers(4, 16)):
            edges[stop, nearest[stop, step]] = True
            stop = nearest[stop, step]
    loops = rng.random(n) < rng.choice([0, 0, 0.03, 0.15, 0.4])
    return np.asarray(_orient(rng, edges, rng.uniform(0.1, 0.85)) | np.diag(loops))


def floating(rng: Generator) -> Mask:
    """Rival choices that each defeat the attackers of a shared core."""
    role = np.repeat([0, 1, 2], [int(rng.integers(2, 7)), _size(rng, 1, 20), _size(rng, 1, 30)])
    density = np.zeros((3, 3))
    density[0, 1] = rng.choice([1, 1, 0.9, 0.6])
    density[1] = rng.choice([0, 0.1]), rng.uniform(0, 0.3), rng.uniform(0.1, 0.6)
    density[2, 1] = rng.choice([0, 0.2])
    density[0, 0] = rng.choice([1, 1, 0.7])
    return np.asarray(
        (rng.random((len(role),) * 2) < density[role][:, role]) & ~np.eye(len(role), dtype=bool)
    )


def camps(rng: Generator) -> Mask:
    """A large camp at peace, whose parts are besieged by outsiders and strike back at their own rates."""
    n = _size(rng, 25, 160)
    role = rng.choice(4, n, p=rng.dirichlet([4, 4, 3, 4]))
    density = np.zeros((4, 4))
    density[3] = rng.uniform(0.15, 0.6, 4)
    density[:3, 3] = np.where(rng.random(3) < 0.5, 1, rng.uniform(0.05, 1, 3))
    density[2, 2] = rng.choice([0, 0.05, 0.3, 0.6, 1])
    density[2, :2] = rng.choice([0, 0, 0, 0.1])
    attacks = rng.random((n, n)) < density[role][:, role]
    if rng.random() < 0.5:
        np.fill_diagonal(attacks, False)
    if rng.random() < 0.5:
        attacks[:, 0] = attacks[0] = False
        attacks[0] = (role == 3) & (rng.random(n) < rng.choice([0, 0.3]))
        attacks[0, 0] = True
    return np.asarray(attacks)


def erdos_renyi(rng: Generator) -> Mask:
    n = _size(rng, 20, 150)
    attacks = rng.random((n, n)) < (rng.uniform(0.1, 0.6) if rng.random() < 0.4 else rng.uniform(2, 9) / n)
    return np.asarray(attacks & ~np.diag(rng.random(n) < rng.choice([0, 1, 1])))


def dense(rng: Generator) -> Mask:
    """Many conflicts, a fair share of them mutual (Gao's random model)."""
    n = _size(rng, 20, 150)
    return _orient(rng, np.triu(rng.random((n, n)) < rng.uniform(0.15, 0.7)), rng.uniform(0.05, 0.55))


def watts_strogatz(rng: Generator) -> Mask:
    n, degree = _size(rng, 25, 280), int(rng.choice([4, 6, 8, 8, 12, 16]))
    ring = nx.watts_strogatz_graph(n, degree, rng.uniform(0.05, 0.9), seed=int(rng.integers(2**31)))
    return _orient(rng, nx.to_numpy_array(ring) > 0, rng.choice([0, 0, 0.1, 0.3]))


def barabasi_albert(rng: Generator) -> Mask:
    tree = nx.barabasi_albert_graph(
        _size(rng, 15, 150), int(rng.choice([1, 1, 2, 3])), int(rng.integers(2**31))
    )
    return _orient(rng, nx.to_numpy_array(tree) > 0, rng.uniform(0.1, 0.9))


def formula(rng: Generator) -> Mask:
    """Opposite literals attack each other and the clauses they satisfy. A clause attacks one argument."""
    literals = 2 * _size(rng, 3, 40)
    n = literals + int(literals * rng.uniform(0.4, 2)) + 1
    attacks = np.zeros((n, n), bool)
    attacks[np.arange(literals), np.arange(literals) ^ 1] = True
    style = rng.integers(3)
    for clause in range(literals, n - 1):
        attacks[rng.integers(literals, size=rng.integers(1, 4)), clause] = True
        attacks[clause, [n - 1, int(rng.integers(literals)), clause][style]] = True
    return attacks


def planted(rng: Generator) -> Mask:
    """A few hidden sets, each attacking whatever lies outside it."""
    n = _size(rng, 50, 360)
    count, share = _size(rng, 2, 26), rng.uniform(0.08, 0.3)
    hidden = rng.random((count, n)) < share * rng.uniform(0.5, 1.2, (count, 1))
    hidden[:, : int(n * share * rng.choice([0, 0.1, 0.3]))] = True
    allied = hidden.T @ hidden if rng.random() < 0.25 else np.eye(n, dtype=bool)
    attacks = (rng.random((n, n)) < rng.choice([0, 1, 3]) / n) & ~allied
    thrifty = rng.random() < 0.2
    for members in hidden:
        inside = np.flatnonzero(members)
        outside = np.flatnonzero(~members & ~(thrifty & attacks[inside].any(axis=0)))
        if len(inside):
            choice = rng.random((len(inside), len(outside))) - allied[inside][:, outside]
            attacks[inside[choice.argmax(axis=0)], outside] = True
    if rng.random() < 0.4:
        attacks &= ~np.outer(hidden[0], hidden[0])
    return np.asarray(attacks)


def facts(rng: Generator) -> Mask:
    """Arguments rest on sets of facts, and attack those that use a fact in conflict with their claim."""
    n, count = _size(rng, 6, 90), int(rng.integers(4, 12))
    clash = _orient(rng, rng.random((count, count)) < rng.uniform(0.05, 0.3), 1)
    claims = np.eye(count, dtype=bool)[rng.integers(count, size=n)]
    uses = claims | ((rng.random((n, count)) < rng.uniform(0.1, 0.5)) & ~(claims @ clash))
    uses &= claims | ~(uses @ clash)
    return np.asarray((uses if rng.random() < 0.6 else claims) @ clash @ uses.T)


def assumptions(rng: Generator) -> Mask:
    """Arguments rest on assumptions, and some conclude the contrary of one."""
    n, count = _size(rng, 8, 90), _size(rng, 4, 25)
    uses = rng.random((n, count)) < rng.uniform(0.3, 2) / count
    uses[np.arange(n), rng.integers(count, size=n)] = True
    return np.asarray(uses.T[rng.integers(count, size=n)] & (rng.random((n, 1)) < rng.uniform(0.3, 1)))


def ranked(rng: Generator) -> Mask:
    """Options that attack those ranked below them, most of them locked with a rival of their own."""
    k = _size(rng, 3, 25)
    attacks = np.zeros((3 * k, 3 * k), bool)
    for columns in (slice(k), slice(2 * k, None)):
        attacks[:k, columns] = np.tril(rng.random((k, k)) < rng.choice([0.3, 0.7, 1]), -1)
    locked = np.flatnonzero(rng.random(k) < rng.choice([0.8, 1]))
    attacks[locked, locked + k] = attacks[locked + k, locked] = True
    loops = (np.arange(3 * k) >= 2 * k) & (rng.random(3 * k) < rng.choice([0, 0.5, 1]))
    return np.asarray(attacks | np.diag(loops))


def chain(rng: Generator) -> Mask:
    """Small blocks joined by forward attacks."""
    blocks = [tiny(rng) for _ in range(rng.integers(2, 8))]
    block = np.repeat(np.arange(len(blocks)), [len(attacks) for attacks in blocks])
    n = len(block)
    attacks = (rng.random((n, n)) < rng.uniform(0.3, 3) / n) & (block[:, None] < block)
    attacks[block[:, None] == block] = np.concatenate([inner.ravel() for inner in blocks])
    return np.asarray(attacks)


MIX: dict[Callable[[Generator], Mask], float] = {
    tiny: 2.5,
    transit: 2.5,
    floating: 1,
    camps: 2,
    erdos_renyi: 1.5,
    dense: 1.5,
    watts_strogatz: 1.5,
    barabasi_albert: 0.5,
    formula: 1.5,
    planted: 2.5,
    facts: 0.8,
    assumptions: 0.7,
    ranked: 0.4,
    chain: 1,
}


def draw(rng: Generator) -> tuple[str, AttackGraph]:
    """One framework from the mix, with the name of its family."""
    weights = np.array(list(MIX.values()))
    generator = list(MIX)[rng.choice(len(MIX), p=weights / weights.sum())]
    attacks = generator(rng)
    return generator.__name__, AttackGraph(len(attacks), *attacks.nonzero())
