"""Speed of `accept`: python -m benchmarks.acceptability peers [FILE...], or ... scale

`peers` needs `pip install python-argumentation pygarg`.
"""

import resource
import signal
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click
import numpy as np

from argllm_graph.acceptability import Framework, accept, read_framework
from argllm_graph.acceptability.examples import draw
from argllm_graph.acceptability.framework import AttackGraph

Names, Attacks = list[str], list[tuple[str, str]]
Accepted = tuple[set[str], set[str]]
"""Under DC-PR and under DS-PR."""


def ours(names: Names, attacks: Attacks) -> Accepted:
    framework = Framework.of(names, attacks)
    credulous, sceptical = (accept(framework, task, method="exact") for task in ("DC-PR", "DS-PR"))
    return {a for a in names if credulous[a].accepted}, {a for a in names if sceptical[a].accepted}


def pyarg(names: Names, attacks: Attacks) -> Accepted:
    from py_arg.abstract_argumentation_classes.abstract_argumentation_framework import (
        AbstractArgumentationFramework,
    )
    from py_arg.abstract_argumentation_classes.argument import Argument
    from py_arg.abstract_argumentation_classes.defeat import Defeat
    from py_arg.algorithms.semantics.get_preferred_extensions import get_preferred_extensions

    arguments = {name: Argument(name) for name in names}
    defeats = [Defeat(arguments[a], arguments[b]) for a, b in attacks]
    found = get_preferred_extensions(AbstractArgumentationFramework("", list(arguments.values()), defeats))
    extensions = [{argument.name for argument in extension} for extension in found]
    return set.union(*extensions), set.intersection(*extensions)


def pygarg(names: Names, attacks: Attacks) -> Accepted:
    from pygarg.dung.solver import credulous_acceptability, skeptical_acceptability

    pairs = [list(attack) for attack in attacks]
    return (
        {name for name in names if credulous_acceptability(names, pairs, name, "PR")[0]},
        {name for name in names if skeptical_acceptability(names, pairs, name, "PR")[0]},
    )


def timed(
    solver: Callable[[Names, Attacks], Accepted], framework: Framework, limit: float
) -> tuple[float, Accepted] | None:
    def expire(*_: object) -> None:
        raise TimeoutError

    names = [str(name) for name in framework.names]
    attacks = [
        (names[a], names[b]) for a, b in zip(framework.graph.tails, framework.graph.heads, strict=True)
    ]
    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        start = time.perf_counter()
        accepted = solver(names, attacks)
        return time.perf_counter() - start, accepted
    except (TimeoutError, RecursionError):
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--limit", default=5.0, help="Seconds that a peer gets for one framework.")
@click.option("--count", default=30, help="Frameworks to generate when no file is given.")
def peers(files: tuple[Path, ...], limit: float, count: int) -> None:
    """DC-PR and DS-PR for every argument, from lists of names and attacks, over what each peer finishes."""
    drawn = (draw(np.random.default_rng([2, n]))[1] for n in range(count))
    frameworks = [read_framework(f) for f in files] or [Framework(tuple(range(g.size)), g) for g in drawn]
    for peer in (pyarg, pygarg):
        for solver in (peer, ours):
            solver(["a", "b"], [("a", "b"), ("b", "a")])
        pairs = [(theirs, timed(ours, f, 0)) for f in frameworks if (theirs := timed(peer, f, limit))]
        ratios = [theirs[0] / mine[0] for theirs, mine in pairs]
        their_total, our_total = (sum(pair[side][0] for pair in pairs) for side in (0, 1))
        print(
            f"{peer.__name__}: finished {len(pairs)} of {len(frameworks)} in {their_total:.2f} s, "
            f"against our {our_total:.3f} s: {their_total / our_total:.0f} times in total, "
            f"{median(ratios):.1f} at the median, {min(ratios):.2f} at the least. "
            f"Answers differ on {sum(theirs[1] != mine[1] for theirs, mine in pairs)}."
        )


@main.command()
@click.option("--largest", default=100_000)
def scale(largest: int) -> None:
    """Random frameworks with ten attacks an argument, nearly all left undecided by grounded."""

    def seconds(size: int, method: str) -> float:
        ends = np.random.default_rng(0).integers(size, size=(2, 10 * size))
        framework = Framework(tuple(range(size)), AttackGraph(size, *ends))
        start = time.perf_counter()
        accept(framework, method=method, budget=1)
        return time.perf_counter() - start

    seconds(100, "gcn")
    first = None
    for size in (largest // 8, largest // 4, largest // 2, largest):
        spent = seconds(size, "gcn")
        first = first or spent / size
        print(f"gcn, {size:,} arguments: {spent:.2f} s, {spent / size / first:.2f} times the first unit cost")
    print(f"exact with a budget of 1 s, {largest:,} arguments: {seconds(largest, 'exact'):.2f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")


if __name__ == "__main__":
    main()
