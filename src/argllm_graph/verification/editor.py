"""Making edits: from a request to the swap of arguments that carries it out.

It happens on a working copy of the tree, where an edit costs only what it touches.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from argllm_graph.errors import InputError
from argllm_graph.verification.arguments import (
    CLAIM,
    Draft,
    Node,
    free_ids,
    without_strength,
)
from argllm_graph.verification.edits import (
    Add,
    Edit,
    Expand,
    Remove,
    Reword,
    SetRelation,
    SetScore,
    StoredEdit,
    Undo,
    Written,
)
from argllm_graph.verification.fields import Actor, new_id, now, validated
from argllm_graph.verification.tree import Tree, find

if TYPE_CHECKING:
    from argllm_graph.verification.record import Verification


_STAMP = ("id", "time", "actor", "author", "group", "dropped", "usage")
_ASKED = ("op", "relation", "text", "score", "undoes")
_NOT_FOR_THE_CLAIM = {"remove": "removed", "reword": "reworded", "set_relation": "given a side"}


class Editor:
    """A working copy of one revision. It is thrown away if an edit fails, so a batch is all or nothing."""

    def __init__(self, v: "Verification", group: str | None = None) -> None:
        self.tree = Tree(v.arguments)
        self.made: list[StoredEdit] = []
        self._id = v.id
        self._group = group or new_id()
        self._in_group = 0
        self._spare_undos = 0
        self._taken = _Labels(self.tree.nodes)
        self._free: dict[tuple[str, str], Iterator[str]] = {}
        self._seen: dict[str, StoredEdit] = {}
        self._standing: dict[str, StoredEdit] = {}
        self._anchor_of: dict[str, str] = {}
        self._label_at: dict[str, str] = {}
        for edit in v.edits:
            self._note(edit)

    def make(self, edit: Edit, actor: Actor, author: str | None, written: Written | None = None) -> None:
        """An edit that would leave its argument as it is, is none."""
        stamp: dict[str, Any] = {"time": now(), "actor": actor, "author": author, "group": self._group}
        if written is not None:
            stamp |= {"dropped": list(written.dropped), "usage": written.usage}
        if isinstance(edit, Undo):
            for undone in self._next_to_undo():
                self._undo(edit, undone, stamp | {"id": self._next_id()})
            return
        label = self._find(_subject(edit), edit)
        if not _is_already_so(edit, self.tree.nodes[label]):
            self._apply(edit, label, _drafts(edit, actor, written), stamp | {"id": self._next_id()})

    def remake(self, stored: StoredEdit) -> None:
        """Make again, on this revision, an edit that was made on an older one."""
        if earlier := self._seen.get(stored.id):
            if any(getattr(earlier, name) != getattr(stored, name) for name in _ASKED):
                raise InputError("An earlier version of this edit was saved already. Look at it first.")
            return
        edit, stamp = stored.request(), {name: getattr(stored, name) for name in _STAMP}
        if isinstance(edit, Undo):
            self._undo(edit, stored.undoes, stamp)
            return
        subject = _subject(edit) if stored.anchor is None else self._label_at.get(stored.anchor)
        if subject is None:
            raise InputError(
                f"This edit is about {_subject(edit)}, which an edit that is missing here added."
            )
        added = stored.after if isinstance(edit, Add | Expand) else []
        stamp["dropped"] = [dropped.model_copy(update={"parent": subject}) for dropped in stored.dropped]
        drafts = [validated(Draft, vars(node), "The edit") for node in added]
        self._apply(edit, self._find(subject, edit), drafts, stamp)

    def _next_id(self) -> str:
        """From the group and the place in it, so that edits sent twice under one group are stored once."""
        return blake2b(f"{self._group}/{self._in_group}".encode(), digest_size=10).hexdigest()

    def _next_to_undo(self) -> list[str]:
        """The latest group that stands, newest first. Within its own group, an undo goes back one edit."""
        if not self._standing:
            # One undo for each edit of a group asks for no more than has been done.
            self._spare_undos -= 1
            if self._spare_undos < 0:
                raise InputError(f"There is no edit left to undo in {self._id[:4]}.")
            return []
        latest = next(reversed(self._standing.values()))
        if latest.group in (None, self._group):
            return [latest.id]
        together = takewhile(lambda edit: edit.group == latest.group, reversed(self._standing.values()))
        ids = [edit.id for edit in together]
        self._spare_undos += len(ids) - 1
        return ids

    def _find(self, subject: str, edit: Edit) -> str:
        label = find(subject, self.tree.nodes, self._id, self._seen.values())
        if label == CLAIM and edit.op in _NOT_FOR_THE_CLAIM:
            raise InputError(
                f"C is the claim, and cannot be {_NOT_FOR_THE_CLAIM[edit.op]}. "
                "Contest its arguments or its score, or verify another claim."
            )
        return label

    def _apply(self, edit: Edit, label: str, drafts: Sequence[Draft], stamp: dict[str, Any]) -> None:
        before: list[Node] = []
        after: list[Node] = []
        if isinstance(edit, Add | Expand):
            after = [self._place(draft, label) for draft in drafts]
        elif isinstance(edit, Remove):
            before = [without_strength(node) for node in self.tree.subtree(label)]
        else:
            before = [without_strength(self.tree.nodes[label])]
            after = [before[0].model_copy(update=_changes(edit) | {"edited_by": stamp["actor"]})]
        place = {"parent" if isinstance(edit, Add) else "target": label, "anchor": self._anchor_of.get(label)}
        self._store(vars(edit) | stamp | place | {"before": before, "after": after})

    def _place(self, draft: Draft, parent: str) -> Node:
        # No label is ever freed, so each search goes on from where the last one ended.
        free = self._free.setdefault((parent, draft.relation), free_ids(parent, draft.relation, self._taken))
        label = next(free)
        self._taken.add(label)
        return validated(Node, vars(draft) | {"id": label, "parent": parent}, "The new argument")

    def _undo(self, edit: Undo, edit_id: str | None, stamp: dict[str, Any]) -> None:
        undone = self._standing.get(edit_id or "")
        if undone is None:
            raise InputError("That edit has been undone already. Undo again to go further back.")
        for later in reversed(self._standing.values()):
            if later is undone:
                break
            if _touched(later) & _relied_on(undone) or _touched(undone) & _relied_on(later):
                raise InputError("A newer edit changed the same argument. Look at it, then undo again.")
        self._store(
            vars(edit) | stamp | {"undoes": undone.id, "before": undone.after, "after": undone.before}
        )

    def _store(self, fields: dict[str, Any]) -> None:
        stored = validated(StoredEdit, fields, "The edit")
        self.tree.swap(stored.before, stored.after)
        self.made.append(stored)
        self._note(stored)

    def _note(self, edit: StoredEdit) -> None:
        self._seen[edit.id] = edit
        self._in_group += edit.group == self._group
        if edit.op == "undo":
            self._standing.pop(edit.undoes or "", None)
        else:
            self._standing[edit.id] = edit
        if edit.op == "remove":
            for node in edit.before:
                self._taken.add(node.id)
        elif edit.op in ("add", "expand"):
            for position, node in enumerate(edit.after):
                self._taken.add(node.id)
                self._anchor_of[node.id] = anchor = f"{edit.id}/{position}"
                self._label_at[anchor] = node.id


class _Labels:
    """Every label ever used. Letter case does not tell two apart."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._upper = {label.upper() for label in labels}

    def add(self, label: str) -> None:
        self._upper.add(label.upper())

    def __contains__(self, label: object) -> bool:
        return str(label).upper() in self._upper


def _subject(edit: SetScore | Add | Remove | Reword | SetRelation | Expand) -> str:
    return edit.parent if isinstance(edit, Add) else edit.target


def _is_already_so(edit: Edit, node: Node) -> bool:
    match edit:
        case SetScore():
            return edit.score == node.base_score
        case Reword():
            return edit.text.split() == node.text.split()
        case SetRelation():
            return edit.relation == node.relation
    return False


def _changes(edit: Edit) -> dict[str, Any]:
    if isinstance(edit, SetScore):
        return {"base_score": edit.score, "raw_score": None}
    if isinstance(edit, Reword):
        return {"text": edit.text, "truncated": False}
    assert isinstance(edit, SetRelation)
    return {"relation": edit.relation}


def _drafts(edit: Edit, actor: Actor, written: Written | None) -> Sequence[Draft]:
    way_out = "call argllm_graph.contest(verification, edits, model=...)"
    if isinstance(edit, Expand):
        if written is None:
            raise InputError(f"Expanding {edit.target} needs a model: {way_out}.")
        return written.drafts
    if not isinstance(edit, Add):
        return []
    if written is not None and written.drafts:
        return written.drafts
    fields: dict[str, Any] = {"relation": edit.relation, "text": edit.text, "origin": actor}
    if edit.score is not None:
        fields["base_score"] = edit.score
    elif written is not None and written.score is not None:
        fields |= {"base_score": written.score, "raw_score": written.raw_score}
    else:
        raise InputError(f"A new argument without a score needs a model: give it a score, or {way_out}.")
    return [validated(Draft, fields, "The new argument")]


def _touched(edit: StoredEdit) -> set[str]:
    return {node.id for node in (*edit.before, *edit.after)}


def _relied_on(edit: StoredEdit) -> set[str]:
    """The arguments that must be as the edit left them for it to be undone."""
    parents = {node.parent or CLAIM for node in (*edit.before, *edit.after)}
    return _touched(edit) | (parents - {CLAIM})


def rehearse(v: "Verification", edits: Iterable[Edit]) -> None:
    """Raise what the edits would raise, before any time is spent on a model."""
    editor = Editor(v)
    for edit in edits:
        editor.make(edit, "person", None, Written(score=0.5))
        if isinstance(edit, Expand):
            return  # Later edits may name arguments that the model has yet to write.
