"""Put the grounded labelling, the proofs and the estimates together as one answer for each argument."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from argllm_graph.acceptability.acceptance import Acceptance, Answer
from argllm_graph.acceptability.framework import Framework
from argllm_graph.acceptability.graph import Mask
from argllm_graph.acceptability.proofs import NO, OPEN, YES, Proofs
from argllm_graph.acceptability.tasks import GROUNDED_TASKS, Task


@dataclass(frozen=True)
class Estimates:
    """Probabilities for the undecided arguments, given that an extension exists, and that one does."""

    credulous: NDArray[np.float32]
    sceptical: NDArray[np.float32]
    exists: float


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
        self.notes: list[str] = []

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
        attackers, targets = graph.matrix.nonzero()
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
