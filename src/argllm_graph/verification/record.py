"""The record of one verification."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from argllm_graph.errors import InputError
from argllm_graph.qbaf import QBAF
from argllm_graph.verification import words
from argllm_graph.verification.arguments import CLAIM, Argument, Dropped, Precedent
from argllm_graph.verification.editor import Editor
from argllm_graph.verification.edits import Edit, Edits, SignOff, StoredEdit, Written, parse_edits
from argllm_graph.verification.explanation import Explanation, explain
from argllm_graph.verification.fields import (
    ROUNDING,
    Actor,
    Decision,
    Frozen,
    Reason,
    RecordId,
    Settings,
    Time,
    Usage,
    Verdict,
    clean_claim,
    clean_context,
    new_id,
    now,
    parse_json,
    validated,
    verdict_of,
)
from argllm_graph.verification.tree import Tree, check_size, find, plant, to_qbaf

_COMPUTED = ("revision", "verdict", "reason", "strength")


class Verification(Frozen):
    """A claim, the arguments about it, the verdict that follows from them, and every edit made since.

    >>> attack = {"id": "A1", "parent": "C", "relation": "attack", "text": "Bats see.", "base_score": 0.9}
    >>> v = Verification.load({"claim": "Bats are blind.", "arguments": [attack]})
    >>> v.verdict, round(v.strength, 2)
    ('false', 0.05)
    >>> v.contest({"op": "set_score", "target": "A1", "score": 0.1}).verdict
    'undecided'
    """

    schema_version: Literal[1] = 1
    id: RecordId = Field(default_factory=new_id)
    revision: int = 0
    created_at: Time = Field(default_factory=now)
    claim: Annotated[str, BeforeValidator(clean_claim)]
    context: Annotated[str | None, BeforeValidator(clean_context)] = None
    verdict: Verdict = "undecided"
    reason: Reason | None = None
    strength: float = 0.5
    arguments: list[Argument]
    """The claim C, then the arguments in reading order: each is followed by those about it."""
    dropped: list[Dropped] = Field(default_factory=list)
    precedents: list[RecordId] = Field(default_factory=list)
    """The corrected verifications that it drew on."""
    related: list[Precedent] = Field(default_factory=list)
    """Corrected verifications that may be of the same claim. They are mentioned, and have no effect."""
    edits: list[StoredEdit] = Field(default_factory=list)
    sign_offs: list[SignOff] = Field(default_factory=list)
    settings: Settings = Field(default_factory=Settings)
    usage: Usage = Field(default_factory=Usage)

    @model_validator(mode="before")
    @classmethod
    def _ignore_computed_fields(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        if data.get("schema_version", 1) != 1:
            raise InputError("This release reads records of schema_version 1 only. Upgrade argllm-graph.")
        if data.get("base_score") is not None:
            raise InputError(
                'The claim\'s score goes among the "arguments", as {"id": "C", "base_score": ...}.'
            )
        given = {name: value for name, value in data.items() if name not in _COMPUTED and value is not None}
        if isinstance(arguments := given.get("arguments"), list | tuple):
            check_size(len(arguments))
            given["arguments"] = [_as_given(argument, given.get("claim")) for argument in arguments]
        return given

    @model_validator(mode="after")
    def _recompute(self) -> Self:
        tree = plant(self.claim, self.arguments)
        vars(self).update(self._outcome(tree), revision=len(self.edits))
        if len({edit.id for edit in self.edits}) < len(self.edits):
            raise InputError("Two of the record's edits have the same id. Each edit is listed once.")
        if any(sign_off.revision > self.revision for sign_off in self.sign_offs):
            raise InputError('A sign-off is for a revision that the record lacks. Leave out "sign_offs".')
        vars(self).update(sign_offs=self.with_sign_offs([]).sign_offs)
        for edit in reversed(self.edits):
            edit.request()
            tree.swap(edit.after, edit.before)
        if self.edits:
            # A total that is left out is at least what the edits spent, as when the ledger replays them.
            spent = _usage_of(self.edits)
            vars(self).update(usage=self.usage - spent + spent)
        return self

    @classmethod
    def load(cls, record: "Mapping[str, Any] | str | bytes | Verification") -> Self:
        """Read a record or a hand-written tree, given as data or as JSON text (never as a file name)."""
        data = parse_json(record, "The record") if isinstance(record, str | bytes) else record
        if not isinstance(data, Mapping | cls):
            raise InputError('A record is one JSON object, with a "claim" and its "arguments".')
        return validated(cls, data, "The record")

    def argument(self, id: str) -> Argument:
        by_id = {argument.id: argument for argument in self.arguments}
        return by_id[find(id, by_id, self.id, self.edits)]

    def __getitem__(self, id: str) -> Argument:
        return self.argument(id)

    def __contains__(self, id: object) -> bool:
        return any(argument.id.upper() == str(id).upper() for argument in self.arguments)

    def qbaf(self) -> QBAF:
        return to_qbaf(self.arguments)

    def explain(self) -> Explanation:
        """The arguments that mattered most, and the smallest change that would flip the verdict."""
        return explain(self)

    def contest(
        self, edits: Edits, *, actor: Actor = "person", author: str | None = None, group: str | None = None
    ) -> Self:
        """The revision that follows from one or many edits, all or none of them. No model is called.

        They are undone together, with any made just before under the same `group`. A ledger stores the
        edits of a group once, however often they are made on the same revision.
        """
        editor = Editor(self, group)
        for edit in parse_edits(edits):
            editor.make(edit, actor, author)
        return self._followed_by(editor.made, editor.tree)

    def with_edit(
        self,
        edit: Edit,
        *,
        actor: Actor,
        author: str | None = None,
        written: Written | None = None,
        group: str | None = None,
    ) -> Self:
        """Like `contest`, for one edit whose score or new arguments a model has `written`."""
        editor = Editor(self, group)
        editor.make(edit, actor, author, written)
        return self._followed_by(editor.made, editor.tree)

    def has_group(self, group: str | None) -> bool:
        """Whether edits were made under this group, so that a repeated request has nothing left to do."""
        return group is not None and any(edit.group == group for edit in self.edits)

    def sign(
        self,
        decision: Decision,
        *,
        author: str | None = None,
        reason: str | None = None,
        actor: Actor = "person",
    ) -> Self:
        """This revision, with a person's approval or rejection of it."""
        if actor != "person":
            raise InputError("Only a person can approve or reject a verification.")
        if decision not in get_args(Decision):
            raise InputError(f'A sign-off is "approved" or "rejected", not {decision!r:.40}.')
        fields = {"decision": decision, "author": author or None, "reason": reason or None}
        stamp = {"id": new_id(), "time": now(), "revision": self.revision}
        return self.with_sign_offs([validated(SignOff, fields | stamp, "The sign-off", name_field=False)])

    def with_sign_offs(self, sign_offs: Iterable[SignOff]) -> Self:
        """With those of `sign_offs` that it lacks, each in its place in the history."""
        every = {sign_off.id: sign_off for sign_off in (*sign_offs, *self.sign_offs)}
        ordered = sorted(every.values(), key=lambda s: (s.revision, not s.missed, s.time, s.id))
        return self.model_copy(update={"sign_offs": ordered})

    @property
    def decision(self) -> Decision | None:
        """The latest sign-off's, unless an edit has put that out of date."""
        latest = self.sign_offs[-1] if self.sign_offs else None
        return latest.decision if latest and latest.covers(self.revision) else None

    def merge(self, other: "Verification") -> Self:
        """Gain the edits and sign-offs of another copy of this verification. See `rebase`."""
        shared = min(self.revision, other.revision)
        if self.edits[:shared] == other.edits[:shared]:
            return self.replay(other.edits[shared:]).with_sign_offs(other.sign_offs)
        merged = self.rebase(other.edits)
        position = {edit.id: number for number, edit in enumerate(merged.edits, start=1)}

        def moved(sign_off: SignOff) -> SignOff:
            revision = max((position[edit.id] for edit in other.edits[: sign_off.revision]), default=0)
            missed = sign_off.missed + revision - sign_off.revision
            return sign_off.model_copy(update={"revision": revision, "missed": missed})

        return merged.with_sign_offs(map(moved, other.sign_offs))

    def rebase(self, edits: Iterable[StoredEdit | Mapping[str, Any]]) -> Self:
        """Append edits that were made on an older revision, skipping those that are here already.

        A new argument whose label is taken gets the next free one, and later edits follow it there.
        An edit that no longer applies, such as one to a removed argument, raises `InputError`.
        """
        editor = Editor(self)
        for edit in edits:
            editor.remake(validated(StoredEdit, edit, "The stored edit"))
        return self._followed_by(editor.made, editor.tree)

    def replay(self, edits: Sequence[StoredEdit]) -> Self:
        """Append, exactly as stored, the edits that came next after this revision."""
        tree = Tree(self.arguments)
        for edit in edits:
            tree.swap(edit.before, edit.after)
        return self._followed_by(edits, tree)

    def at(self, revision: int) -> Self:
        """This verification as it was after its first `revision` edits."""
        if not 0 <= revision <= self.revision:
            raise InputError(f"No revision {revision} in {self.id[:4]}. It has 0 to {self.revision}.")
        if revision == self.revision:
            return self
        tree, later = Tree(self.arguments), self.edits[revision:]
        for edit in reversed(later):
            tree.swap(edit.after, edit.before)
        dropped = self.dropped[: max(0, len(self.dropped) - sum(len(edit.dropped) for edit in later))]
        earlier = self._revised(tree, self.edits[:revision], dropped, self.usage - _usage_of(later))
        return earlier.model_copy(update={"sign_offs": [s for s in self.sign_offs if s.revision <= revision]})

    def _followed_by(self, edits: Sequence[StoredEdit], tree: Tree) -> Self:
        if not edits:
            return self
        dropped = self.dropped + [dropped for edit in edits for dropped in edit.dropped]
        return self._revised(tree, [*self.edits, *edits], dropped, self.usage + _usage_of(edits))

    def _revised(self, tree: Tree, edits: list[StoredEdit], dropped: list[Dropped], usage: Usage) -> Self:
        history = {"revision": len(edits), "edits": edits, "dropped": dropped, "usage": usage}
        return self.model_copy(update=self._outcome(tree) | history)

    def _outcome(self, tree: Tree) -> dict[str, Any]:
        arguments = tree.evaluated(self.settings.semantics)
        strength = arguments[0].strength
        verdict = verdict_of(strength, self.settings)
        reason = _undecided_reason(arguments) if verdict == "undecided" else None
        return {"arguments": arguments, "strength": strength, "verdict": verdict, "reason": reason}

    def __str__(self) -> str:
        return "\n".join(
            [words.headline(self), *words.outline(self), *words.planted(self), *words.sign_offs(self)[-1:]]
        )

    def _repr_svg_(self) -> str:
        """How a notebook draws it."""
        from argllm_graph.render import to_svg  # The one import that points upward.

        return to_svg(self)

    def __repr__(self) -> str:
        shown = ", ".join(
            f"{name}={getattr(self, name)!r}" for name in ("id", "revision", "claim", "verdict")
        )
        return f"Verification({shown}, strength={self.strength:.3f}, {len(self.arguments)} arguments)"


def _undecided_reason(arguments: Iterable[Argument]) -> Reason:
    strong_sides = {a.relation for a in arguments if a.parent == CLAIM and a.strength >= 0.5 - ROUNDING}
    return "conflict" if len(strong_sides) == 2 else "weak"


def _as_given(argument: object, claim: object) -> object:
    if not isinstance(argument, Mapping):
        return argument
    given = {name: value for name, value in argument.items() if name != "strength" and value is not None}
    for name in given.keys() - Argument.model_fields.keys():
        inside = given[name] if isinstance(given[name], list) else [given[name]]
        if any(isinstance(item, Mapping) and "base_score" in item for item in inside):
            raise InputError(
                f"Argument {given.get('id')!s:.40} holds others in {name!r:.40}. "
                'List them all side by side in "arguments", each with its "parent".'
            )
    if given.get("id") == CLAIM:
        given.setdefault("text", claim)
    return given


def _usage_of(edits: Iterable[StoredEdit]) -> Usage:
    return sum((edit.usage for edit in edits if edit.usage is not None), Usage())
