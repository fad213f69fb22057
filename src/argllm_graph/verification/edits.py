"""The edits that can be asked for, and the form in which one is stored once made."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, get_args

from pydantic import ConfigDict, Field, NonNegativeInt

from argllm_graph.errors import InputError
from argllm_graph.verification.arguments import CLAIM, Draft, Dropped, Label, Node, Reference
from argllm_graph.verification.fields import (
    Actor,
    Decision,
    Frozen,
    Note,
    RecordId,
    Relation,
    Score,
    Side,
    Text,
    Time,
    Usage,
    parse_json,
    validated,
)


class _Request(Frozen):
    # No request has an actor: the interface sets it, so an agent cannot sign as a person.
    model_config = ConfigDict(extra="forbid")

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class SetScore(_Request):
    """Give an argument, or the claim C, another base score."""

    op: Literal["set_score"] = "set_score"
    target: Reference
    score: Score
    reason: Note | None = None


class Add(_Request):
    """Add an argument for or against `parent`. Without a score, the model scores it."""

    op: Literal["add"] = "add"
    parent: Reference = CLAIM
    relation: Side
    text: Text
    score: Score | None = None
    reason: Note | None = None


class Remove(_Request):
    """Remove an argument and everything under it."""

    op: Literal["remove"] = "remove"
    target: Reference
    reason: Note | None = None


class Reword(_Request):
    """Change an argument's text. It keeps its score."""

    op: Literal["reword"] = "reword"
    target: Reference
    text: Text
    reason: Note | None = None


class SetRelation(_Request):
    """Say whether an argument supports or attacks its parent. It keeps its id and its score."""

    op: Literal["set_relation"] = "set_relation"
    target: Reference
    relation: Side
    reason: Note | None = None


class Expand(_Request):
    """Have the model argue for and against an argument."""

    op: Literal["expand"] = "expand"
    target: Reference
    reason: Note | None = None


class Undo(_Request):
    """Take back the latest edit that still stands, with those that were made together with it."""

    op: Literal["undo"] = "undo"
    reason: Note | None = None


Edit: TypeAlias = SetScore | Add | Remove | Reword | SetRelation | Expand | Undo
Edits: TypeAlias = Edit | Mapping[str, Any] | Sequence[Edit | Mapping[str, Any]]
Op = Literal["set_score", "add", "remove", "reword", "set_relation", "expand", "undo"]
OPS: dict[str, type[Edit]] = {kind.model_fields["op"].default: kind for kind in get_args(Edit)}


class Written(Frozen):
    """What the model supplied: the score of an `add` that had none, or whole arguments."""

    score: Score | None = None
    raw_score: Score | None = None
    drafts: Sequence[Draft] = ()
    dropped: Sequence[Dropped] = ()
    usage: Usage = Field(default_factory=Usage)


class StoredEdit(Frozen):
    """An edit as it was asked for, who made it, and the arguments it took out and put in."""

    id: RecordId
    op: Op
    target: Label | None = None
    parent: Label | None = None
    relation: Relation | None = None
    text: Text | None = None
    score: Score | None = None
    reason: Note | None = None
    actor: Actor
    author: Note | None = None
    time: Time
    before: list[Node] = Field(default_factory=list)
    after: list[Node] = Field(default_factory=list)
    dropped: list[Dropped] = Field(default_factory=list)
    usage: Usage | None = None
    undoes: RecordId | None = None
    """For an undo, the id of the edit that it takes back."""
    anchor: Note | None = None
    """If an earlier edit added the target or parent: `EDIT_ID/POSITION`, which outlasts a change of label."""
    group: RecordId | None = None
    """Shared by edits that were made together, and are undone together."""

    def request(self) -> Edit:
        """The edit as it was asked for."""
        return _parse_edit({name: getattr(self, name) for name in OPS[self.op].model_fields})


class SignOff(Frozen):
    """A person's approval or rejection of one revision. It is no edit: the revision stays as it is."""

    id: RecordId
    decision: Decision
    author: Note | None = None
    reason: Note | None = None
    time: Time
    revision: NonNegativeInt
    missed: NonNegativeInt = 0
    """Edits of that revision which others stored meanwhile, so that the signer never saw them."""

    def covers(self, revision: int) -> bool:
        return self.revision == revision and not self.missed


def standing(edits: Iterable[StoredEdit]) -> list[StoredEdit]:
    """The edits that have not been undone, without the undos."""
    edits = list(edits)
    undone = {edit.undoes for edit in edits}
    return [edit for edit in edits if edit.op != "undo" and edit.id not in undone]


def needs_model(edit: Edit) -> bool:
    return isinstance(edit, Expand) or (isinstance(edit, Add) and edit.score is None)


def parse_edits(edits: object) -> list[Edit]:
    """Typed edits from one or many edits or dicts, from `{"edits": [...]}`, or from the JSON text of those.

    >>> parse_edits({"op": "set_score", "target": "a1", "score": "30%"})
    [SetScore(op='set_score', target='A1', score=0.3, reason=None)]
    """
    if isinstance(edits, str | bytes):
        edits = parse_json(edits, "The edit")
    if isinstance(edits, Mapping) and "op" not in edits and "edits" in edits:
        edits = edits["edits"]
    return [_parse_edit(edit) for edit in (edits if isinstance(edits, list | tuple) else [edits])]


def _parse_edit(edit: object) -> Edit:
    if isinstance(edit, Edit):
        return edit
    if not isinstance(edit, Mapping):
        example = '{"op": "set_score", "target": "A1", "score": 0.3}'
        raise InputError(f"An edit looks like {example}, not {edit!r:.60}.")
    op = str(edit.get("op")).strip().lower()
    if op not in OPS:
        raise InputError(f'An edit\'s "op" is one of {", ".join(OPS)}, not {edit.get("op")!r:.40}.')
    # Forms and tool calls send every field of every edit, with null for those that do not apply.
    given = {name: value for name, value in edit.items() if value is not None}
    return validated(OPS[op], given | {"op": op}, f"The {op} edit", name_field=False)
