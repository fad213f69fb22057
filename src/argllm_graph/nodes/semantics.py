"""Turn scored statements into a verification, which computes its verdict. No model is asked."""

from argllm_graph.nodes.precedents import with_precedents
from argllm_graph.options import Options
from argllm_graph.run import Run
from argllm_graph.state import Json, State, blank_slate
from argllm_graph.verification import CLAIM, Verification, next_id


def semantics(state: State, run: Run) -> State:
    if state["verification"] is not None:
        return {}  # Release 0.1.0 made edits at this step. `review` sends any that it left on to `edit`.
    v = run.keep(with_precedents(first_revision(state), state["inquiry"]))
    return blank_slate() | {"verification": v.to_dict(), "approved": not run.needs_review(v)}


def first_revision(state: State) -> Verification:
    inquiry, options = state["inquiry"], Options(**state["inquiry"]["options"])
    labels: dict[str | None, str] = {CLAIM: CLAIM}
    taken = {CLAIM}
    arguments: list[Json] = [dict(state["candidates"][0])]
    for candidate in state["candidates"][1:]:
        parent = labels[candidate["parent"]]
        labels[candidate["id"]] = label = next_id(parent, candidate["relation"] or "support", taken)
        taken.add(label)
        arguments.append({**candidate, "id": label, "parent": parent})
    settings = state["settings"] | options.model_dump(
        include={"preset", "depth", "breadth", "margin"}, exclude_none=True
    )
    settings |= {
        "semantics": options.semantics or "dfquad",
        "two_way": options.procedure.two_way,
        "claim_score": "neutral" if inquiry["evidence"] else options.claim_score,
        "evidence": inquiry["evidence"],
        "unread_passages": inquiry.get("unread_passages", 0),
        "unread_files": inquiry.get("unread_files", []),
    }
    dropped = [dropped | {"parent": labels[dropped["parent"]]} for dropped in state["dropped"]]
    record = {"claim": inquiry["claim"], "context": inquiry["context"], "usage": state["usage"]}
    return Verification.load(record | {"arguments": arguments, "dropped": dropped, "settings": settings})
