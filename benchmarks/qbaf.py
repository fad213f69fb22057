"""Speed of `qbaf`: python -m benchmarks.qbaf [--quick]

CPU time under DF-QuAD, the median of several runs. QBAF-Py, the fastest peer, is not on PyPI: its ratios are
against times recorded on a two-core AMD EPYC, and hold only on such a machine. After
`pip install formal-argumentation`, that library builds and evaluates the same tree in the same run.
"""

import argparse
import importlib.util
import math
import statistics
import time
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any, NamedTuple

from argllm_graph.qbaf import QBAF

ROOT = "a0"
PARENTS: dict[str, Callable[[int], int]] = {
    "binary tree": lambda i: (i - 1) // 2,
    "chain": lambda i: i - 1,
    "star": lambda i: 0,
}


class Job(NamedTuple):
    task: str
    shape: str
    size: int
    peer_seconds: float | None = None


class Parts(NamedTuple):
    base: dict[str, float]
    attacks: list[tuple[str, str]]
    supports: list[tuple[str, str]]


JOBS = [
    Job("strengths", "binary tree", 100_000, peer_seconds=1.2),
    Job("removal", "binary tree", 127, peer_seconds=0.037),
    Job("shapley", "binary tree", 15, peer_seconds=4.5),
    Job("strengths", "chain", 100_000),
    Job("removal", "chain", 10_000),
    Job("removal", "star", 10_000),
    Job("gradient", "binary tree", 10_000),
    Job("shapley", "star", 18),
    Job("shapley", "binary tree", 500),
]


def parts(shape: str, size: int) -> Parts:
    random = Random(0)
    edges = [(f"a{i}", f"a{PARENTS[shape](i)}") for i in range(1, size)]
    return Parts({f"a{i}": random.random() for i in range(size)}, edges[0::2], edges[1::2])


def ours(task: Any, framework: Parts) -> dict[str, float]:
    q = QBAF(*framework)
    return q.strengths() if task == "strengths" else q.attributions(ROOT, task)


def formal_argumentation(framework: Parts) -> dict[str, float]:
    from argumentation.gradual.dfquad import dfquad_strengths
    from argumentation.gradual.gradual import WeightedBipolarGraph

    base, attacks, supports = framework
    graph = WeightedBipolarGraph(frozenset(base), base, frozenset(attacks), frozenset(supports))
    return dfquad_strengths(graph).strengths


def timed(run: Callable[[], dict[str, float]], repeats: int) -> tuple[float, dict[str, float]]:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = run()
        seconds.append(time.process_time() - start)
    return statistics.median(seconds), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one run of each job instead of five")
    repeats = 1 if parser.parse_args().quick else 5
    print(f"{'build, then':12}{'shape':12}{'arguments':>10}{'time':>13}")
    for job in JOBS:
        framework = parts(job.shape, job.size)
        seconds, result = timed(partial(ours, job.task, framework), repeats)
        line = f"{job.task:12}{job.shape:12}{job.size:10,}{seconds * 1000:10.1f} ms"
        if job.peer_seconds:
            line += f"   {job.peer_seconds / seconds:.1f}x QBAF-Py (recorded)"
        if job is JOBS[0] and importlib.util.find_spec("argumentation"):
            peer_seconds, theirs = timed(partial(formal_argumentation, framework), repeats)
            if not all(math.isclose(result[name], theirs[name], abs_tol=1e-9) for name in result):
                raise SystemExit("formal-argumentation gives other strengths.")
            line += f", {peer_seconds / seconds:.1f}x formal-argumentation (this run)"
        print(line)


if __name__ == "__main__":
    main()
