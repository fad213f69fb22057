"""The model of Malmqvist, Yuan, Nightingale and Manandhar (2020), and its training. This loads torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import block_diag, csr_array, eye_array
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import dropout, softplus
from torch_geometric.nn import GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from argllm_graph.acceptability.examples import LABELLED, Example, batches
from argllm_graph.acceptability.framework import AttackGraph, Mask
from argllm_graph.acceptability.network import DEVICE, adjacency, sparse_tensor, tensor, warm_then_cool

DIMENSIONS, WIDTH = 64, 128
PASSES, WINDOW = 40, 5
BATCH_ARGUMENTS = 1_000
MASK_SHARE = 0.5
OUTLIER_SCORE = 3.5


def deepwalk(graph: AttackGraph, rng: np.random.Generator) -> Tensor:
    """DeepWalk (Perozzi et al. 2014) with negative sampling, shape (arguments, DIMENSIONS).

    Each pass walks from every argument, ignoring direction, and minimises softplus(-z_a · z_b) for each b
    on the walk from a, and softplus(z_a · z_c) for as many c drawn at random.
    """
    size, attacks = graph.size, adjacency(graph)
    links = (attacks + attacks.T + eye_array(size)).tocsr()
    degree = np.diff(links.indptr)
    vectors = torch.from_numpy(0.1 * rng.standard_normal((size, DIMENSIONS), np.float32)).requires_grad_()
    optimiser = torch.optim.Adam([vectors], lr=0.03, fused=True)
    sign = torch.tensor([-1.0, 1.0]).repeat_interleave(WINDOW)[:, None]
    for _ in range(PASSES):
        walk = [np.arange(size)]
        for _ in range(WINDOW):
            walk.append(links.indices[links.indptr[walk[-1]] + rng.integers(degree[walk[-1]])])
        others = torch.from_numpy(np.vstack([*walk[1:], rng.integers(size, size=(WINDOW, size))]))
        optimiser.zero_grad()
        with torch.enable_grad():
            softplus(sign * (nn.functional.embedding(others, vectors) * vectors).sum(2)).sum().backward()
        optimiser.step()
    return vectors.detach().to(DEVICE)


def normalised_adjacency(graphs: Sequence[AttackGraph]) -> Tensor:
    """Â of the frameworks as one disconnected graph, with messages running from attacker to target."""
    joined = block_diag([*map(adjacency, graphs)], format="coo")
    (source, target), weight = gcn_norm(
        torch.from_numpy(np.vstack(joined.coords)).long(), None, joined.shape[0]
    )
    return sparse_tensor(csr_array((weight.numpy(), (target.numpy(), source.numpy())), shape=joined.shape))


class PaperNetwork(nn.Module):
    """GCN blocks with a graph-raw residual: H' = dropout(ReLU(Â H W + Â X U)), then one logit an argument.

    X has shape (arguments, DIMENSIONS) and H (arguments, WIDTH).
    """

    def __init__(self, task: str, blocks: int) -> None:
        super().__init__()
        self.task = task
        widths = [DIMENSIONS] + [WIDTH] * (blocks - 1)
        self.blocks = nn.ModuleList(GCNConv(width, WIDTH, normalize=False) for width in widths)
        self.residual = GCNConv(DIMENSIONS, WIDTH, normalize=False)
        self.output = nn.Linear(WIDTH, 1)

    def forward(self, embeddings: Tensor, normalised: Tensor) -> Tensor:
        hidden, raw = embeddings, self.residual(embeddings, normalised)
        for block in self.blocks:
            hidden = dropout((block(hidden, normalised) + raw).relu(), 0.5, self.training)
        logits: Tensor = self.output(hidden).squeeze(1)
        return logits

    def probabilities(self, graph: AttackGraph) -> NDArray[np.float32]:
        embeddings = deepwalk(graph, np.random.default_rng(0))
        with torch.no_grad():
            return self.eval().forward(embeddings, normalised_adjacency([graph])).sigmoid().cpu().numpy()


@dataclass(frozen=True)
class Recipe:
    task: str = "DC-PR"
    blocks: int = 5
    random_masks: bool = True
    """Draw the arguments to predict afresh in each epoch, and not once for all."""
    balanced: bool = False
    filter_outliers: bool = True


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
    recipe: Recipe,
    steps: int,
    seed: int,
    report: Callable[[int, float, PaperNetwork], None],
) -> PaperNetwork:
    """`report` gets the step, its loss and the network so far."""
    torch.manual_seed(seed)
    rng, walks = np.random.default_rng(seed), np.random.default_rng(seed)
    embeddings = [deepwalk(example.graph, walks) for example in examples]
    labels = [example.labels[:, LABELLED.index(recipe.task)] > 0 for example in examples]
    kept = np.flatnonzero(typical(np.array([row.mean() for row in labels])) | (not recipe.filter_outliers))
    accepted_share = np.concatenate([labels[number] for number in kept]).mean()
    fixed_draws = [rng.random(len(row)) for row in labels]

    network = PaperNetwork(recipe.task, recipe.blocks).to(DEVICE)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.003, fused=True)
    schedule = warm_then_cool(optimiser, steps)
    groups = batches([examples[number] for number in kept.tolist()], rng, BATCH_ARGUMENTS)
    for step, group in zip(range(1, steps + 1), groups, strict=False):
        numbers = kept[group]
        truth = np.concatenate([labels[number] for number in numbers])
        fresh, fixed = rng.random(len(truth)), np.concatenate([fixed_draws[number] for number in numbers])
        chosen = mask(
            truth, fresh if recipe.random_masks else fixed, accepted_share, balanced=recipe.balanced
        )
        normalised = normalised_adjacency([examples[number].graph for number in numbers])
        # DeepWalk fixes its vectors only up to a rotation. Without a fresh one, they are learned by heart.
        q, r = np.linalg.qr(rng.standard_normal((DIMENSIONS, DIMENSIONS), np.float32))
        inputs = torch.cat([embeddings[number] for number in numbers]) @ tensor(q * np.sign(r.diagonal()))
        logits = network(inputs, normalised)
        errors = cross_entropy(logits, tensor(truth).float(), reduction="none")
        loss = errors[tensor(chosen)].sum() / max(chosen.sum(), 1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        report(step, loss.item(), network)
    return network.eval()
