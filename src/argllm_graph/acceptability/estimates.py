"""Ask a network about what is not proved, and turn what it says into proofs. Importing this loads torch."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from argllm_graph.acceptability.exact import OPEN, Proofs, prove
from argllm_graph.acceptability.framework import AttackGraph, Mask
from argllm_graph.acceptability.network import DEVICE, Batch, Description, Network, describe
from argllm_graph.acceptability.paper import PaperNetwork
from argllm_graph.acceptability.sat import Budget, GaveUp, Oracle, OutOfBudget
from argllm_graph.errors import InputError

if TYPE_CHECKING:
    from argllm_graph.acceptability.decide import Findings

SHIPPED = Path(__file__).with_name("weights.safetensors")
READ_AT = range(32, 49, 4)
ROUNDINGS = 32
CONFLICTS, SEARCHES, EFFORT = 5_000, 1_000, 100
"""What each solver may spend after the network has spoken, and the conflicts for one try."""
FULLY_SEARCHED, LARGEST_SEARCHED = 50_000, 500_000
"""In arguments and attacks. Past the first the allowance shrinks, so that the search takes no longer."""


@dataclass(frozen=True)
class Estimates:
    """Probabilities for the undecided arguments, given that an extension exists, and that one does."""

    credulous: NDArray[np.float32]
    sceptical: NDArray[np.float32]
    exists: float


def estimate(findings: "Findings", weights: Path | None, seconds: float) -> Estimates:
    """Estimate every undecided argument. Whatever the estimates lead to proving is added to `findings`.

    `seconds` caps the search that they guide, whose work is bounded in any case.
    """
    network, proofs = load_network(weights or SHIPPED), findings.proofs
    if isinstance(network, PaperNetwork):
        if network.task != findings.task:
            raise InputError(f"{weights} was trained for {network.task}. Ask that, or train it again.")
        probabilities = network.probabilities(findings.framework.graph)[findings.undecided]
        return Estimates(probabilities, probabilities, exists=1)

    graph, description = proofs.graph, describe(proofs.graph)

    def ask() -> Estimates:
        found = graph.mask(np.concatenate([[], *proofs.admissible_sets]))
        accepted, exists = predict(network, description, found)
        credulous, sceptical = (accepted[:, 2:] if proofs.stable else accepted[:, :2]).T
        _round_to_proofs(proofs, credulous)
        return Estimates(credulous, np.minimum(sceptical, credulous), exists)

    estimates, size = ask(), graph.size + len(graph.tails)
    if not seconds or size > LARGEST_SEARCHED or not findings.open().any():
        return estimates
    share = min(1, FULLY_SEARCHED / size)
    budget = Budget(time.monotonic() + seconds, share * CONFLICTS, share * SEARCHES)
    _follow(proofs, estimates.credulous, budget)
    prove(proofs, findings.asked[findings.undecided], budget, sceptical=findings.sceptical)
    proofs.conclude()
    # What the search found, and failed to find, tells the network much about the rest.
    return ask() if findings.open().any() else estimates


def predict(network: Network, description: Description, hint: Mask) -> tuple[NDArray[np.float32], float]:
    """The network's own probabilities, averaged over its last rounds: (arguments, 4), and for stability."""
    with torch.no_grad():
        accepted, has_stable = network(Batch([description], [hint]), READ_AT)
    return accepted.sigmoid().mean(0).cpu().numpy(), float(has_stable.sigmoid().mean())


def _follow(proofs: Proofs, credulous: NDArray[np.float32], budget: Budget) -> None:
    """Seek a stable extension around each argument, the likeliest first, and give each try little effort."""
    with suppress(OutOfBudget), Oracle(proofs.graph, budget, stable=True) as oracle:
        oracle.lean_toward(credulous >= np.quantile(credulous, 0.75))
        waiting = deque(np.argsort(-credulous).tolist())
        while waiting:
            if proofs.credulous[argument := waiting.popleft()] != OPEN:
                continue
            try:
                if (extension := oracle.find([argument + 1], EFFORT)) is not None:
                    proofs.record(extension)
            except GaveUp:
                waiting.append(argument)


def _round_to_proofs(proofs: Proofs, credulous: NDArray[np.float32]) -> None:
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
    standing = graph.attacker_counts.tolist()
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


def save_network(network: Network | PaperNetwork, path: Path) -> None:
    paper = (
        {"task": network.task, "blocks": str(len(network.blocks))}
        if isinstance(network, PaperNetwork)
        else None
    )
    path.write_bytes(save(network.state_dict(), paper))


def load_network(path: Path = SHIPPED) -> Network | PaperNetwork:
    try:
        return _load(path, path.stat().st_mtime_ns)
    except (OSError, SafetensorError, RuntimeError, KeyError, ValueError):
        raise InputError(
            f"{path} does not hold the weights of an acceptability network. "
            "Make them with: python -m argllm_graph.acceptability.training OUTPUT"
        ) from None


@lru_cache(maxsize=4)
def _load(path: Path, _modified: int) -> Network | PaperNetwork:
    # Building the layers must not advance the caller's random generator.
    with safe_open(path, "pt") as file, torch.random.fork_rng(devices=[]):
        paper = file.metadata()
        network = PaperNetwork(paper["task"], int(paper["blocks"])) if paper else Network()
        network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    return network.eval().to(DEVICE)
