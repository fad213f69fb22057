"""What a reviewer is shown, and the answers that Python, Studio, Agent Chat UI and Agent Inbox send back."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from argllm_graph.conversation import OWN_SCORE
from argllm_graph.errors import InputError
from argllm_graph.render import to_markdown
from argllm_graph.state import Json, State
from argllm_graph.verification import Decision, Edit, SetScore, Verification, compare, parse_edits
from argllm_graph.verification.edits import OPS
from argllm_graph.verification.fields import clean_note, parse_json, storable

ACTION = "review_verification"
APPROVALS = {"approve", "approved", "accept", "done", "ok", "yes"}
DECISIONS: dict[str, Decision] = {"reject": "rejected", "rejected": "rejected"}
DECISIONS |= dict.fromkeys(APPROVALS, "approved")
TEXT_BOXES = ("add_support", "add_attack", "remove", "expand", "edits", "say")
BUTTONS = "Approve is a yes to this proposal, and Reject a no. The review then goes on."
HOW = 'Answer "approve" or "reject", or send edits such as {"op": "set_score", "target": "A1", "score": 0.3}.'

RESPONSE_SCHEMA: Json = {
    "title": "Review",
    "type": "object",
    "properties": {
        "edits": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["op"],
                "properties": {
                    "op": {"type": "string", "enum": list(OPS)},
                    "relation": {"type": "string", "enum": ["support", "attack"]},
                    "score": {"type": "number", "minimum": 0, "maximum": 1},
                }
                | {name: {"type": "string"} for name in ("target", "parent", "text", "reason")},
            },
        },
        "say": {"type": "string", "description": "An objection or a question, in any words."},
        "author": {"type": "string"},
        "done": {"type": "boolean", "description": "Approve once these edits are made."},
        "decision": {"type": "string", "enum": ["approve", "reject"]},
        "reason": {"type": "string", "description": "For the decision."},
    },
}


@dataclass(frozen=True)
class Answer:
    edits: list[Edit]
    decision: Decision | None = None
    """It ends the review, once the edits are made."""
    author: str | None = None
    reason: str | None = None
    words: str | None = None
    """A turn of the conversation, in place of edits."""
    evidence: object = None


def _shown_scores(v: Verification) -> dict[str, float]:
    return {argument.id: round(argument.base_score, 2) for argument in v.arguments}


def form(reviews: Sequence[State]) -> Json:
    """LangChain's human-in-the-loop request, the one shape that its user interfaces can answer."""
    actions, details = zip(*map(_request, reviews), strict=True)
    return {
        "action_requests": list(actions),
        "review_configs": [{"action_name": ACTION, "allowed_decisions": ["approve", "edit", "reject"]}]
        * len(actions),
        "argllm": details[0] | {"others": list(details[1:])},
    }


def _request(state: State) -> tuple[Json, Json]:
    v, since, problem = (
        Verification.load(state["verification"] or {}),
        state["reviewed_revision"],
        state["problem"],
    )
    change = compare(v.at(since), v) if since < v.revision else None
    boxes = _shown_scores(v) | dict.fromkeys(TEXT_BOXES, "") | {"add_score": OWN_SCORE}
    turn = state.get("turn")
    if not turn or (problem and not turn["proposal"]):  # That was the reply to an earlier answer.
        turn = {"lines": [], "proposal": None}
    told = [problem, change, *turn["lines"], turn["proposal"] and BUTTONS]
    news = "\n".join(f"    {line}" for text in told if text for line in str(text).splitlines())
    description = f"{news}\n\n{to_markdown(v)}".lstrip("\n")
    action = {"name": ACTION, "args": boxes, "arguments": boxes, "description": description}
    return action, {
        "verification": state["verification"],
        "change": change and change.to_dict(),
        "error": problem,
        "reply": turn["lines"],
        "proposal": turn["proposal"],
    }


def one_each(reply: Any) -> list[Any]:
    """A reply's answers, for the reviews in order. Only decisions can answer more than the first."""
    if isinstance(reply, str) and reply.lstrip().startswith("{"):
        reply = parse_json(reply, "The answer")
    elif isinstance(reply, str) and reply.lstrip().startswith(("[", '"')):
        with suppress(InputError):  # Words may begin so too.
            reply = parse_json(reply, "The answer")
    if isinstance(reply, Mapping) and "decisions" in reply:
        reply = reply["decisions"] or None
    decisions = isinstance(reply, list) and all(
        isinstance(item, Mapping) and "type" in item for item in reply
    )
    return reply if decisions and reply else [reply]


def read_answer(reply: Any, v: Verification, turn: Json | None = None) -> Answer:
    """`turn` is the conversation's last reply, to which a yes or a button then belongs."""
    answer, *more = one_each(reply)
    if more:
        raise InputError("There are more decisions than reviews. Send one for each, in their order.")
    if isinstance(answer, Mapping) and "type" in answer:
        return _decision(answer, v, proposing=bool(turn and turn["proposal"]))
    if answer is True or answer == []:
        return Answer([], "approved")
    if isinstance(answer, str):
        decision = None if turn else DECISIONS.get(answer.strip().lower())
        return Answer([], decision) if decision else Answer([], words=storable(answer))
    if isinstance(answer, Mapping) and "op" not in answer:
        return _filled_in(answer, v)
    if isinstance(answer, Mapping | list | tuple | Edit):
        return Answer(parse_edits(answer))
    raise InputError(f"{answer!r:.60} is not an answer. {HOW}")


def _decision(decision: Mapping[str, Any], v: Verification, *, proposing: bool) -> Answer:
    author, message = _note(decision.get("author")), decision.get("message") or decision.get("args")
    if decided := DECISIONS.get(str(decision["type"])):
        if proposing:
            return Answer([], author=author, words="yes" if decided == "approved" else "no")
        return Answer([], decided, author, _note(message) if isinstance(message, str) else None)
    if decision["type"] in ("respond", "response") and isinstance(message, str):
        return Answer([], author=author, words=storable(message))
    action = decision.get("edited_action") or decision.get("args")
    if decision["type"] == "edit" and isinstance(action, Mapping):
        boxes = action.get("args", action)
        if isinstance(boxes, Mapping):
            return _filled_in(boxes, v)
    raise InputError(f"The decision {decision['type']!r:.40} cannot be used here. {HOW}")


def _filled_in(boxes: Mapping[str, Any], v: Verification) -> Answer:
    """A form comes back whole and as strings, so only scores that differ from those shown are edits."""
    given = {name: value for name, value in boxes.items() if value not in (None, "")}
    author, reason = _note(given.pop("author", None)), _note(given.pop("reason", None))
    done = str(given.pop("done", False)).lower() == "true"
    said = str(given.pop("decision", "approve" if done else "")).lower()
    if said and said not in DECISIONS:
        raise InputError(f'A decision is "approve" or "reject", not {said!r:.40}.')
    evidence, own_score = given.pop("evidence", None), given.pop("add_score", None)
    texts = {name: given.pop(name) for name in TEXT_BOXES if name in given}
    shown = _shown_scores(v)
    edits: list[Edit] = []
    for label, score in given.items():
        (edit,) = parse_edits({"op": "set_score", "target": v[label].id, "score": score})
        if isinstance(edit, SetScore) and edit.score != shown[v[label].id]:
            edits.append(edit)
    for side in ("support", "attack"):
        if f"add_{side}" in texts:
            edits += parse_edits(
                {"op": "add", "relation": side, "text": texts[f"add_{side}"], "score": own_score}
            )
    for op in ("expand", "remove"):
        labels = str(texts.get(op, "")).replace(",", " ").split()
        edits += parse_edits([{"op": op, "target": label} for label in labels])
    edits += parse_edits(texts.get("edits", []))
    if "say" in texts or evidence:
        if edits or said:
            raise InputError("Send words or a document on their own, without edits or a decision.")
        return Answer([], author=author, words=storable(str(texts.get("say", ""))), evidence=evidence)
    if not edits and not said:
        raise InputError(f"That answer changes nothing. {HOW}")
    return Answer(edits, DECISIONS.get(said), author, reason)


def _note(value: object) -> str | None:
    return clean_note(str(value)) if value else None
