"""Final strengths: one pass where there is no cycle, iteration where there is."""

from itertools import count

from argllm_graph.qbaf.limits import Budget, ConvergenceError
from argllm_graph.qbaf.network import Network
from argllm_graph.qbaf.semantics import Formula

SETTLED = 1e-13  # the largest move in a round that counts as none
NEAR_HALF = 1e-11  # iteration only approaches a limit of 0.5, and the side it comes from is no verdict
CYCLE_UPDATES = 1_000_000
CYCLE_UPDATES_PER_ARGUMENT = 300


def evaluate(network: Network, formula: Formula, budget: Budget | None = None) -> list[float]:
    """Every argument's strength."""
    strengths = network.base.copy()
    if not network.acyclic:
        _settle(network, strengths, formula, budget)
    for x in network.order:
        if network.attackers[x] or network.supporters[x]:
            strengths[x] = network.update(x, strengths, formula)
    if budget:
        budget.spend(len(network))
    return strengths


def _settle(network: Network, strengths: list[float], formula: Formula, budget: Budget | None) -> None:
    """Update the arguments on and between cycles all at once, from their base scores, until none moves."""
    cyclic = sorted(_evaluate_before_cycles(network, strengths, formula).difference(network.order))
    updates_left = CYCLE_UPDATES + CYCLE_UPDATES_PER_ARGUMENT * len(cyclic)
    stale, landmark = set(cyclic), strengths.copy()
    pointed_at = {x: stale.intersection(target for target, _ in network.targets[x]) for x in cyclic}
    for round_ in count(1):
        updates_left -= len(stale)
        if budget:
            budget.spend(len(stale))
        updated = {x: network.update(x, strengths, formula) for x in stale}
        moving = [x for x, strength in updated.items() if abs(strength - strengths[x]) > SETTLED]
        stale = {t for x, strength in updated.items() if strength != strengths[x] for t in pointed_at[x]}
        for x, strength in updated.items():
            strengths[x] = strength
        if not moving:
            for x in cyclic:
                if abs(strengths[x] - 0.5) < NEAR_HALF:
                    strengths[x] = 0.5
            return
        # Brent's method: a state seen before will recur for ever, so there is no need to wait.
        if all(strengths[x] == landmark[x] for x in moving) and strengths == landmark:
            raise _unsettled(network, moving, "oscillate for ever")
        if round_.bit_count() == 1:
            landmark = strengths.copy()
        if updates_left < 0:
            raise _unsettled(network, moving, f"still move after {round_:,} rounds")


def _evaluate_before_cycles(network: Network, strengths: list[float], formula: Formula) -> set[int]:
    """Evaluate the arguments that no cycle leads to, and return the others."""
    waiting = [len(network.sources(x)) for x in range(len(network))]
    ready = [x for x, sources in enumerate(waiting) if not sources]
    for x in ready:
        strengths[x] = network.update(x, strengths, formula)
        for target, _ in network.targets[x]:
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return {x for x, sources in enumerate(waiting) if sources}


def _unsettled(network: Network, moving: list[int], how: str) -> ConvergenceError:
    names = sorted(repr(network.names[x]) for x in moving)
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    return ConvergenceError(
        f"The strengths do not converge: those of {listed} {how}. "
        "Break the cycle, change a base score on it or try another semantics."
    )
