"""Pause for a person to contest the verdict."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from langgraph.types import interrupt

from argllm_graph.conversation import respond
from argllm_graph.errors import ArgLLMError
from argllm_graph.evidence import Evidence, text_evidence
from argllm_graph.nodes.edit import concluded
from argllm_graph.nodes.evidence import with_evidence
from argllm_graph.nodes.review_form import RESPONSE_SCHEMA, Answer, form, read_answer
from argllm_graph.resuming import taking_turn
from argllm_graph.run import Run
from argllm_graph.state import State, blank_slate
from argllm_graph.verification import Edit, Verification, new_id, rehearse

Preview = Callable[[Verification, Sequence[Edit], str | None], Verification]


def review(state: State, run: Run, preview: Preview) -> State:
    if state["edits"] or state["approved"]:
        return {}  # Only a thread of 0.1.0 comes here with its answer given.
    with asking([state], state.get("unseen", False)) as reply:
        return {} if reply is None else answered(state, reply, run, preview)


@contextmanager
def asking(reviews: Sequence[State], unseen: bool) -> Iterator[object]:
    """The reviewer's reply, or None if they must be asked again.

    LangGraph hands a subgraph any answer that lies about in the graph around it, even an old one, and even
    for a pause that nobody has seen.
    """
    reply = interrupt(form(reviews), response_schema=RESPONSE_SCHEMA)
    if unseen:
        yield None
    else:
        with taking_turn(reply):
            yield reply


def answered(state: State, reply: object, run: Run, preview: Preview) -> State:
    """An error raised after the answer would replay on every resume, so it is shown with the next pause."""
    v = Verification.load(state["verification"] or {})
    seen: State = {"reviewed_revision": v.revision, "problem": None}
    try:
        answer = read_answer(reply, v, state.get("turn"))
        update: State = {"actor": "person", "author": answer.author, "turn": None, "memory": None}
        if answer.words is not None:
            return seen | _conversed(answer, v, update | {"memory": state.get("memory")}, run, preview)
        rehearse(v, answer.edits)
        update |= {
            "edits": [edit.to_dict() for edit in answer.edits],
            "group": new_id(),
            "approved": answer.decision is not None,
            "sign_off": answer.decision and {"decision": answer.decision, "reason": answer.reason},
        }
        return seen | update | ({} if answer.edits else concluded(v, update, run))
    except ArgLLMError as error:
        return seen | {"verification": run.latest(v).to_dict(), "problem": str(error)}


def _conversed(answer: Answer, v: Verification, update: State, run: Run, preview: Preview) -> State:
    def argued(v: Verification) -> Verification:
        return with_evidence(v, Evidence(text_evidence(answer.evidence)), run, "person", answer.author)

    turn = respond(
        answer.words or "",
        v,
        update["memory"],
        model=lambda: run.resources.model,
        preview=lambda v, edits: preview(v, edits, answer.author),
        author=answer.author,
        attached=argued if answer.evidence else None,
        ledger=run.ledger,
    )
    if turn.error:
        raise turn.error
    update |= {
        "memory": dict(turn.memory),
        "turn": {"lines": turn.lines, "proposal": turn.proposal},
        "approved": turn.sign_off is not None,
        "sign_off": turn.sign_off and dict(turn.sign_off),
    }
    return update | concluded(turn.revised or v, update, run)


def back_to_review(state: State, error: ArgLLMError, run: Run) -> State:
    """One of a reviewer's edits failed: take back the others, and ask again."""
    before = Verification.load(state["verification"] or {}).at(state["reviewed_revision"])
    return blank_slate() | {
        "verification": run.latest(before).to_dict(),
        "edits": [],
        "approved": False,
        "sign_off": None,
        "problem": f"Nothing was changed. {error}",
    }
