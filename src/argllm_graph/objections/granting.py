"""From everything wished for an argument to one edit of it."""

from collections.abc import Sequence
from dataclasses import replace

from argllm_graph.objections.amounts import stepped
from argllm_graph.objections.intents import Intent
from argllm_graph.objections.reading import Unclear
from argllm_graph.verification import Argument, Edit, Expand, Remove, SetRelation, SetScore
from argllm_graph.verification.words import name


def settled(target: str, intents: Sequence[Intent]) -> Intent | None:
    """An order outranks an opinion, a number outranks "weaker", and a refusal cancels what came before it."""
    live: list[Intent] = []
    for intent in intents:
        if intent.kind == "keep":
            live = [earlier for earlier in live if not _refuses(intent, earlier)]
        elif intent.kind not in ("nod", "vague"):
            live.append(intent)
    orders = [intent for intent in live if intent.ordered]
    if orders or any(intent.kind == "keep" for intent in intents):
        live = orders
    elif all(intent.direction <= 0 for intent in live):
        live = [intent for intent in live if intent.kind == "remove"] or live
    if all(intent.kind == "score" for intent in live):
        direction = next((intent.direction for intent in live if intent.direction), 0)
        live = [replace(intent, direction=direction) for intent in live if intent.amount] or live
    if len({(intent.kind, intent.direction, intent.amount, intent.relation) for intent in live}) > 1:
        raise Unclear(f"That asks for two different things for {name(target)}. Which should it be?")
    return max(live, key=lambda intent: intent.degree != "plainly", default=None)


def _refuses(refusal: Intent, earlier: Intent) -> bool:
    return refusal.spares in (None, earlier.kind) and refusal.direction in (0, earlier.direction)


def edit_for(intent: Intent, argument: Argument) -> Edit | None:
    target = argument.id
    if intent.kind == "remove":
        return Remove(target=target)
    if intent.kind == "expand":
        return Expand(target=target)
    if intent.kind == "reword":
        raise Unclear(f'What should {target} say? Write, for example: reword {target} as "New text."')
    if intent.kind == "side":
        relation = intent.relation or ("attack" if argument.relation == "support" else "support")
        return None if relation == argument.relation else SetRelation(target=target, relation=relation)
    if intent.amount:
        score = intent.amount.applied(argument.base_score, intent.direction)
        only_describes = not intent.ordered and abs(score - argument.base_score) < 0.005
        return None if only_describes else SetScore(target=target, score=score)
    score = stepped(argument.base_score, intent.direction, intent.degree)
    if score == argument.base_score:
        raise Unclear(f"The base score of {name(target)} is {score:g} already. What else should change?")
    return SetScore(target=target, score=score)
