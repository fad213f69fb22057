"""The model of Malmqvist, Yuan, Nightingale and Manandhar (2020). Importing this loads torch."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import block_diag, csr_array, eye_array

from argllm_graph.errors import needs_extra

with needs_extra("gcn"):
    import torch
    from torch import Tensor, nn
    from torch.nn.functional import dropout, softplus
    from torch_geometric.nn import GCNConv
    from torch_geometric.nn.conv.gcn_conv import gcn_norm

from argllm_graph.acceptability.network import sparse_tensor

DIMENSIONS, WIDTH = 64, 128
PASSES, WINDOW = 40, 5


def deepwalk(attacks: csr_array, rng: np.random.Generator) -> Tensor:
    """DeepWalk (Perozzi et al. 2014) with negative sampling, shape (arguments, DIMENSIONS).

    Each pass walks from every argument, ignoring direction, and minimises softplus(-z_a · z_b) for each b
    on the walk from a, and softplus(z_a · z_c) for as many c drawn at random.
    """
    size = attacks.shape[0]
    links = (attacks + attacks.T + eye_array(size, dtype=bool)).tocsr()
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
    return vectors.detach()


def normalised_adjacency(frameworks: Sequence[csr_array]) -> Tensor:
    """Â of the frameworks as one disconnected graph, with messages running from attacker to target."""
    joined = block_diag(frameworks, format="coo")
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

    def forward(self, embeddings: Tensor, adjacency: Tensor) -> Tensor:
        hidden, raw = embeddings, self.residual(embeddings, adjacency)
        for block in self.blocks:
            hidden = dropout((block(hidden, adjacency) + raw).relu(), 0.5, self.training)
        logits: Tensor = self.output(hidden).squeeze(1)
        return logits

    def probabilities(self, attacks: csr_array, embeddings: Tensor | None = None) -> Tensor:
        if embeddings is None:
            embeddings = deepwalk(attacks, np.random.default_rng(0))
        with torch.no_grad():
            return self.eval().forward(embeddings, normalised_adjacency([attacks])).sigmoid()
