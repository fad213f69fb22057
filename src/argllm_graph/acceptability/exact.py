"""Exact acceptance by incremental SAT. Each step leaves its proofs behind, so a search can stop anywhere."""

from contextlib import suppress

import numpy as np

from argllm_graph.acceptability.graph import AttackGraph, Mask
from argllm_graph.acceptability.proofs import NO, OPEN, YES, Proofs
from argllm_graph.acceptability.sat import Budget, GaveUp, Oracle, OutOfBudget

FIRST_EFFORT, MOST_EFFORT = 1_000, 32_000


def prove(proofs: Proofs, asked: Mask, budget: Budget, *, sceptical: bool) -> None:
    """Settle the `asked` arguments, or as many as the budget allows."""
    with (
        suppress(OutOfBudget),
        Oracle(proofs.graph, budget, stable=True) as stable,
        Oracle(proofs.graph, budget, stable=False) as complete,
    ):
        if proofs.exists == OPEN:
            if (extension := stable.find()) is None:
                proofs.exists = NO
            else:
                proofs.record(extension)
        if proofs.exists == NO:
            return
        oracle, scout = (stable, None) if proofs.stable else (complete, stable)
        _Cover(proofs, asked, sceptical).run(oracle, scout)
        if sceptical:
            proofs.conclude()
            for argument in np.flatnonzero(asked & (proofs.sceptical == OPEN)).tolist():
                if proofs.sceptical[argument] == OPEN:
                    _settle_sceptical(proofs, complete, argument)


class _Cover:
    """Finds extensions that hold ever more of the arguments that matter, until the rest fit in none."""

    def __init__(self, proofs: Proofs, asked: Mask, sceptical: bool) -> None:
        self.proofs, self.asked, self.sceptical = proofs, asked, sceptical

    def wanted(self) -> Mask:
        relevant = self.asked
        if self.sceptical:
            # An extension refutes all that it attacks, so the attackers matter too.
            unsettled = self.asked & (self.proofs.sceptical == OPEN)
            relevant = unsettled | self.proofs.graph.attacking(unsettled)
        return np.asarray(relevant & (self.proofs.credulous == OPEN))

    def run(self, oracle: Oracle, scout: Oracle | None) -> None:
        """The `scout` looks for stable extensions, which are preferred ones too and far easier to find."""
        effort = FIRST_EFFORT
        while self.wanted().any():
            with suppress(GaveUp):
                if scout:
                    self.collect(scout, 8 * effort)
                    scout = None
            with suppress(GaveUp):
                self.collect(oracle, effort)
                self.rule_out(oracle, self.wanted())
            self.probe(oracle, effort)
            effort = min(2 * effort, MOST_EFFORT)

    def collect(self, oracle: Oracle, effort: int) -> None:
        while (wanted := self.wanted()).any():
            if (extension := oracle.find_any(wanted, effort=effort)) is None:
                return
            self.proofs.record(extension)

    def probe(self, oracle: Oracle, effort: int) -> None:
        """Try arguments one by one, so that a hard part of the framework does not hold up the easy ones."""
        arguments = np.flatnonzero(self.wanted()).tolist()
        for argument in arguments:
            with suppress(GaveUp):
                if self.proofs.credulous[argument] != OPEN:
                    continue
                extension = oracle.find([argument + 1], 3 + effort // (2 * len(arguments)))
                if extension is None:
                    self.rule_out(oracle, self.proofs.graph.mask([argument]))
                else:
                    self.proofs.record(extension)

    def rule_out(self, oracle: Oracle, arguments: Mask) -> None:
        self.proofs.rule_out(arguments)
        for literal in oracle.holds(arguments):
            oracle.add([-literal])


def _settle_sceptical(proofs: Proofs, oracle: Oracle, argument: int) -> None:
    """Decide whether every preferred extension holds an argument that no admissible set attacks.

    A preferred extension without it must attack each admissible set with it, or the two would merge. So
    look for a rival that attacks all such sets seen so far. If the argument cannot join the rival, that
    is a counterexample; if it can, the joined set is one more to attack.
    """
    switch, held = oracle.switch(), argument + 1
    while (rival := oracle.find([switch, -held])) is not None:
        joined = oracle.find([held, *oracle.holds(rival)])
        if joined is None:
            proofs.record(rival)
            proofs.sceptical[argument] = NO
            break
        oracle.add([-switch, *oracle.attacks(_defence(proofs.graph, argument, joined))])
    else:
        proofs.sceptical[argument] = YES
        proofs.conclude()
    oracle.add([-switch])


def _defence(graph: AttackGraph, argument: int, admissible: Mask) -> Mask:
    """A small admissible subset around `argument`. The smaller it is, the more rivals it rules out."""
    members, answered = [argument], set(graph.targets[argument])
    for member in members:
        for attacker in graph.attackers[member]:
            if attacker not in answered:
                members.append(next(d for d in graph.attackers[attacker] if admissible[d]))
                answered.update(graph.targets[members[-1]])
    return graph.mask(members)
