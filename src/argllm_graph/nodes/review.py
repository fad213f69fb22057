"""Pause for a person to contest the verdict."""

from langgraph.types import interrupt

from argllm_graph.errors import ArgLLMError
from argllm_graph.nodes.review_form import RESPONSE_SCHEMA, form, read_answer
from argllm_graph.state import Work, blank_slate
from argllm_graph.verification import Verification, compare
from argllm_graph.verification.rehearsal import rehearse


def review(state: Work) -> Work:
    """Ask once. An error raised after the answer would replay on every resume, so it asks again instead."""
    if state["approved"]:
        return {"next": "__end__"}
    v = Verification.load(state["verification"] or {})
    change = compare(v.at(state["reviewed_revision"]), v) if state["reviewed_revision"] < v.revision else None
    reply = interrupt(form(v, change, state["problem"]), response_schema=RESPONSE_SCHEMA)
    try:
        answer = read_answer(reply, v)
        rehearse(v, answer.edits)
    except ArgLLMError as error:
        return {"problem": str(error), "reviewed_revision": v.revision, "next": "review"}
    return {
        "edits": [edit.to_dict() for edit in answer.edits],
        "actor": "person",
        "author": answer.author,
        "approved": answer.done,
        "reviewed_revision": v.revision,
        "problem": None,
        "next": "semantics" if answer.edits else "__end__",
    }


def back_to_review(state: Work, error: ArgLLMError) -> Work:
    """One of a reviewer's edits failed: take back the others, and ask again."""
    before = Verification.load(state["verification"] or {}).at(state["reviewed_revision"])
    return blank_slate() | {
        "verification": before.to_dict(),
        "edits": [],
        "approved": False,
        "problem": f"Nothing was changed. {error}",
        "next": "review",
    }
