"""Turn scored statements, or a reviewer's edits, into a verdict. No model is asked."""

from itertools import takewhile

from argllm_graph.options import Options
from argllm_graph.state import Candidate, Json, Topic, Work, blank_slate
from argllm_graph.verification import (
    CLAIM,
    Add,
    Draft,
    Dropped,
    Edit,
    Expand,
    Usage,
    Verification,
    Written,
    needs_model,
    next_id,
    parse_edits,
)


def semantics(state: Work) -> Work:
    if state["verification"] is None:
        return blank_slate() | {"verification": first_revision(state).to_dict(), "next": "review"}

    verification, edits = Verification.load(state["verification"]), parse_edits(state["edits"])
    actor, author = state["actor"], state["author"]
    if state["settings"]:
        written = what_was_written(state)
        verification = verification.with_edit(edits.pop(0), actor=actor, author=author, written=written)
    ready = list(takewhile(lambda edit: not needs_model(edit), edits))
    verification, edits = verification.contest(ready, actor=actor, author=author), edits[len(ready) :]
    update: Work = {"verification": verification.to_dict(), "edits": [edit.to_dict() for edit in edits]}
    return blank_slate() | update | (errand(edits[0], verification) if edits else {"next": "review"})


def first_revision(state: Work) -> Verification:
    inquiry, options = state["inquiry"], Options(**state["inquiry"]["options"])
    labels: dict[str | None, str] = {CLAIM: CLAIM}
    taken = {CLAIM}
    arguments: list[Json] = [dict(state["candidates"][0])]
    for candidate in state["candidates"][1:]:
        parent = labels[candidate["parent"]]
        labels[candidate["id"]] = label = next_id(parent, candidate["relation"] or "support", taken)
        taken.add(label)
        arguments.append({**candidate, "id": label, "parent": parent})
    settings = state["settings"] | options.model_dump(include={"preset", "depth", "breadth", "margin"})
    settings |= {
        # DF-QuAD saturates: against two strong attackers, eight strong supporters do no better than two.
        "semantics": options.semantics or ("quadratic_energy" if inquiry["evidence"] else "dfquad"),
        "two_way": options.paper,
        "claim_score": "neutral" if inquiry["evidence"] else options.claim_score,
        "evidence": inquiry["evidence"],
        "unread_passages": inquiry.get("unread_passages", 0),
        "unread_files": inquiry.get("unread_files", []),
    }
    dropped = [dropped | {"parent": labels[dropped["parent"]]} for dropped in state["dropped"]]
    record = {"claim": inquiry["claim"], "context": inquiry["context"], "usage": state["usage"]}
    return Verification.load(record | {"arguments": arguments, "dropped": dropped, "settings": settings})


def errand(edit: Edit, verification: Verification) -> Work:
    """Send the model for the arguments or the score that an edit lacks."""
    if isinstance(edit, Expand):
        target = verification[edit.target]
        parents = [a.parent for a in verification.arguments] + [d.parent for d in verification.dropped]
        earlier = parents.count(target.id)
        topic = Topic(id=target.id, text=target.text, levels=1, asked_before=(earlier + 1) // 2)
        return {"topics": [topic], "next": "generate"}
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
    return {"candidates": [candidate], "next": "score"}


def what_was_written(state: Work) -> Written:
    drafts = [Draft.model_validate(candidate) for candidate in state["candidates"]]
    usage = Usage(**state["usage"])
    if state["edits"][0]["op"] == "add":
        return Written(score=drafts[0].base_score, raw_score=drafts[0].raw_score, usage=usage)
    return Written(drafts=drafts, dropped=[Dropped(**dropped) for dropped in state["dropped"]], usage=usage)
