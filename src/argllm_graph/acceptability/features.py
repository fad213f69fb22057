"""What the network sees of a framework. Nothing here is random, or depends on the names or their order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, vstack
from scipy.sparse.csgraph import connected_components

from argllm_graph.acceptability.graph import AttackGraph

FEATURES = 13
RELATIONS = 3


@dataclass(frozen=True)
class Description:
    features: NDArray[np.float32]
    """Shape (arguments, FEATURES)."""
    neighbours: csr_array
    """Rows 3a, 3a + 1 and 3a + 2 hold the one-way attackers, one-way targets and mutual rivals of a."""


def describe(graph: AttackGraph) -> Description:
    n, loops = graph.size, graph.self_attacking
    incoming, mutual = graph.transposed.astype(np.float32), graph.mutual.astype(np.float32)
    relations = [incoming - mutual, graph.matrix - mutual, mutual - diags_array(loops.astype(np.float32))]
    attackers, targets, rivals = (relation.sum(axis=1) for relation in relations)

    categoriser = np.ones(n, np.float32)
    for _ in range(12):
        categoriser = 1 / (1 + incoming @ categoriser)

    count, component = connected_components(graph.matrix, connection="strong")
    size = np.bincount(component)[component]
    source, target = graph.matrix.nonzero()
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
