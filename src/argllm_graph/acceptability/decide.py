"""The front door: the grounded labelling first, then proofs, then estimates for what is left."""

import math
import time
from collections import defaultdict
from collections.abc import Hashable, Iterable
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from argllm_graph.acceptability.acceptance import (
    AUTO_BUDGET,
    DEFAULT_TASK,
    GROUNDED_TASKS,
    METHODS,
    Acceptance,
    Answer,
    Method,
    Task,
    parse_task,
)
from argllm_graph.acceptability.exact import NO, OPEN, YES, Proofs, prove_in_parts, witnesses
from argllm_graph.acceptability.formats import read_framework
from argllm_graph.acceptability.framework import Framework, Mask
from argllm_graph.acceptability.sat import Budget
from argllm_graph.errors import InputError, MissingExtraError, needs_extra
from argllm_graph.threads import async_twin

if TYPE_CHECKING:
    import networkx as nx

    from argllm_graph.acceptability.estimates import Estimates

Source: TypeAlias = "nx.DiGraph | Framework | Path"


def accept(
    framework: Source,
    task: str | None = None,
    *,
    method: Method = "auto",
    budget: float | None = None,
    arguments: Iterable[Hashable] | None = None,
    witness: bool = False,
    weights: Path | None = None,
) -> Acceptance:
    """Say which arguments are accepted. An edge of the digraph runs from attacker to target.

    `task` is DC (credulous) or DS (sceptical) with PR, ST, CO or GR; DC-PR if left out. `budget` is the
    seconds allowed for proofs: 5 for `auto` and no limit for the others if left out. `arguments` narrows the
    question, `witness` asks for extensions that show the answers, and `weights` replaces the shipped network.

    >>> import networkx as nx
    >>> print(accept(nx.DiGraph([("a", "b"), ("b", "a"), ("a", "c"), ("b", "c"), ("c", "d")]), "DS-PR"))
    DS-PR (accepted means in every preferred extension): 1 proved accepted, 3 proved rejected.
    "Rejected" is not "cannot be held": rivals may both be rejected. DC-PR asks what can be held.
      a: rejected (proved); cannot always answer b
      b: rejected (proved); cannot always answer a
      c: rejected (proved); cannot always answer a, b
      d: accepted (proved); must be held
    """
    seconds = allowed_seconds(method, budget)
    if witness and method == "gcn":
        raise InputError('A witness takes a full search, which "gcn" does not make. Use "auto" or "exact".')
    framework = _framework(framework)
    limit = Budget(deadline=time.monotonic() + seconds)
    if isinstance(arguments, str):
        arguments = [arguments]
    asked = ~framework.graph.mask()
    if arguments is not None:
        asked = framework.graph.mask([framework.number(name) for name in arguments])

    findings = Findings(framework, parse_task(task or framework.task or DEFAULT_TASK), asked)
    proofs, in_core, sceptical = findings.proofs, asked[findings.undecided], findings.sceptical
    if method != "gcn" and (findings.open().any() or (witness and proofs.stable)):
        prove_in_parts(proofs, in_core, limit, sceptical=sceptical)
    if findings.open().any():
        proofs.conclude()
    if witness:
        findings.extensions = witnesses(proofs, in_core, limit, sceptical=sceptical)
    if findings.open().any():
        _estimate(findings, method, weights, seconds if method == "gcn" else 0)
    return findings.acceptance(witness)


aaccept = async_twin(accept)


def allowed_seconds(method: str, budget: float | None) -> float:
    """The time that `method` may spend on proofs."""
    if method not in METHODS:
        raise InputError(f'No method "{method}". Choose one of {", ".join(METHODS)}.')
    if budget is None:
        return AUTO_BUDGET if method == "auto" else math.inf
    if not isinstance(budget, Real) or not budget >= 0:
        raise InputError(f"The budget is {budget!r}. Give a number of seconds, 0 or more.")
    return budget


def _framework(source: Source) -> Framework:
    if isinstance(source, Framework):
        return source
    if isinstance(source, Path):
        return read_framework(source)
    if hasattr(source, "is_directed"):
        return Framework.from_networkx(source)
    raise InputError(
        f"Cannot take a {type(source).__name__} as a framework. "
        "Pass a networkx.DiGraph, a Framework, or a pathlib.Path to read a file."
    )


def _estimate(findings: "Findings", method: Method, weights: Path | None, seconds: float) -> None:
    ran_out = "The budget ran out before every answer was proved. A larger one (--budget SECONDS) may do."
    if method == "exact":
        findings.notes.append(ran_out)
        return
    try:
        with needs_extra("gcn", "Estimating the rest" if method == "auto" else "The network"):
            from argllm_graph.acceptability.estimates import estimate
    except MissingExtraError as error:
        if method == "gcn":
            raise
        findings.notes.append(f"{ran_out} {error}")
    else:
        findings.estimates = estimate(findings, weights, seconds)


class Findings:
    """What is known about one task so far. `proofs`, `estimates` and `extensions` cover `undecided` only."""

    def __init__(self, framework: Framework, task: Task, asked: Mask) -> None:
        self.framework, self.task, self.asked = framework, task, asked
        self.sceptical = task.startswith("DS")
        self.grounded, undecided = framework.graph.grounded()
        self.undecided = framework.graph.mask() if task in GROUNDED_TASKS else undecided
        self.proofs = Proofs(framework.graph.restricted_to(self.undecided), stable=task.endswith("ST"))
        self.estimates: Estimates | None = None
        self.extensions: list[Mask] = []
        self.notes = list(framework.notes)

    def open(self) -> Mask:
        return np.asarray(self.asked & (self._status() == OPEN))

    def acceptance(self, witness: bool) -> Acceptance:
        names, texts, notes = self.framework.names, self.framework.texts, list(self.notes)
        status = self._status()
        probabilities, unanswered = self._probabilities(), self._unanswered(self.asked & (status == NO))
        showable = self.asked & (status == (NO if self.sceptical else YES))
        extensions, shown_by = self._witnesses(showable)

        answers = {}
        for number, known in zip(
            np.flatnonzero(self.asked).tolist(), status[self.asked].tolist(), strict=True
        ):
            name = names[number]
            if known != OPEN:
                reasons = unanswered.get(number, ())
                answers[name] = Answer(
                    known == YES, True, None, reasons, shown_by.get(number), texts.get(name)
                )
            elif probabilities:
                probability = probabilities[number]
                answers[name] = Answer(probability > 0.5, False, probability, text=texts.get(name))
            else:
                answers[name] = Answer(None, False, text=texts.get(name))

        if self.proofs.exists == NO:
            vacuous = "every argument counts as accepted" if self.sceptical else "no argument is accepted"
            notes.append(f"There is no stable extension, so {vacuous}. Preferred semantics tells them apart.")
        if witness and len(shown_by) < showable.sum():
            notes.append("The budget ran out before every witness was found.")
        return Acceptance(self.task, answers, extensions, tuple(notes))

    def _given_an_extension(self, *, sceptical: bool) -> NDArray[np.int8]:
        status = self.grounded.astype(np.int8)
        status[self.undecided] = self.proofs.status(sceptical=sceptical)
        return status

    def _status(self) -> NDArray[np.int8]:
        status = self._given_an_extension(sceptical=self.sceptical)
        # With no extension at all, every argument is in all of them and none is in any.
        vacuous = YES if self.sceptical else NO
        if self.proofs.exists != YES:
            status[status != vacuous] = vacuous if self.proofs.exists == NO else OPEN
        return status

    def _probabilities(self) -> list[float]:
        if not self.estimates:
            return []
        status = self._given_an_extension(sceptical=self.sceptical)
        given = status.astype(float)
        given[self.undecided] = self.estimates.sceptical if self.sceptical else self.estimates.credulous
        given = np.where(status == OPEN, given, status)
        exists = 1 if self.proofs.exists == YES else self.estimates.exists
        probabilities: list[float] = (
            (exists * given + (1 - exists) * self.sceptical).clip(0.001, 0.999).round(3).tolist()
        )
        return probabilities

    def _unanswered(self, rejected: Mask) -> dict[int, tuple[Hashable, ...]]:
        """Attackers that no extension attacks; for a sceptical task, also those that some extension holds."""
        if self.proofs.exists == NO or not rejected.any():
            return {}
        graph, names = self.framework.graph, self.framework.names
        credulous = self._given_an_extension(sceptical=False)
        standing = ~graph.attacked_by(credulous != NO)
        if self.sceptical:
            standing |= credulous == YES
        attackers, targets = graph.tails, graph.heads
        named = rejected[targets] & (standing[attackers] | (attackers == targets))
        unanswered = defaultdict(list)
        for attacker, target in zip(attackers[named].tolist(), targets[named].tolist(), strict=True):
            unanswered[target].append(names[attacker])
        return {number: tuple(reasons) for number, reasons in unanswered.items()}

    def _witnesses(
        self, showable: Mask
    ) -> tuple[tuple[tuple[Hashable, ...], ...], dict[int, frozenset[Hashable]]]:
        extensions, shown_by, unshown = [], {}, showable.copy()
        for part in self.extensions:
            members = self.grounded.copy()
            members[self.undecided] = part
            extensions.append(tuple(self.framework.names[number] for number in np.flatnonzero(members)))
            shown = unshown & (~members if self.sceptical else members)
            shown_by.update(dict.fromkeys(np.flatnonzero(shown).tolist(), frozenset(extensions[-1])))
            unshown &= ~shown
        return tuple(extensions), shown_by
