"""What some edits did to a verification and, when it was little, why."""

from collections.abc import Iterator
from itertools import pairwise

from argllm_graph.errors import InputError
from argllm_graph.verification import words
from argllm_graph.verification.arguments import CLAIM, Argument
from argllm_graph.verification.edits import StoredEdit
from argllm_graph.verification.explanation import VISIBLE, Flip, find_flips
from argllm_graph.verification.fields import Frozen, Verdict
from argllm_graph.verification.record import Verification

LITTLE = 0.05
_MOST_REASONS = 3


class Moved(Frozen):
    """An argument's strength before and after; `None` where it was not in the tree."""

    id: str
    before: float | None
    after: float | None

    def __str__(self) -> str:
        if self.before is None:
            return f"{self.id} new at {self.after:.2f}"
        if self.after is None:
            return f"{self.id} gone"
        return f"{self.id} {self.before:.2f} → {self.after:.2f}"


class Change(Frozen):
    verdict_before: Verdict
    verdict_after: Verdict
    strength_before: float
    strength_after: float
    summary: str
    edits: list[str]
    """Each edit in words, with who made it."""
    sign_off: str | None = None
    """The approval or rejection that these edits put out of date."""
    moved: list[Moved]
    why: list[str]
    """Why the claim moved by less than `LITTLE`, if it did."""
    flips: list[Flip]
    """What would change the verdict, if these edits did not."""

    def what_moved(self) -> str:
        return (
            f"Moved: {words.listed([str(moved) for moved in self.moved])}."
            if self.moved
            else "Nothing moved."
        )

    def __str__(self) -> str:
        lines = [
            *self.edits,
            self.summary,
            self.what_moved(),
            *self.why,
            *map(str, self.flips),
            self.sign_off,
        ]
        return "\n".join(filter(None, lines))


def compare(before: Verification, after: Verification) -> Change:
    """Describe the way from one revision of a verification to a later one."""
    if before.id != after.id:
        raise InputError(f"{before.id} and {after.id} are different verifications. Compare revisions of one.")
    old = {argument.id: argument for argument in before.arguments}
    new = {argument.id: argument for argument in after.arguments}
    moved = [
        Moved(id=label, before=_strength(old, label), after=_strength(new, label))
        for label in new | old
        if label not in old or label not in new or abs(new[label].strength - old[label].strength) >= VISIBLE
    ]
    stays = before.verdict == after.verdict
    verdicts = f"stays {after.verdict}" if stays else f"changes from {before.verdict} to {after.verdict}"
    strengths = " → ".join(words.claim_strength(v.strength, v.settings) for v in (before, after))
    little = stays and abs(after.strength - before.strength) < LITTLE
    return Change(
        verdict_before=before.verdict,
        verdict_after=after.verdict,
        strength_before=before.strength,
        strength_after=after.strength,
        summary=f"The verdict {verdicts} (strength {strengths}).",
        sign_off=words.sign_offs(after)[-1] if before.decision and not after.decision else None,
        edits=words.history(after, since=before.revision),
        moved=moved,
        why=_why_little(before, after) if little else [],
        flips=find_flips(after) if stays else [],
    )


def _strength(arguments: dict[str, Argument], label: str) -> float | None:
    return arguments[label].strength if label in arguments else None


def _why_little(before: Verification, after: Verification) -> list[str]:
    edits = after.edits[before.revision :]
    if not edits:
        return ["That is how it already was, so no edit was made."]
    if len(edits) > 1:
        steps = [
            after.at(n)
            for n in range(max(before.revision, after.revision - _MOST_REASONS), after.revision + 1)
        ]
        reasons = []
        for earlier, later in pairwise(steps):
            if abs(later.strength - earlier.strength) >= LITTLE:
                return ["These edits pull in opposite directions, and cancel out."]
            reasons += _why_little(earlier, later)
        return list(dict.fromkeys(reasons))
    return [_why_one(edit, before, after) for edit in edits]


def _why_one(edit: StoredEdit, before: Verification, after: Verification) -> str:
    """Follow the edit's effect up the tree, and name the place where most of it is lost."""
    if not edit.before and not edit.after:
        return "No argument was added or removed."
    if edit.before and edit.after:
        was, now = edit.before[0], edit.after[0]
        if was.text != now.text:
            return f"Rewording keeps the base score. If {now.id} now deserves another, set its score too."
        if (was.base_score, was.relation) == (now.base_score, now.relation):
            return f"That is how {words.name(now.id)} already was."
    old = {argument.id: argument for argument in before.arguments}
    new = {argument.id: argument for argument in after.arguments}
    both = old | new

    def shift(label: str) -> float:
        return abs(_force(new.get(label)) - _force(old.get(label)))

    top = both[(edit.after or edit.before)[0].id]
    if edit.op == "expand" and len(edit.after) > 1 and shift(top.parent or CLAIM) < LITTLE:
        return f"The new arguments about {words.name(top.parent)} are weak, outweighed or cancel out."
    if shift(top.id) < LITTLE:
        if top.id not in old or top.id not in new:
            return f"{top.id} is too weak to matter, at strength {top.strength:.2f}."
        if old[top.id].relation != top.relation:
            return f"{top.id} is too weak to matter on either side, at strength {top.strength:.2f}."
        if abs(old[top.id].base_score - top.base_score) < 2 * LITTLE:
            return f"The base score of {words.name(top.id)} changed only a little."
        under = words.listed([a.id for a in after.arguments if a.parent == top.id])
        return f"The strength of {words.name(top.id)} comes mostly from {under}, not from its own base score."
    child, parent = next(pair for pair in _steps_up(top, both) if shift(pair[1].id) < LITTLE)
    return _why_absorbed(child, parent, after)


def _force(argument: Argument | None) -> float:
    if argument is None:
        return 0.0
    return -argument.strength if argument.relation == "attack" else argument.strength


def _steps_up(argument: Argument, arguments: dict[str, Argument]) -> Iterator[tuple[Argument, Argument]]:
    while argument.parent is not None:
        yield argument, arguments[argument.parent]
        argument = arguments[argument.parent]


def _why_absorbed(child: Argument, parent: Argument, v: Verification) -> str:
    target = words.name(parent.id)
    allies = [
        a for a in v.arguments if (a.parent, a.relation) == (parent.id, child.relation) and a.id != child.id
    ]
    allies.sort(key=lambda ally: -ally.strength)
    if sum(ally.strength for ally in allies) >= 0.7:
        strong = words.listed([f"{ally.id} ({ally.strength:.2f})" for ally in allies], most=3)
        verb = words.VERBS[child.relation or "support"] if len(allies) == 1 else child.relation
        return f"{strong} already {verb} {target} so strongly that {child.id} makes little difference."
    high = parent.base_score >= 0.8 and parent.strength >= parent.base_score
    low = parent.base_score <= 0.2 and parent.strength <= parent.base_score
    if high or low:
        return (
            f"From a base score of {parent.base_score:.2f}, {target} has little room "
            f"to {'rise' if high else 'fall'}, so {child.id} makes little difference."
        )
    return f"Only a small part of the change in {child.id} carries over to {target}."
