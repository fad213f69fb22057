"""The recurrent graph network that estimates acceptance. Importing this loads torch."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import block_diag, csr_array, diags_array, vstack
from scipy.sparse.csgraph import connected_components
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing, global_max_pool

from argllm_graph.acceptability.framework import AttackGraph, Mask

FEATURES, RELATIONS, WIDTH = 13, 3, 48
# Of the accelerators, only CUDA and ROCm multiply sparse matrices.
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
tensor = partial(torch.as_tensor, device=DEVICE)


def adjacency(graph: AttackGraph) -> csr_array:
    ends = graph.tails.astype(np.int32), graph.heads.astype(np.int32)
    return csr_array((np.ones(len(graph.tails), np.float32), ends), shape=(graph.size, graph.size))


@dataclass(frozen=True)
class Description:
    """What the network sees of a framework. Nothing here is random, or depends on names or their order."""

    features: NDArray[np.float32]
    """Shape (arguments, FEATURES)."""
    neighbours: csr_array
    """Rows 3a, 3a + 1 and 3a + 2 hold the one-way attackers, one-way targets and mutual rivals of a."""


def describe(graph: AttackGraph) -> Description:
    n, loops = graph.size, graph.self_attacking
    outgoing = adjacency(graph)
    incoming = outgoing.T.tocsr()
    mutual = outgoing.multiply(incoming)
    relations = [incoming - mutual, outgoing - mutual, mutual - diags_array(loops.astype(np.float32))]
    attackers, targets, rivals = (relation.sum(axis=1) for relation in relations)

    categoriser = np.ones(n, np.float32)
    for _ in range(12):
        categoriser = 1 / (1 + incoming @ categoriser)

    count, component = connected_components(outgoing, connection="strong")
    size = np.bincount(component)[component]
    source, target = graph.tails, graph.heads
    entered = np.bincount(component[target[component[source] != component[target]]], minlength=count) > 0

    columns = [
        *(np.log1p(degree) / 2 for degree in (attackers, targets, rivals)),
        loops,
        graph.self_defending,
        graph.defensible(~loops),
        rivals / np.maximum(attackers + rivals, 1),
        (targets + rivals) / np.maximum(attackers + targets + 2 * rivals, 1),
        categoriser,
        # Capped near the largest training size, so that a huge framework still looks familiar.
        np.log(np.minimum(size, 400)) / 3,
        ~entered[component],
        size == 1,
        np.minimum((attackers + rivals) / size, 1),
    ]
    interleaved = np.arange(RELATIONS * n).reshape(RELATIONS, n).T.ravel()
    neighbours = vstack(relations, format="csr")[interleaved]
    return Description(np.stack(columns, axis=1).astype(np.float32), neighbours)


def sparse_tensor(matrix: csr_array) -> Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        starts, columns, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
        return torch.sparse_csr_tensor(
            starts, columns, values, matrix.shape, device=DEVICE, check_invariants=False
        )


class Batch:
    """Frameworks as one disconnected graph. A hint is the set of arguments already found in an extension."""

    def __init__(self, frameworks: Sequence[Description], hints: Sequence[Mask]) -> None:
        neighbours = block_diag([framework.neighbours for framework in frameworks], format="csr")
        self.neighbours = sparse_tensor(neighbours)
        self.transposed = sparse_tensor(neighbours.T.tocsr())
        rows = [
            np.column_stack([framework.features, hint, np.full(len(hint), hint.any())])
            for framework, hint in zip(frameworks, hints, strict=True)
        ]
        self.inputs = tensor(np.concatenate(rows))
        self.framework = torch.repeat_interleave(tensor([len(hint) for hint in hints]))
        # Half of the channels are summed over the neighbours, and half averaged.
        self.scale = torch.ones(neighbours.shape[0], WIDTH, device=DEVICE)
        self.scale[:, WIDTH // 2 :] /= tensor(np.diff(neighbours.indptr).clip(1))[:, None]


class _SparseProduct(torch.autograd.Function):
    """`matrix @ x`, given the transpose that torch would otherwise rebuild in every backward round."""

    @staticmethod
    def forward(context: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        context.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.transposed @ gradient


class AttackConv(MessagePassing):
    """One round: h' = LayerNorm(h + W₂ ReLU(W₁ [h ‖ m] + c)), with h of shape (arguments, WIDTH).

    m joins log(1 + Σ ReLU(W h_b)) over the one-way attackers b, the one-way targets and the mutual rivals.
    c is a projection of the argument's inputs, the same in every round.
    """

    def __init__(self) -> None:
        super().__init__()
        self.send = nn.Linear(WIDTH, WIDTH)
        self.read_messages = nn.Linear(RELATIONS * WIDTH, 2 * WIDTH, bias=False)
        self.read_state = nn.Linear(WIDTH, 2 * WIDTH, bias=False)
        self.write = nn.Linear(2 * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, state: Tensor, context: Tensor, batch: Batch) -> Tensor:
        gathered = self.propagate(batch.neighbours, x=self.send(state).relu_(), transposed=batch.transposed)
        # In place: on a large framework, fresh memory costs as much as the arithmetic.
        messages = gathered.mul_(batch.scale).add_(1).log_().view(len(state), -1)
        hidden = self.read_messages(messages).add_(self.read_state(state)).add_(context)
        updated: Tensor = self.norm(state + self.write(hidden.relu_()))
        return updated

    def message_and_aggregate(self, adjacency: Tensor, x: Tensor, transposed: Tensor) -> Tensor:
        product: Tensor = _SparseProduct.apply(adjacency, transposed, x)
        return product

    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """Skip the compilation for TorchScript, which leaves a file in the temporary folder on every run."""


class Network(nn.Module):
    """One `AttackConv`, applied for as many rounds as the caller likes."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES + 2, WIDTH)
        self.context = nn.Linear(FEATURES + 2, 2 * WIDTH)
        self.conv = AttackConv()
        self.accepted = nn.Linear(WIDTH, 4)
        self.obstacle = nn.Linear(WIDTH, 16)
        self.has_stable = nn.Linear(16, 1)

    def forward(self, batch: Batch, read_at: Sequence[int], untracked: int = 0) -> tuple[Tensor, Tensor]:
        """Logits after each round in `read_at`. The first `untracked` rounds get no gradient.

        Returns shape (readings, arguments, 4) for DC-PR, DS-PR, DC-ST and DS-ST, the last two given that a
        stable extension exists; and shape (readings, frameworks) for whether one does.
        """
        state, context = self.embed(batch.inputs), self.context(batch.inputs)
        accepted, has_stable = [], []
        for number in range(1, max(read_at) + 1):
            with torch.set_grad_enabled(torch.is_grad_enabled() and number > untracked):
                state = self.conv(state, context, batch)
            if number in read_at:
                accepted.append(self.accepted(state))
                has_stable.append(self.has_stable(global_max_pool(self.obstacle(state), batch.framework)))
        return torch.stack(accepted), torch.stack(has_stable).squeeze(2)


def warm_then_cool(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LRScheduler:
    """The learning rate rises for 100 steps, and falls to nothing over the last 60% of them."""
    return torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 100, 1, (steps - step) / (0.6 * steps))
    )
