"""The recurrent graph network that estimates acceptance. Importing this loads torch."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import block_diag, csr_array

from argllm_graph.acceptability.features import FEATURES, RELATIONS, Description
from argllm_graph.acceptability.graph import Mask
from argllm_graph.errors import needs_extra

with needs_extra("gcn"):
    import torch
    from torch import Tensor, nn
    from torch_geometric.nn import MessagePassing, global_max_pool

WIDTH = 48


def sparse_tensor(matrix: csr_array) -> Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        starts, columns, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
        return torch.sparse_csr_tensor(starts, columns, values, matrix.shape, check_invariants=False)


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
        self.inputs = torch.from_numpy(np.concatenate(rows))
        self.framework = torch.repeat_interleave(torch.tensor([len(hint) for hint in hints]))
        # Half of the channels are summed over the neighbours, and half averaged.
        self.scale = torch.ones(neighbours.shape[0], WIDTH)
        self.scale[:, WIDTH // 2 :] /= torch.from_numpy(np.diff(neighbours.indptr).clip(1))[:, None]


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
