"""Train the recurrent network."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from argllm_graph.acceptability.features import describe
from argllm_graph.acceptability.graph import AttackGraph, Mask
from argllm_graph.acceptability.network import Batch, Network
from argllm_graph.acceptability.training.examples import Example, batches

BATCH_ARGUMENTS = 700
TRACKED_ROUNDS = 12
HINTED_SHARE = 0.25


def train(
    examples: Sequence[Example], steps: int, seed: int, report: Callable[[int, float, Network], None]
) -> Network:
    """`report` gets the step, its loss and the network so far."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = Network()
    descriptions = [describe(AttackGraph(example.attacks)) for example in examples]
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.003, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 100, 1, (steps - step) / (0.6 * steps))
    )
    for step, numbers in zip(range(1, steps + 1), batches(examples, rng, BATCH_ARGUMENTS), strict=False):
        chosen = [examples[number] for number in numbers]
        batch = Batch([descriptions[number] for number in numbers], [_hint(e, rng) for e in chosen])
        # Rounds without a gradient are cheap, and teach the network to keep improving on a late state.
        untracked = int(rng.integers(1, 25)) if rng.random() < 0.6 else 0
        last = untracked + TRACKED_ROUNDS
        accepted, has_stable = network(batch, [last - 4, last - 1, last], untracked)
        loss = _loss(accepted, has_stable, chosen, batch.framework)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        report(step, loss.item(), network)
    return network


def _hint(example: Example, rng: np.random.Generator) -> Mask:
    """Usually nothing; else what a search that stopped somewhere along the way would have found."""
    counts = np.unique(example.found_at[np.isfinite(example.found_at)])
    if not len(counts) or rng.random() > HINTED_SHARE:
        return np.zeros(len(example.found_at), bool)
    return np.asarray(example.found_at <= (counts[-1] if rng.random() < 0.5 else rng.choice(counts)))


def _loss(accepted: Tensor, has_stable: Tensor, examples: Sequence[Example], framework: Tensor) -> Tensor:
    labels = torch.from_numpy(np.concatenate([example.labels for example in examples])).float()
    exists = torch.tensor([float(example.has_stable) for example in examples])
    tasks = torch.stack([torch.ones_like(exists)] * 2 + [0.4 * exists] * 2, dim=1)
    weight = torch.bincount(framework).rsqrt()[framework, None]
    errors = cross_entropy(accepted, labels.expand_as(accepted), reduction="none").mean(0)
    per_argument = (errors * tasks[framework] * weight).sum() / weight.sum()
    return per_argument + 0.2 * cross_entropy(has_stable, exists.expand_as(has_stable))
