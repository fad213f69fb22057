"""Train the paper's model, with the choices that the paper compares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from argllm_graph.acceptability.graph import Mask
from argllm_graph.acceptability.paper import PaperNetwork, deepwalk, normalised_adjacency
from argllm_graph.acceptability.training.examples import LABELLED, Example, batches

BATCH_ARGUMENTS = 1_000
MASK_SHARE = 0.5
OUTLIER_SCORE = 3.5


@dataclass(frozen=True)
class Recipe:
    task: str = "DC-PR"
    blocks: int = 5
    random_masks: bool = True
    """Draw the arguments to predict afresh in each epoch, and not once for all."""
    balanced: bool = False
    filter_outliers: bool = True


def embed(examples: Sequence[Example], seed: int) -> list[Tensor]:
    rng = np.random.default_rng(seed)
    return [deepwalk(example.attacks, rng) for example in examples]


def typical(shares: NDArray[np.float64]) -> Mask:
    """The outlier filter, given each framework's share of accepted arguments."""
    return np.asarray(abs(shares - shares.mean()) <= OUTLIER_SCORE * shares.std())


def mask(labels: Mask, draws: NDArray[np.float64], accepted_share: float, *, balanced: bool) -> Mask:
    """The arguments to predict. Balancing thins out the larger class to the size of the smaller."""
    rates = np.ones(2)
    if balanced and 0 < accepted_share < 1:
        shares = np.array([1 - accepted_share, accepted_share])
        rates = shares.min() / shares
    return np.asarray(draws < MASK_SHARE * rates[labels.astype(int)])


def train(
    examples: Sequence[Example],
    embeddings: Sequence[Tensor],
    recipe: Recipe,
    steps: int,
    seed: int,
    report: Callable[[int, float, PaperNetwork], None],
) -> PaperNetwork:
    """`report` gets the step, its loss and the network so far."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    labels = [example.labels[:, LABELLED.index(recipe.task)] > 0 for example in examples]
    kept = np.flatnonzero(typical(np.array([row.mean() for row in labels])) | (not recipe.filter_outliers))
    accepted_share = np.concatenate([labels[number] for number in kept]).mean()
    fixed_draws = [rng.random(len(row)) for row in labels]

    network = PaperNetwork(recipe.task, recipe.blocks)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.003, fused=True)
    groups = batches([examples[number] for number in kept.tolist()], rng, BATCH_ARGUMENTS)
    for step, group in zip(range(1, steps + 1), groups, strict=False):
        numbers = kept[group]
        truth = np.concatenate([labels[number] for number in numbers])
        fresh, fixed = rng.random(len(truth)), np.concatenate([fixed_draws[number] for number in numbers])
        chosen = mask(
            truth, fresh if recipe.random_masks else fixed, accepted_share, balanced=recipe.balanced
        )
        adjacency = normalised_adjacency([examples[number].attacks for number in numbers])
        logits = network(torch.cat([embeddings[number] for number in numbers]), adjacency)
        errors = cross_entropy(logits, torch.from_numpy(truth).float(), reduction="none")
        loss = errors[torch.from_numpy(chosen)].sum() / max(chosen.sum(), 1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        report(step, loss.item(), network)
    return network.eval()
