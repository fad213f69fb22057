"""Statements and their conflicts, and what follows from them in Dung's semantics. No model is asked here."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import BeforeValidator, ConfigDict, StrictInt, ValidationError, model_validator

from argllm_graph.acceptability import Framework, accept
from argllm_graph.acceptability.exact import stable_extensions
from argllm_graph.errors import InputError, first_problem
from argllm_graph.verification import Usage, Verification, words
from argllm_graph.verification.fields import Frozen, Verdict, clean_claim, clean_note, now

CLEARLY_STRONGER = 0.2
MOST_POSITIONS = 20
EVIDENCE = "evidence"

Pair: TypeAlias = tuple[StrictInt, StrictInt]
Label: TypeAlias = Annotated[
    str | None, BeforeValidator(lambda value: None if value is None else clean_note(str(value)) or None)
]


class Statement(Frozen):
    """The source and the date are shown, and decide nothing."""

    model_config = ConfigDict(extra="forbid")

    text: Annotated[str, BeforeValidator(clean_claim)]
    source: Label = None
    date: Label = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_text(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value


class Checked(Frozen):
    """What the evidence says of a statement."""

    id: str
    """Of its verification."""
    verdict: Verdict
    strength: float
    quote: str | None = None
    """The passage that weighs most on the side of the verdict, with its place."""

    @classmethod
    def of(cls, v: Verification) -> Self:
        side = {"true": "support", "false": "attack"}.get(v.verdict)
        reasons = [a for a in v.arguments if a.parent == v.arguments[0].id and a.relation == side]
        best = max(reasons, key=lambda argument: argument.strength, default=None)
        quote = best and " ".join(filter(None, [f'"{best.text}"', words.citation(best)]))
        return cls(id=v.id, verdict=v.verdict, strength=v.strength, quote=quote or None)

    def beats(self, other: "Checked") -> bool:
        return self.verdict != other.verdict and self.strength - other.strength >= CLEARLY_STRONGER


class ConflictEdit(Frozen):
    op: Literal["add", "strike"]
    pair: Pair
    author: Label = None
    time: str


@dataclass(frozen=True)
class Dispute:
    statements: list[int]
    positions: list[list[int]]
    """Each is a way to settle it: statements that can be held together, and that rule out the others."""
    more_positions: bool


class Reconciliation(Frozen):
    """Every statement is `undisputed`, `defeated`, or in one of the `disputes`. All go by index.

    >>> r = Reconciliation(statements=["It began in the bay.", "It began upstairs.", "Nobody was hurt."])
    >>> r.add(0, 1).undisputed, r.add(0, 1).disputes[0].positions
    ([2], [[0], [1]])
    """

    statements: tuple[Statement, ...]
    found: tuple[Pair, ...] = ()
    """The conflicts before any edit."""
    edits: tuple[ConflictEdit, ...] = ()
    checked: tuple[Checked, ...] = ()
    """One for each statement, if there was evidence."""
    notes: tuple[str, ...] = ()
    """What was not compared or not read."""
    usage: Usage = Usage()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for pair in [*self.found, *(edit.pair for edit in self.edits)]:
            self._pair(*pair)
        if len(self.checked) not in (0, len(self.statements)):
            raise InputError('"checked" needs one entry for each statement.')
        return self

    @classmethod
    def load(cls, fields: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`. All that follows from the conflicts is computed again."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(": ".join(filter(None, first_problem(error))) + ".") from None

    def add(self, first: int, second: int, *, author: str | None = None) -> Self:
        """With a conflict that was missed."""
        pair = self._pair(first, second)
        return self if pair in self.conflicts else self._edited("add", pair, author)

    def strike(self, first: int, second: int, *, author: str | None = None) -> Self:
        """Without a conflict, since both statements can be true after all."""
        if (pair := self._pair(first, second)) not in self.conflicts:
            listed = words.listed([f"{a},{b}" for a, b in self.conflicts]) or "none"
            raise InputError(f"Statements {first} and {second} are not in conflict. The conflicts: {listed}.")
        return self._edited("strike", pair, author)

    def with_verifications(self, verifications: Iterable[Verification]) -> Self:
        """After some of its verifications were contested."""
        latest = {v.id: Checked.of(v) for v in verifications}
        return self.load(dict(self._fields(), checked=[latest.get(old.id, old) for old in self.checked]))

    @cached_property
    def conflicts(self) -> list[Pair]:
        standing = {self._pair(*pair): True for pair in self.found}
        standing |= {self._pair(*edit.pair): edit.op == "add" for edit in self.edits}
        return sorted(pair for pair in standing if standing[pair])

    @cached_property
    def framework(self) -> Framework:
        """A conflict is a mutual attack, less the attack on a clearly stronger statement.

        One more argument, which nothing attacks, stands for the evidence and attacks what that shows false.
        """
        checked = self.checked
        mutual = [attack for a, b in self.conflicts for attack in ((a, b), (b, a))]
        attacks = [(a, b) for a, b in mutual if not (checked and checked[b].beats(checked[a]))]
        refuted = [(EVIDENCE, index) for index, one in enumerate(checked) if one.verdict == "false"]
        return Framework.of([*range(len(self.statements)), EVIDENCE], [*attacks, *refuted])

    @cached_property
    def undisputed(self) -> list[int]:
        """Held in every position: in conflict with nothing, or only with what is defeated."""
        return self._accepted("DS-PR")

    @cached_property
    def defeated(self) -> dict[int, list[int]]:
        """Held in no position, each with the statements that defeat it. None: the evidence alone does."""
        tenable, attackers = set(self._accepted("DC-PR")), self.framework.graph.attackers
        lost = (index for index in range(len(self.statements)) if index not in tenable)
        return {index: [attacker for attacker in attackers[index] if attacker in tenable] for index in lost}

    @cached_property
    def disputes(self) -> list[Dispute]:
        """A position in one has no bearing on another."""
        graph, disputes = self.framework.graph, []
        _, undecided = graph.grounded()
        core, indexes = graph.restricted_to(undecided), np.flatnonzero(undecided)
        in_dispute, component = ~np.isin(indexes, [*self.undisputed, *self.defeated]), core.components()
        for root in np.unique(component[in_dispute]):
            members = np.flatnonzero(component == root)
            names, shown = indexes[members], in_dispute[members]
            # One-way attacks follow strength and form no cycle, so every preferred extension is stable.
            extensions = stable_extensions(core.among(members), MOST_POSITIONS + 1)
            positions = sorted(names[held & shown].tolist() for held in extensions[:MOST_POSITIONS])
            disputes.append(Dispute(names[shown].tolist(), positions, len(extensions) > MOST_POSITIONS))
        return disputes

    def to_dict(self) -> dict[str, Any]:
        return {
            "conflicts": [list(pair) for pair in self.conflicts],
            "undisputed": [*self.undisputed],
            "defeated": [{"statement": index, "by": [*by]} for index, by in self.defeated.items()],
            "disputes": [asdict(dispute) for dispute in self.disputes],
            **super().to_dict(),
        }

    def to_svg(self) -> str:
        from argllm_graph.conflicts.views import to_svg

        return to_svg(self)

    _repr_svg_ = to_svg

    def __str__(self) -> str:
        from argllm_graph.conflicts.views import to_text

        return to_text(self)

    def _accepted(self, task: str) -> list[int]:
        answers = accept(self.framework, task, method="exact")
        return [index for index in range(len(self.statements)) if answers[index].accepted]

    def _pair(self, first: object, second: object) -> Pair:
        indexes = range(len(self.statements))
        if type(first) is type(second) is int and first != second and first in indexes and second in indexes:
            return min(first, second), max(first, second)
        raise InputError(
            f"A conflict is between two statements numbered from 0 to {len(indexes) - 1}, "
            f"not {first!r:.20} and {second!r:.20}."
        )

    def _edited(self, op: str, pair: Pair, author: str | None) -> Self:
        """A statement that was given twice has the same conflicts in both places."""
        texts = [statement.text.split() for statement in self.statements]
        twins = ([n for n, text in enumerate(texts) if text == texts[index]] for index in pair)
        pairs = sorted({self._pair(a, b) for a, b in product(*twins) if a != b})
        stamp = {"op": op, "author": author, "time": now()}
        edits = [stamp | {"pair": each} for each in pairs if (each in self.conflicts) == (op == "strike")]
        return self.load(dict(self._fields(), edits=[*self.edits, *edits]))

    def _fields(self) -> dict[str, Any]:
        """For a copy that computes afresh: pydantic's own would keep what is cached."""
        return {name: getattr(self, name) for name in type(self).model_fields}
