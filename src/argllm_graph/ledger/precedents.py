"""What a person's edits amount to, and how that enters a later verification of the same claim."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field

from argllm_graph.errors import InputError
from argllm_graph.qbaf import SEMANTICS
from argllm_graph.sentences import wording
from argllm_graph.verification import (
    CLAIM,
    MAX_ARGUMENT,
    Argument,
    Node,
    Precedent,
    Relation,
    Source,
    StoredEdit,
    Verdict,
    Verification,
    next_id,
    standing,
    words,
)
from argllm_graph.verification.fields import Frozen

WEIGHT = 0.9
"""A correction's base score: that of a clear passage, so that one new passage against it is a conflict."""

_SIDES: dict[Verdict, Relation] = {"true": "support", "false": "attack"}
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
    struck: list[str] = Field(default_factory=list)
    """The corrections whose carried arguments they removed or weakened."""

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
        return self.leaning if self.precedent.verdict in _SIDES else None

    @property
    def leaning(self) -> Relation:
        return _OTHER[self.pushed] if self.precedent.denied else self.pushed


def sources_of(arguments: Iterable[Node]) -> list[Source]:
    return [source for a in arguments if a.source for source in (a.source, *a.source.also)]


def personal_edits(v: Verification) -> list[StoredEdit]:
    """The standing edits that are a person's own judgement: what `expand` adds is the model's."""
    return [edit for edit in standing(v.edits) if edit.actor == "person" and edit.op != "expand"]


def correction_in(v: Verification) -> Correction | None:
    """It fell short unless people's edits, without any agent's, led toward the verdict that they then saw."""
    edits = personal_edits(v)
    if not edits or _is_rejected(v, edits[-1]):
        return None
    start, corrected, seen = v.at(0), v, v
    stand = standing(v.edits)
    if any(edit.actor == "agent" for edit in stand):
        corrected = _after(start, (edit for edit in stand if edit.actor == "person"))
        seen = _after(start, stand[: stand.index(edits[-1]) + 1])
    moved = corrected.strength - start.strength
    pushed: Relation = "support" if moved > 0 else "attack"
    if corrected.verdict in _SIDES:
        # An objection that fell short of changing the verdict is no vote for that verdict.
        agrees = bool(moved) and pushed == _SIDES[corrected.verdict]
    else:
        agrees = start.verdict != "undecided"
    fell_short, weight, struck = (
        not agrees or seen.verdict != corrected.verdict,
        WEIGHT,
        _struck(start, corrected),
    )
    if fell_short:
        edits = [edit for edit in edits if edit.op == "add"] or edits
        force = _force_added(corrected)
        pushed, weight = "support" if force > 0 else "attack", abs(force)
        if not (weight or struck):
            return None
    authors = words.listed([*dict.fromkeys(words.one_line(e.author, 200) for e in edits if e.author)])
    direct = [argument for argument in corrected.arguments if argument.parent == CLAIM]
    dropped = [dropped.source for dropped in v.dropped if dropped.source]
    return Correction(
        precedent=Precedent(
            id=v.id,
            claim=v.claim,
            verdict=corrected.verdict,
            author=authors or None,
            time=edits[-1].time,
            fell_short=fell_short,
        ),
        context=v.context,
        grounds=" ".join(dict.fromkeys(sentence for edit in edits for sentence in _grounds(edit))),
        pushed=pushed,
        withdrawn=bool(v.precedents)
        and corrected.verdict == "undecided"
        and not any(a.strength for a in direct),
        builds_on=v.precedents,
        seen=[*sources_of([*start.arguments, *v.arguments]), *dropped],
        opposed=sources_of(a for a in start.arguments if a.parent == CLAIM and a.relation != pushed),
        relied_on=sources_of(a for a in direct if a.relation == pushed and a.strength),
        weight=weight,
        struck=struck,
    )


def _force_added(v: Verification) -> float:
    """From -1 to 1: the base score of one argument that would do as much as all that people added."""
    added = {node.id for edit in personal_edits(v) if edit.op == "add" for node in edit.after}
    own = [a for a in v.arguments if a.parent == CLAIM and a.id in added]
    attacks, supports = ([a.strength for a in own if a.relation == side] for side in ("attack", "support"))
    return round(2 * SEMANTICS["dfquad"](0.5, attacks, supports) - 1, 4)


def _struck(start: Verification, corrected: Verification) -> list[str]:
    now = {(a.id, a.relation): a.strength for a in corrected.arguments}
    carried = (a for a in start.arguments if a.origin == "precedent")
    return [a.precedent.id for a in carried if a.precedent and now.get((a.id, a.relation), 0) < a.strength]


def _is_rejected(v: Verification, latest: StoredEdit) -> bool:
    """A rejection holds until a person edits again, whatever agents do meanwhile."""
    last = v.sign_offs[-1] if v.sign_offs else None
    return last is not None and last.decision == "rejected" and latest in v.edits[: last.revision]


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
            yield f'Removed: "{old.text}"'
        case "set_score", [old], [new]:
            verb = "Raised" if new.base_score > old.base_score else "Lowered"
            yield f'{verb} to {new.base_score:.2f}: "{old.text}"'
        case "set_relation", _, [new]:
            yield f'Moved to the other side: "{new.text}"'
    if edit.reason:
        yield f'Reason: "{edit.reason}"'


def in_force(corrections: Sequence[Correction]) -> list[Correction]:
    """The corrections of one claim that still count. One that fell short does until it is dealt with."""
    short = [correction for correction in corrections if correction.precedent.fell_short]
    settling = [correction for correction in corrections if not correction.precedent.fell_short]
    dealt_with = {id for c in settling for id in c.builds_on} | {id for c in short for id in c.struck}
    return _latest_words(settling) + [c for c in short if c.weight and c.precedent.id not in dealt_with]


def _latest_words(corrections: Iterable[Correction]) -> list[Correction]:
    """Each person's, newest first.

    Without names, a correction is taken to be by the same person only as one that it builds on.
    """
    latest: dict[str, Correction] = {}
    person_behind: dict[str, str] = {}
    for correction in sorted(corrections, key=lambda c: c.precedent.time, reverse=True):
        id, author = correction.precedent.id, correction.precedent.author
        person = author or person_behind.get(id, id)
        if author is None:
            person_behind |= dict.fromkeys(correction.builds_on, person)
        if (last := latest.setdefault(person, correction)) is not correction:
            # What they had seen then is no news to them now.
            known = {"seen": last.seen + correction.seen, "opposed": last.opposed + correction.opposed}
            latest[person] = last.model_copy(update=known)
    return [] if all(correction.withdrawn for correction in latest.values()) else [*latest.values()]


def carried_over(v: Verification, corrections: Sequence[Correction]) -> Verification:
    """A first revision, with an argument for each correction. One that fell short keeps its force."""
    if not corrections:
        return v
    record = _settled(v, [c for c in corrections if not c.precedent.fell_short]).to_dict()
    taken = {argument["id"] for argument in record["arguments"]}
    for correction in (c for c in corrections if c.precedent.fell_short):
        record["arguments"].append(_argument(correction, CLAIM, correction.leaning, correction.weight, taken))
    return Verification.load(record | {"precedents": [c.precedent.id for c in corrections]})


def _settled(v: Verification, corrections: Sequence[Correction]) -> Verification:
    """With the verdict that the corrections give, and the passages that they overruled at 0.

    The newest correction on a side argues about the claim, and the others on that side support it. So people
    who disagree make a conflict, however many there are on each side.
    """
    decided = {correction.side for correction in corrections if correction.side}
    arguments = [_overruled(argument, corrections).to_dict() for argument in v.arguments]
    taken = {argument.id for argument in v.arguments}
    first: dict[Relation, str] = {}
    for correction in corrections:
        # To have left it undecided is to disagree with those who decided it. Alone, that weighs nothing.
        side = correction.side or (_OTHER[min(decided)] if decided else correction.leaning)
        parent, relation = first.get(side, CLAIM), _SIDES["true"] if side in first else side
        arguments.append(_argument(correction, parent, relation, WEIGHT if decided else 0, taken))
        first.setdefault(side, arguments[-1]["id"])
    record = v.to_dict() | {"arguments": arguments}
    carried = Verification.load(record)
    sides = {a.relation for a in carried.arguments if a.parent == CLAIM and a.strength}
    if carried.verdict == "undecided" and len(sides) == 1 and sides == decided:
        # Nothing opposes it, but the margin is wider than one argument can move a neutral claim.
        arguments[0] |= {"base_score": float("support" in sides), "origin": "precedent"}
        return Verification.load(record)
    return carried


def _argument(
    correction: Correction, parent: str, relation: Relation, base_score: float, taken: set[str]
) -> dict[str, Any]:
    earlier = correction.precedent
    swapped = " This claim denies that one." if earlier.denied else ""
    text = words.one_line(f"{words.finding(earlier)}{swapped} {correction.grounds}", MAX_ARGUMENT)
    taken.add(label := next_id(parent, relation, taken))
    place = {"id": label, "parent": parent, "relation": relation}
    return place | {"text": text, "base_score": base_score, "origin": "precedent", "precedent": earlier}


def _overruled(argument: Argument, corrections: Sequence[Correction]) -> Argument:
    """A passage that a person had before them, and decided against, does not count a second time."""
    for correction in corrections if argument.source and argument.parent == CLAIM else ():
        if argument.relation != correction.side and all(map(correction.knew, sources_of([argument]))):
            set_aside = {"base_score": 0.0, "raw_score": None, "precedent": correction.precedent}
            return argument.model_copy(update=set_aside)
    return argument
