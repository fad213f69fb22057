"""Prove unconnected parts of a framework apart, so that a hard one cannot use up the time of the others."""

import time
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from argllm_graph.acceptability.exact import prove
from argllm_graph.acceptability.graph import AttackGraph, Mask
from argllm_graph.acceptability.proofs import OPEN, Proofs
from argllm_graph.acceptability.sat import Budget

BUNDLE = 100
"""Small components share a solver, until it has this many arguments."""


def prove_in_parts(proofs: Proofs, asked: Mask, budget: Budget, *, sceptical: bool) -> None:
    """As `prove`, for fresh `proofs`."""
    # Under stable semantics the parts are not independent: one without an extension leaves none at all.
    bundles = (
        [] if proofs.stable else _bundles(proofs.graph, asked & (proofs.status(sceptical=sceptical) == OPEN))
    )
    if not bundles:
        prove(proofs, asked, budget, sceptical=sceptical)
        return

    parts: dict[int, Proofs] = {}
    waiting = list(range(len(bundles)))
    while waiting and (now := time.monotonic()) < budget.deadline:
        number = waiting.pop(0)
        members = bundles[number]
        if number not in parts:
            parts[number] = Proofs(AttackGraph(proofs.graph.matrix[members][:, members]), stable=False)
        deadline = (now + budget.deadline) / 2 if waiting else budget.deadline
        prove(parts[number], asked[members], Budget(deadline), sceptical=sceptical)
        if (parts[number].status(sceptical=sceptical)[asked[members]] == OPEN).any():
            waiting.append(number)

    for number, part in parts.items():
        proofs.credulous[bundles[number]] = part.credulous
        proofs.sceptical[bundles[number]] = part.sceptical
    found = ([bundles[number][members] for members in part.admissible_sets] for number, part in parts.items())
    proofs.admissible_sets += map(np.concatenate, zip_longest(*found, fillvalue=np.zeros(0, np.intp)))


def _bundles(graph: AttackGraph, unsettled: Mask) -> list[NDArray[np.intp]]:
    """The components that hold an unsettled argument, the smallest first."""
    _, component = connected_components(graph.matrix, connection="weak")
    sizes = np.bincount(component).tolist()
    bundle_of, filled = np.full(len(sizes), -1), [0]
    for number in sorted(np.unique(component[unsettled]).tolist(), key=sizes.__getitem__):
        if filled[-1] and filled[-1] + sizes[number] > BUNDLE:
            filled.append(0)
        bundle_of[number] = len(filled) - 1
        filled[-1] += sizes[number]
    ordered = np.argsort(bundle_of[component], kind="stable")[graph.size - sum(filled) :]
    return np.split(ordered, np.cumsum(filled)[:-1]) if len(ordered) else []
