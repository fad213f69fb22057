"""Exact acceptance by incremental SAT. Each step leaves its proofs behind, so a search can stop anywhere."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from argllm_graph.acceptability.framework import AttackGraph, Mask, Numbers
from argllm_graph.acceptability.sat import Budget, GaveUp, Oracle, OutOfBudget

NO, YES, OPEN = 0, 1, -1
FIRST_EFFORT, MOST_EFFORT = 1_000, 32_000
BUNDLE = 100
"""Small components share a solver, until it has this many arguments."""


class Proofs:
    """What is proved so far: `credulous` and `sceptical` hold YES, NO or OPEN for each argument.

    Under stable semantics they say what holds if there is an extension, and `exists` says whether there is.
    """

    def __init__(self, graph: AttackGraph, *, stable: bool) -> None:
        self.graph = graph
        self.stable = stable
        self.exists = OPEN if stable and graph.size else YES
        self.credulous = np.full(graph.size, OPEN, np.int8)
        self.sceptical = np.full(graph.size, OPEN, np.int8)
        self.admissible_sets: list[Numbers] = []

        possible = graph.defensible(~graph.self_attacking)
        self.rule_out(~possible)
        if not stable:
            self._accept(graph.self_defending)
        elif not (possible | graph.attacked_by(possible)).all():
            self.exists = NO

    def status(self, *, sceptical: bool) -> NDArray[np.int8]:
        return self.sceptical if sceptical else self.credulous

    def record(self, admissible: Mask) -> None:
        """Learn from an admissible set. Under stable semantics, only a stable one says anything."""
        if self.stable and not (admissible | self.graph.attacked_by(admissible)).all():
            return
        self.exists = YES
        self.admissible_sets.append(np.flatnonzero(admissible))
        self._accept(admissible)

    def rule_out(self, arguments: Mask) -> None:
        """Note that no extension holds any of `arguments`."""
        self.credulous[arguments] = NO
        self.sceptical[arguments] = NO

    def conclude(self) -> None:
        """Mark as sceptically accepted all that now follows without a search."""
        unopposed = ~self.graph.attacked_by(self.credulous != NO)
        if self.stable:
            certain = unopposed & (self.credulous != NO)
        else:
            # An admissible set that no admissible set attacks lies in every preferred extension.
            certain = self.graph.defensible(unopposed & (self.credulous == YES))
        certain = self.graph.closure(certain | (self.sceptical == YES))
        self.sceptical[certain] = self.credulous[certain] = YES
        self.rule_out(self.graph.attacked_by(certain))

    def _accept(self, arguments: Mask) -> None:
        self.credulous[arguments] = YES
        self.sceptical[self.graph.attacked_by(arguments)] = NO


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


def prove_in_parts(proofs: Proofs, asked: Mask, budget: Budget, *, sceptical: bool) -> None:
    """As `prove`, for fresh `proofs`. Unconnected parts take turns, so a hard one starves no other."""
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
            parts[number] = Proofs(proofs.graph.among(members), stable=False)
        deadline = (now + budget.deadline) / 2 if waiting else budget.deadline
        prove(parts[number], asked[members], Budget(deadline), sceptical=sceptical)
        if (parts[number].status(sceptical=sceptical)[asked[members]] == OPEN).any():
            waiting.append(number)

    for number, part in parts.items():
        proofs.credulous[bundles[number]] = part.credulous
        proofs.sceptical[bundles[number]] = part.sceptical
    found = ([bundles[number][members] for members in part.admissible_sets] for number, part in parts.items())
    proofs.admissible_sets += map(np.concatenate, zip_longest(*found, fillvalue=np.zeros(0, np.intp)))


def _bundles(graph: AttackGraph, unsettled: Mask) -> list[Numbers]:
    """The components that hold an unsettled argument, the smallest first."""
    component = graph.components()
    sizes = np.bincount(component).tolist()
    bundle_of, filled = np.full(len(sizes), -1), [0]
    for number in sorted(np.unique(component[unsettled]).tolist(), key=sizes.__getitem__):
        if filled[-1] and filled[-1] + sizes[number] > BUNDLE:
            filled.append(0)
        bundle_of[number] = len(filled) - 1
        filled[-1] += sizes[number]
    ordered = np.argsort(bundle_of[component], kind="stable")[graph.size - sum(filled) :]
    return np.split(ordered, np.cumsum(filled)[:-1]) if len(ordered) else []


def witnesses(proofs: Proofs, asked: Mask, budget: Budget, *, sceptical: bool) -> list[Mask]:
    """Extensions that show each credulous acceptance, or sceptical rejection, as the budget allows."""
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


def stable_extensions(graph: AttackGraph, most: int) -> list[Mask]:
    found: list[Mask] = []
    with Oracle(graph, Budget(), stable=True) as oracle:
        while len(found) < most and (extension := oracle.find()) is not None:
            found.append(extension)
            oracle.add([-literal for literal in oracle.holds(extension)])
    return found
