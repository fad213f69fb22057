"""Which corrections of a claim still count, and how they enter a later verification of it."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any

from argllm_graph.ledger.corrections import SIDES, WEIGHT, Correction, person_key, sources_of
from argllm_graph.verification import (
    CLAIM,
    MAX_ARGUMENT,
    Argument,
    Relation,
    Verification,
    next_id,
    words,
)


def in_force(corrections: Sequence[Correction]) -> list[Correction]:
    """One that fell short counts until someone strikes it, or sees it and settles the claim against it."""
    settling = [correction for correction in corrections if not correction.precedent.fell_short]
    short = [
        correction for correction in corrections if correction.precedent.fell_short and correction.weight
    ]
    struck = {key for correction in corrections for key in correction.struck}

    def is_overruled(one: Correction) -> bool:
        id, time = one.precedent.id, one.precedent.time
        later = (c for c in settling if id in (c.precedent.id, *c.builds_on) and c.precedent.time > time)
        return any(c.side != one.leaning for c in later)

    standing = [*_latest_words(settling), *filterfalse(is_overruled, short)]
    return [c for c in standing if (c.precedent.id, c.precedent.time) not in struck]


def _latest_words(corrections: Iterable[Correction]) -> list[Correction]:
    """Each person's, newest first.

    Without names, a correction is taken to be by the same person only as one that it builds on.
    """
    latest: dict[str, Correction] = {}
    person_behind: dict[str, str] = {}
    for correction in sorted(corrections, key=lambda c: c.precedent.time, reverse=True):
        id, author = correction.precedent.id, person_key(correction.precedent.author)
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
    return Verification.load(record | {"precedents": [*dict.fromkeys(c.precedent.id for c in corrections)]})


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
        # One that left it undecided weighs nothing, unless others have decided it.
        side = correction.leaning
        parent, relation = first.get(side, CLAIM), SIDES["true"] if side in first else side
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
