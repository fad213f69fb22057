"""What people's edits to one verification amount to."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, groupby, pairwise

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
from argllm_graph.verification.fields import Frozen

WEIGHT = 0.9
"""A correction's base score: that of a clear passage, so that one new passage against it is a conflict."""
STRONG = 0.5

SIDES: dict[Verdict, Relation] = {"true": "support", "false": "attack"}
_OTHER: dict[Relation, Relation] = {"support": "attack", "attack": "support"}


class Correction(Frozen):
    """The verdict to which a person's standing edits brought an earlier verification."""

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
    """The id and time of each one that fell short, and whose carried argument they removed or weakened."""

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
    """One for each turn that a person took at editing it, as if no agent had edited it too.

    A turn settles the claim if it changes the verdict that they saw, or adds a strong argument for it.
    """
    if not personal_edits(v):
        return []
    rejected = v.sign_offs[-1].revision if v.sign_offs and v.sign_offs[-1].decision == "rejected" else 0
    revisions = {edit.id: number for number, edit in enumerate(v.edits, start=1)}
    stand = standing(v.edits)
    personal = [edit for edit in stand if edit.actor == "person"]
    unaided = len(personal) == len(stand)
    turns = [
        list(edits)
        for _, edits in groupby(personal, lambda e: (person_key(e.author), revisions[e.id] > rejected))
    ]
    states = list(accumulate(turns, Verification.replay if unaided else _after, initial=v.at(0)))

    found = []
    for turn, (before, after) in zip(turns, pairwise(states), strict=True):
        edits = [edit for edit in turn if edit.op != "expand"]
        if not edits or (last := revisions[edits[-1].id]) <= rejected:
            continue
        added = {
            node.id for edit in after.edits[before.revision :] if edit.op == "add" for node in edit.after
        }
        force = _force(after, added)
        is_backed = abs(force) >= STRONG and SIDES.get(after.verdict) == _way(force)
        saw_it = unaided or v.at(last).verdict == after.verdict
        if saw_it and (before.verdict != after.verdict or is_backed):
            pushed = SIDES.get(after.verdict) or _way(after.strength - before.strength)
            found.append(_correction(v, before, after, edits, pushed, None))
        else:
            force, written = _force(states[-1], added), [edit for edit in edits if edit.op == "add"]
            found.append(_correction(v, before, after, written or edits, _way(force), abs(force)))
    return [correction for correction in found if correction.weight or correction.struck]


def person_key(author: str | None) -> str | None:
    return author and words.one_line(author).casefold()


def _correction(
    v: Verification,
    before: Verification,
    after: Verification,
    edits: Sequence[StoredEdit],
    pushed: Relation,
    force: float | None,
) -> Correction:
    """A `force` is given if the edits fell short."""
    author = words.one_line(edits[-1].author or "", 200) or None
    direct = [argument for argument in after.arguments if argument.parent == CLAIM]
    now = {(a.id, a.relation): a.strength for a in direct}
    weakened = (a.precedent for a in before.arguments if now.get((a.id, a.relation), 0) < a.strength)
    dropped = [dropped.source for dropped in v.dropped if dropped.source]
    return Correction(
        precedent=Precedent(
            id=v.id,
            claim=v.claim,
            verdict=after.verdict,
            author=author,
            time=edits[-1].time,
            fell_short=force is not None,
        ),
        context=v.context,
        grounds=" ".join(dict.fromkeys(sentence for edit in edits for sentence in _grounds(edit))),
        pushed=pushed,
        withdrawn=bool(v.precedents) and after.verdict == "undecided" and not any(now.values()),
        builds_on=v.precedents,
        seen=[*sources_of([*before.arguments, *v.arguments]), *dropped],
        opposed=sources_of(a for a in before.arguments if a.parent == CLAIM and a.relation != pushed),
        relied_on=sources_of(a for a in direct if a.relation == pushed and a.strength),
        weight=WEIGHT if force is None else force,
        struck=[(earlier.id, earlier.time) for earlier in weakened if earlier and earlier.fell_short],
    )


def _way(change: float) -> Relation:
    return "support" if change > 0 else "attack"


def _force(v: Verification, ids: Container[str]) -> float:
    """From -1 to 1: the base score of one argument that would do as much to the claim as all of these."""
    own = [a for a in v.arguments if a.parent == CLAIM and a.id in ids]
    attacks, supports = ([a.strength for a in own if a.relation == side] for side in ("attack", "support"))
    return round(2 * SEMANTICS["dfquad"](0.5, attacks, supports) - 1, 4)


def _after(v: Verification, edits: Iterable[StoredEdit]) -> Verification:
    for edit in edits:
        with suppress(InputError):  # It is about an argument that an agent added.
            v = v.rebase([edit])
    return v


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
    if edit.reason and wording(edit.reason) != wording(edit.text or ""):
        yield f'Reason: "{edit.reason}"'


def _quoted(node: Node) -> str:
    """A carried argument is only named: quoted, it would grow with each exchange and outlast a deletion."""
    if node.origin == "precedent" and (earlier := node.precedent):
        return f"what {earlier.author or words.ACTORS['person']} said in {earlier.id}."
    return f'"{node.text}"'
