"""What people's edits to one verification amount to."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress

from pydantic import Field

from argllm_graph.errors import InputError
from argllm_graph.qbaf import SEMANTICS
from argllm_graph.sentences import wording
from argllm_graph.verification import (
    CLAIM,
    Node,
    Precedent,
    Relation,
    Source,
    StoredEdit,
    Verdict,
    Verification,
    standing,
    words,
)
from argllm_graph.verification.editor import Editor
from argllm_graph.verification.fields import Frozen

WEIGHT = 0.9
"""A correction's base score: that of a clear passage, so that one new passage against it is a conflict."""
STRONG = 0.5

SIDES: dict[Verdict, Relation] = {"true": "support", "false": "attack"}
_OTHER: dict[Relation, Relation] = {"support": "attack", "attack": "support"}


class Correction(Frozen):
    """What one person's standing edits made of an earlier verification."""

    precedent: Precedent
    context: str | None
    grounds: str
    """What they wrote and did."""
    pushed: Relation
    """The way that they moved the earlier claim."""
    withdrawn: bool
    """They only took out what had been carried over. That counts for nothing, unless others stand by it."""
    builds_on: list[str]
    seen: list[Source]
    """The passages of that verification, which are therefore no new evidence."""
    opposed: list[Source]
    """Those of them that spoke against the person."""
    relied_on: list[Source]
    weight: float = WEIGHT
    """If it fell short, the net force of the arguments that they added."""
    struck: list[tuple[str, str]] = Field(default_factory=list)
    """The id and time of each correction whose carried argument they removed, or weakened by half."""

    def denied(self) -> "Correction":
        """As it bears on the denial of its claim."""
        return self.model_copy(update={"precedent": self.precedent.model_copy(update={"denied": True})})

    def knew(self, new: Source) -> bool:
        """A reworded claim may draw fewer sentences from a passage, or more.

        More count as known only if it opposed them already: else the added words may be what turned it.
        A passage that is dated anew says it afresh.
        """
        now = f" {wording(new.quote)} "
        return any(old.date == new.date and now in f" {wording(old.quote)} " for old in self.seen) or any(
            (old.name, old.date) == (new.name, new.date) and f" {wording(old.quote)} " in now
            for old in self.opposed
        )

    @property
    def side(self) -> Relation | None:
        """The side that it takes on the new claim, unless it left the earlier one undecided."""
        return self.leaning if self.precedent.verdict in SIDES else None

    @property
    def leaning(self) -> Relation:
        return _OTHER[self.pushed] if self.precedent.denied else self.pushed


def sources_of(arguments: Iterable[Node]) -> list[Source]:
    return [source for a in arguments if a.source for source in (a.source, *a.source.also)]


def personal_edits(v: Verification) -> list[StoredEdit]:
    """The standing edits that are a person's own judgement: what `expand` adds is the model's."""
    return [edit for edit in standing(v.edits) if edit.actor == "person" and edit.op != "expand"]


def corrections_in(v: Verification) -> list[Correction]:
    """One for each person who edited it since any rejection, unless their edits come to nothing."""
    rejected = v.sign_offs[-1].revision if v.sign_offs and v.sign_offs[-1].decision == "rejected" else 0
    live = {edit.id for edit in v.edits[rejected:]}
    by_person = defaultdict(list)
    for edit in personal_edits(v):
        if edit.id in live:
            by_person[person_key(edit.author)].append(edit)
    found = (_correction(v, edits) for edits in by_person.values() if {e.op for e in edits} != {"reword"})
    return [correction for correction in found if correction.weight or correction.struck]


def person_key(author: str | None) -> str | None:
    return author and words.one_line(author).casefold()


def _correction(v: Verification, edits: Sequence[StoredEdit]) -> Correction:
    """Compare the tree as one person left it with what it would have been without them.

    They settled the claim if the verdict differs, or if they added a strong argument for it.
    """
    last = next(edit for edit in reversed(edits) if edit.op != "reword")
    left = v.at([edit.id for edit in v.edits].index(last.id) + 1)
    without = _without(left, {edit.id for edit in edits})
    direct = {a.id: a for a in left.arguments if a.parent == CLAIM}
    present = {a.id for a in left.arguments}
    added = {node.id for edit in edits if edit.op == "add" for node in edit.after}
    force = _force(left, added)
    settled = left.verdict != without.verdict or (
        abs(force) >= STRONG and SIDES.get(left.verdict) == _way(force)
    )
    if settled:
        pushed, weight = SIDES.get(left.verdict) or _way(left.strength - without.strength), WEIGHT
        told = [edit for edit in edits if edit.op != "add" or edit.after[0].id in present]
    else:
        added -= {node.id for e in personal_edits(v) if e.op == "remove" or e.score == 0 for node in e.before}
        pushed, weight = _way(remaining := _force(left, added)), abs(remaining)
        told = [edit for edit in edits if edit.op in ("add", "reword") and edit.after[0].id in added]
    author = words.one_line(last.author or "", 200) or None
    return Correction(
        precedent=Precedent(
            id=v.id,
            claim=v.claim,
            verdict=left.verdict,
            author=author,
            time=last.time,
            fell_short=not settled,
        ),
        context=v.context,
        grounds=" ".join(dict.fromkeys(sentence for edit in told for sentence in _grounds(edit))),
        pushed=pushed,
        withdrawn=bool(v.precedents)
        and left.verdict == "undecided"
        and not any(a.strength for a in direct.values()),
        builds_on=v.precedents,
        seen=sources_of([*without.arguments, *v.arguments]) + [d.source for d in v.dropped if d.source],
        opposed=sources_of(a for a in without.arguments if a.parent == CLAIM and a.relation != pushed),
        relied_on=sources_of(a for a in direct.values() if a.relation == pushed and a.strength),
        weight=weight,
        struck=[*_struck(without, left, author)],
    )


def _without(v: Verification, ids: Container[str]) -> Verification:
    start = v.at(0)
    editor = Editor(start)
    for edit in standing(v.edits):
        if edit.id not in ids:
            with suppress(InputError):  # It is about an argument that one of those edits added.
                editor.remake(edit)
    return start.replay(editor.made)


def _struck(without: Verification, left: Verification, author: str | None) -> Iterator[tuple[str, str]]:
    """Anyone may strike an argument that fell short. One that settled the claim is its author's to strike."""
    now = {(a.id, a.relation): a.strength for a in left.arguments}
    for a in without.arguments:
        is_gone = a.origin == "precedent" and now.get((a.id, a.relation), 0) < a.strength / 2
        if is_gone and (p := a.precedent) and (p.fell_short or person_key(p.author) == person_key(author)):
            yield p.id, p.time


def _way(change: float) -> Relation:
    return "support" if change > 0 else "attack"


def _force(v: Verification, ids: Container[str]) -> float:
    """From -1 to 1: the base score of one argument that would do as much to the claim as all of these."""
    own = [a for a in v.arguments if a.parent == CLAIM and a.id in ids]
    attacks, supports = ([a.strength for a in own if a.relation == side] for side in ("attack", "support"))
    return round(2 * SEMANTICS["dfquad"](0.5, attacks, supports) - 1, 4)


def _grounds(edit: StoredEdit) -> Iterator[str]:
    """In words that need no id, since those of the earlier tree mean nothing in the new one."""
    match edit.op, edit.before, edit.after:
        case "add" | "reword", _, [new]:
            yield f'Cited {new.source.name}: "{new.text}"' if new.source else f'Wrote: "{new.text}"'
        case "remove", [old, *_], _:
            yield f"Removed: {_quoted(old)}"
        case "set_score", [old], [new]:
            verb = "Raised" if new.base_score > old.base_score else "Lowered"
            yield f"{verb} to {new.base_score:.2f}: {_quoted(old)}"
        case "set_relation", _, [new]:
            yield f"Moved to the other side: {_quoted(new)}"
    # In a conversation the reason is the whole message, which may be a command and the text again.
    repeats = {wording(part) for part in (edit.reason or "", (edit.reason or "").partition(":")[2])}
    if edit.reason and not (edit.text and wording(edit.text) in repeats):
        yield f'Reason: "{edit.reason}"'


def _quoted(node: Node) -> str:
    """A carried argument is only named: quoted, it would grow with each exchange and outlast a deletion."""
    if node.origin == "precedent" and (earlier := node.precedent):
        return f"what {earlier.author or words.ACTORS['person']} said in {earlier.id}."
    return f'"{node.text}"'
