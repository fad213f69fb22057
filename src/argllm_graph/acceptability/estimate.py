"""Ask a network about what is not proved. Importing this loads torch."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from argllm_graph.acceptability.answers import Estimates, Findings
from argllm_graph.acceptability.features import Description, describe
from argllm_graph.acceptability.graph import Mask
from argllm_graph.acceptability.network import Batch, Network
from argllm_graph.acceptability.paper import PaperNetwork
from argllm_graph.acceptability.rounding import round_to_proofs
from argllm_graph.acceptability.weights import SHIPPED, load_network
from argllm_graph.errors import InputError, needs_extra

with needs_extra("gcn"):
    import torch

READ_AT = range(32, 49, 4)


def estimate(findings: Findings, weights: Path | None) -> Estimates:
    """Estimate every undecided argument. Whatever the estimates lead to proving is added to `findings`."""
    network, proofs = load_network(weights or SHIPPED), findings.proofs
    if isinstance(network, PaperNetwork):
        if network.task != findings.task:
            raise InputError(f"{weights} was trained for {network.task}. Ask that, or train it again.")
        probabilities = network.probabilities(findings.framework.graph.matrix).numpy()[findings.undecided]
        return Estimates(probabilities, probabilities, exists=1)

    found = proofs.graph.mask(np.concatenate([[], *proofs.admissible_sets]))
    accepted, exists = predict(network, describe(proofs.graph), found)
    credulous, sceptical = (accepted[:, 2:] if proofs.stable else accepted[:, :2]).T
    round_to_proofs(proofs, credulous)
    return Estimates(credulous, np.minimum(sceptical, credulous), exists)


def predict(network: Network, description: Description, hint: Mask) -> tuple[NDArray[np.float32], float]:
    """The network's own probabilities, averaged over its last rounds: (arguments, 4), and for stability."""
    with torch.no_grad():
        accepted, has_stable = network(Batch([description], [hint]), READ_AT)
    return accepted.sigmoid().mean(0).numpy(), float(has_stable.sigmoid().mean())
