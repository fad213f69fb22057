"""Extensions that show a credulous acceptance or a sceptical rejection."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from argllm_graph.acceptability.graph import Mask
from argllm_graph.acceptability.proofs import NO, YES, Proofs
from argllm_graph.acceptability.sat import Budget, Oracle, OutOfBudget


def witnesses(proofs: Proofs, asked: Mask, budget: Budget, *, sceptical: bool) -> list[Mask]:
    """At least one extension, and enough to show each such answer among `asked`, as the budget allows."""
    found: list[Mask] = []
    if proofs.exists != YES:
        return found
    unshown = asked & (proofs.sceptical == NO if sceptical else proofs.credulous == YES)
    with suppress(OutOfBudget), Oracle(proofs.graph, budget, stable=False) as oracle:
        for seed in _seeds(proofs, unshown, sceptical):
            # Taking the useful arguments first keeps the number of extensions small.
            useful = proofs.graph.attacking(unshown) if sceptical else unshown
            extension = _grown(oracle, _grown(oracle, seed, useful), proofs.credulous != NO)
            shown = unshown & (~extension if sceptical else extension)
            if shown.any() or not found:
                found.append(extension)
                unshown &= ~shown
            if not unshown.any():
                break
            oracle.check_budget()
    return found


def _seeds(proofs: Proofs, unshown: Mask, sceptical: bool) -> Iterator[Mask]:
    """The admissible sets behind the proofs. The caller shrinks `unshown` as it goes."""
    graph = proofs.graph
    for members in proofs.admissible_sets:
        yield graph.mask(members)
    if not proofs.stable:
        for argument in np.flatnonzero(graph.self_defending).tolist():
            if unshown[graph.targets[argument] if sceptical else argument].any():
                yield graph.mask([argument])
    if not proofs.stable or not graph.size:
        yield graph.mask()


def _grown(oracle: Oracle, members: Mask, wanted: Mask) -> Mask:
    """An admissible set around `members` that no more of `wanted` can join."""
    while (free := wanted & ~members & ~oracle.graph.attacked_by(members)).any():
        oracle.lean_toward(free)
        if (larger := oracle.find_any(free, oracle.holds(members))) is None:
            break
        members = larger
    return members
