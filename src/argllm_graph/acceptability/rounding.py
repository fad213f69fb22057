"""Round the network's probabilities to admissible sets, each of which is a proof. Each takes linear time."""

import numpy as np
from numpy.typing import NDArray

from argllm_graph.acceptability.graph import AttackGraph, Mask
from argllm_graph.acceptability.proofs import OPEN, Proofs

ROUNDINGS = 32


def round_to_proofs(proofs: Proofs, credulous: NDArray[np.float32]) -> None:
    """Take arguments in order of probability, with a little more noise in the order each time."""
    graph, rng, scores = proofs.graph, np.random.default_rng(0), np.log(credulous + 1e-6)
    for noise in np.arange(ROUNDINGS) / ROUNDINGS:
        if proofs.exists != OPEN and not (proofs.credulous == OPEN).any():
            break
        order = np.argsort(-scores - noise * rng.gumbel(size=graph.size))
        proofs.record(graph.closure(graph.defensible(_conflict_free(graph, order.tolist()))))
    proofs.conclude()


def _conflict_free(graph: AttackGraph, order: list[int]) -> Mask:
    """Take each argument that still fits, and at once all that it makes safe."""
    attackers, targets = graph.attackers, graph.targets
    standing = np.diff(graph.transposed.indptr).tolist()
    barred, beaten, taken = graph.self_attacking.tolist(), [False] * graph.size, []
    for choice in order:
        queue = [choice]
        for argument in queue:
            if barred[argument]:
                continue
            taken.append(argument)
            for rival in (argument, *attackers[argument]):
                barred[rival] = True
            for loser in targets[argument]:
                if not beaten[loser]:
                    beaten[loser] = barred[loser] = True
                    for relieved in targets[loser]:
                        standing[relieved] -= 1
                        if not standing[relieved]:
                            queue.append(relieved)
    return graph.mask(taken)
