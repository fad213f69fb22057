"""Ask the network about what is not proved. Importing this loads torch."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from argllm_graph.acceptability.answers import Estimates, Findings
from argllm_graph.acceptability.features import Description, describe
from argllm_graph.acceptability.graph import AttackGraph, Mask
from argllm_graph.acceptability.network import Batch, Network
from argllm_graph.acceptability.paper import PaperNetwork
from argllm_graph.acceptability.proofs import NO, OPEN, Proofs
from argllm_graph.acceptability.weights import SHIPPED, load_network
from argllm_graph.errors import InputError, needs_extra

with needs_extra("gcn"):
    import torch

READ_AT = range(32, 49, 4)
PROPOSALS = 8


def estimate(findings: Findings, weights: Path | None) -> Estimates:
    network = load_network(weights or SHIPPED)
    if not isinstance(network, PaperNetwork):
        return _recurrent(network, findings.proofs)
    if network.task != findings.task:
        raise InputError(
            f"{weights} was trained for {network.task}. Ask that, or train it for {findings.task}."
        )
    probabilities = network.probabilities(findings.framework.graph.matrix).numpy()[findings.undecided]
    return Estimates(probabilities, probabilities, exists=1)


def _recurrent(network: Network, proofs: Proofs) -> Estimates:
    """Estimate every argument, adding to `proofs` whatever the network's answer can be checked to show."""
    graph = proofs.graph
    description = describe(graph)
    columns = slice(2, 4) if proofs.stable else slice(0, 2)
    accepted, exists = predict(network, description, _found(proofs))
    rng = np.random.default_rng(0)
    for attempt in range(PROPOSALS):
        if proofs.exists != NO:
            proofs.record(_propose(graph, accepted[:, columns][:, 0], proofs.credulous == OPEN, rng, attempt))
    proofs.conclude()
    credulous, sceptical = accepted[:, columns].T
    return Estimates(credulous, np.minimum(sceptical, credulous), exists)


def predict(network: Network, description: Description, hint: Mask) -> tuple[NDArray[np.float32], float]:
    """The network's own probabilities, averaged over its last rounds: (arguments, 4), and for stability."""
    with torch.no_grad():
        accepted, has_stable = network(Batch([description], [hint]), READ_AT)
    return accepted.sigmoid().mean(0).numpy(), float(has_stable.sigmoid().mean())


def _found(proofs: Proofs) -> Mask:
    return proofs.graph.mask(np.concatenate([[], *proofs.admissible_sets]))


def _propose(
    graph: AttackGraph, p: NDArray[np.float32], unproved: Mask, rng: np.random.Generator, attempt: int
) -> Mask:
    order = np.argsort(
        -(p + 0.3 * unproved * (p > 0.2) * (attempt > 0) + 0.04 * attempt * rng.standard_normal(graph.size))
    )
    chosen, barred = [], graph.self_attacking.tolist()
    for argument in order.tolist():
        if not barred[argument]:
            chosen.append(argument)
            for rival in (*graph.attackers[argument], *graph.targets[argument]):
                barred[rival] = True
    return graph.closure(graph.defensible(graph.mask(chosen)))
