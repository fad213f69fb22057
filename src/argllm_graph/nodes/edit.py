"""Make edits in order, sending for the arguments and scores that they lack, then store them together."""

from collections.abc import Sequence
from itertools import takewhile

from argllm_graph.options import Options
from argllm_graph.run import Run
from argllm_graph.state import Candidate, Json, State, Topic, blank_slate
from argllm_graph.verification import (
    Add,
    Draft,
    Dropped,
    Edit,
    Expand,
    Usage,
    Verification,
    Written,
    needs_model,
    parse_edits,
    rehearse,
)


def edit(state: State, run: Run) -> State:
    v, edits = Verification.load(state["verification"] or {}), parse_edits(state["edits"])
    by: Json = {"actor": state["actor"], "author": state["author"], "group": state.get("group")}
    if state["settings"]:
        v = v.with_edit(edits.pop(0), written=what_was_written(state), **by)
    ready = list(takewhile(lambda edit: not needs_model(edit), edits))
    v, edits = v.contest(ready, **by), edits[len(ready) :]
    if not edits:
        return blank_slate() | concluded(v, state, run)
    rehearse(v, edits)
    waiting: State = {"verification": v.to_dict(), "edits": [edit.to_dict() for edit in edits]}
    return blank_slate() | waiting | errand(edits[0], v)


def concluded(v: Verification, state: State, run: Run) -> State:
    """Store a revision, with the reviewer's sign-off if one came with it."""
    if signed := state.get("sign_off"):
        v = v.sign(signed["decision"], author=state["author"], reason=signed["reason"])
    kept = run.keep(v)
    update: State = {"verification": kept.to_dict(), "edits": [], "sign_off": None}
    if signed and kept.decision is None:
        problem = "Someone else edited it meanwhile, so your decision is out of date. Decide again."
        update |= {"approved": False, "problem": problem}
    return update


def editing(v: Verification, edits: Sequence[Edit], run: Run) -> State:
    """The state from which edits are made outside a review. New arguments are scored as the old were."""
    made_with = v.settings
    stated = made_with.scoring == "stated" and any(map(needs_model, edits))
    inherited = Options(
        preset="paper" if made_with.preset == "paper" else "default",
        scoring="stated" if stated and made_with.scoring_model == run.resources.scorer.name else "auto",
    )
    options = inherited.replacing(run.options.model_dump(exclude_unset=True)).model_dump()
    return blank_slate() | {
        "inquiry": {
            "claim": v.claim,
            "context": v.context,
            "options": options,
            "evidence": made_with.evidence,
        },
        "verification": v.to_dict(),
        "edits": [edit.to_dict() for edit in edits],
        "approved": True,
        "problem": None,
    }


def errand(edit: Edit, verification: Verification) -> State:
    """Send the model for the arguments or the score that an edit lacks."""
    if isinstance(edit, Expand):
        target = verification[edit.target]
        parents = [a.parent for a in verification.arguments] + [d.parent for d in verification.dropped]
        earlier = parents.count(target.id)
        topic = Topic(id=target.id, text=target.text, levels=1, asked_before=(earlier + 1) // 2)
        return {"topics": [topic]}
    assert isinstance(edit, Add)
    parent = verification[edit.parent]
    candidate: Candidate = {
        "id": "new",
        "parent": parent.id,
        "parent_text": parent.text,
        "relation": edit.relation,
        "text": edit.text,
        "origin": "person",
    }
    return {"candidates": [candidate]}


def what_was_written(state: State) -> Written:
    drafts = [Draft.model_validate(candidate) for candidate in state["candidates"]]
    usage = Usage(**state["usage"])
    if state["edits"][0]["op"] == "add":
        return Written(score=drafts[0].base_score, raw_score=drafts[0].raw_score, usage=usage)
    return Written(drafts=drafts, dropped=[Dropped(**dropped) for dropped in state["dropped"]], usage=usage)
