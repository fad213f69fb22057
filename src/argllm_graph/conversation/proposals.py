"""What a person is shown before a change counts, and the changes that are worked out for them."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from argllm_graph.verification import (
    CLAIM,
    Add,
    Edit,
    Node,
    Relation,
    Reword,
    SetRelation,
    SetScore,
    StoredEdit,
    Verdict,
    Verification,
    words,
)

OWN_SCORE = 0.9
"""The base score proposed for a person's own argument. A model would score low any fact that it lacks."""


class Proposal(TypedDict):
    edits: list[str]
    summary: str
    verdict_before: Verdict
    verdict_after: Verdict
    strength_before: float
    strength_after: float


def describe(before: Verification, after: Verification) -> Proposal:
    stays = before.verdict == after.verdict
    verdict = f"stay {before.verdict}" if stays else f"change from {before.verdict} to {after.verdict}"
    strengths = " → ".join(words.claim_strength(v.strength, v.settings) for v in (before, after))
    return {
        "edits": [line for edit in after.edits[before.revision :] for line in _in_words(edit, after)],
        "summary": f"The verdict would {verdict} (strength {strengths}).",
        "verdict_before": before.verdict,
        "verdict_after": after.verdict,
        "strength_before": before.strength,
        "strength_after": after.strength,
    }


def _in_words(edit: StoredEdit, v: Verification) -> list[str]:
    """Told from what the edit takes out and puts in, with every text in full."""

    def text(node: Node) -> str:
        return f'"{words.one_line(node.text)}"'

    def role(node: Node) -> str:
        return f"{words.NOUNS[node.relation or 'support']} {words.name(node.parent)}"

    if edit.undoes:
        number = next(n for n, earlier in enumerate(v.edits) if earlier.id == edit.undoes)
        return [f"Undo edit {number + 1}: {words.history(v, since=number)[0]}"]
    match edit.op, edit.before, edit.after:
        case "set_score", [old], [new]:
            verb = "Raise" if new.base_score > old.base_score else "Lower"
            return [f"{verb} {words.rescoring(new.id, old.base_score, new.base_score)}: {text(new)}"]
        case "reword", [old], [new]:
            return [f"Reword {new.id} from {text(old)} to {text(new)}"]
        case "set_relation", [_], [new]:
            return [f"Make {new.id} {role(new)}: {text(new)}"]
        case "remove", [top, *below], []:
            under = f" and {words.counted(len(below), 'argument')} under it" if below else ""
            return [f"Remove {top.id}{under}: {text(top)}"]
    return [
        f"Add {new.id}, {role(new)}, scored {new.base_score:.2f}: {text(new)}"
        + (f" From {words.one_line(new.source.place)}." if new.source else "")
        for new in edit.after
    ]


def scored(edits: Sequence[Edit]) -> list[Edit]:
    unscored = [isinstance(edit, Add) and edit.score is None for edit in edits]
    return [
        e.model_copy(update={"score": OWN_SCORE}) if u else e for e, u in zip(edits, unscored, strict=True)
    ]


def one_sided(before: Verification, after: Verification, side: Relation) -> Verification:
    """`after`, without the new arguments that take the other side."""
    made = after.edits[before.revision :]
    return before.rebase(
        edit.model_copy(update={"after": [node for node in edit.after if node.relation == side]})
        for edit in made
    )


def amended(made: Sequence[StoredEdit], changes: Sequence[Edit]) -> list[Edit] | None:
    """The requests behind `made`, with `changes` to the arguments that they add. `None` for other changes."""
    requests = [edit.request() for edit in made]
    added = {edit.after[0].id: place for place, edit in enumerate(made) if edit.op == "add"}
    for change in changes:
        if not isinstance(change, SetScore | Reword | SetRelation) or change.target not in added:
            return None
        place = added[change.target]
        fields = change.model_dump(include={"score", "text", "relation"})
        requests[place] = requests[place].model_copy(update=fields)
    return requests


def aim(made: Sequence[StoredEdit]) -> Verdict | None:
    """The verdict that `made` argues for, if it is one argument of a person's about the claim itself."""
    match made:
        case [StoredEdit(op="add", after=[new])] if (new.origin, new.parent) == ("person", CLAIM):
            return "true" if new.relation == "support" else "false"
    return None


def reaching(verdict: str, v: Verification, edits: Sequence[Edit]) -> list[Edit]:
    """`edits`, then the smallest further change that gives `verdict`, if one is needed and there is one."""
    after = v.contest(edits)
    flips = [flip.edits for flip in after.explain().flips if flip.verdict == verdict]
    further = flips[0] if flips else []
    # A flip's own new arguments have no text, and the reason has been given already.
    if after.verdict != verdict and (not further or any(isinstance(edit, Add) for edit in further)):
        own = after[CLAIM].base_score
        scores = sorted((n / 100 for n in range(101)), key=lambda score: abs(score - own))
        tries = ([SetScore(target=CLAIM, score=score)] for score in scores)
        further = next(([*tried] for tried in tries if after.contest(tried).verdict == verdict), [])
    return amended(after.edits[v.revision :], further) or [*edits, *further]
