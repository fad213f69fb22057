"""Ask for one level of arguments, all in one round trip."""

import re
import zlib
from dataclasses import replace
from typing import NamedTuple

from argllm_graph.models import Reply, Write, total_usage
from argllm_graph.options import Options, Procedure
from argllm_graph.prompts import Prompts
from argllm_graph.prompts.arguing import AGAINST, DECLINE, FOR, SOURCING, angle
from argllm_graph.resources import Resources
from argllm_graph.sentences import whole_sentences, wording
from argllm_graph.state import Candidate, State, Topic
from argllm_graph.verification import Relation, Usage, clean_argument, next_id
from argllm_graph.verification.fields import MAX_ARGUMENT

MORE_ROOM = 4
LONGEST_REPLY = MAX_ARGUMENT - len("That is because ")
SIDES: tuple[Relation, ...] = ("support", "attack")

# These find markup and the words that the prompts asked for. `judging` reads a refusal in other words.
_DECLINED = re.compile(rf"\W*+{DECLINE}(\W*+$|[ *_\"']*+([\n.,:(\u2013\u2014]|- ))", re.IGNORECASE)
_LEAD = re.compile(rf"(?:{FOR}|{AGAINST})[:,]?\**\s*", re.IGNORECASE)
_MARKUP = re.compile(r'(?:[-*•]\s+|\d\.\s+)*+(?:["\u201c]([^"\u201c\u201d]*)["\u201d]|(.*))', re.DOTALL)


class Slot(NamedTuple):
    """One argument to ask for. Without a side, the model says what it knows, and scoring finds the side."""

    topic: Topic
    side: Relation | None
    number: int


def generate(state: State, resources: Resources) -> State:
    options, context = Options(**state["inquiry"]["options"]), state["inquiry"]["context"]
    procedure = options.procedure
    recalls = resources.profile.recalls and procedure.reads_arguments
    slots = [slot for topic in state["topics"] for slot in slots_for(topic, options.breadth, recalls)]
    requests = [request_for(slot, context, procedure, resources.prompts) for slot in slots]
    replies = list(map(within_limit, resources.model.ask(requests)))
    usage = Usage(**state["usage"]) + total_usage(replies)

    if short := [i for i, r in enumerate(replies) if not declines(r) and not text_of(r, procedure)]:
        roomier = [replace(requests[i], max_tokens=requests[i].max_tokens * MORE_ROOM) for i in short]
        for i, reply in zip(short, resources.model.ask(roomier), strict=True):
            replies[i], usage = within_limit(reply), usage + reply.usage

    candidates, dropped, topics = list(state["candidates"]), list(state["dropped"]), []
    labels = {candidate["id"] for candidate in candidates}
    known = [*candidates, *(state["verification"] or {}).get("arguments", [])]
    seen = {wording(statement["text"]) for statement in known}
    for (topic, side, _), reply in zip(slots, replies, strict=True):
        text = text_of(reply, procedure)
        if declines(reply) or not text or (procedure.reads_arguments and wording(text) in seen):
            reason = "declined" if declines(reply) else "repeat" if text else "unfinished"
            dropped.append(
                {"parent": topic["id"], "relation": side, "reason": reason, "text": reply.text or None}
            )
            continue
        candidate: Candidate = {
            "id": next_id(topic["id"], side or "support", labels),
            "parent": topic["id"],
            "parent_text": topic["text"],
            "relation": side,
            "text": clean_argument(text),
            "origin": "model",
            "truncated": reply.cut_off and procedure.until is None,
        }
        candidates.append(candidate)
        labels.add(candidate["id"])
        seen.add(wording(text))
        if topic["levels"] > 1:
            topics.append(Topic(id=candidate["id"], text=candidate["text"], levels=topic["levels"] - 1))
    return {"topics": topics, "candidates": candidates, "dropped": dropped, "usage": usage.to_dict()}


def slots_for(topic: Topic, breadth: int, recalls: bool) -> list[Slot]:
    before = topic.get("asked_before", 0)
    sided = [Slot(topic, side, before + n) for side in SIDES for n in range(breadth)]
    return [Slot(topic, None, 0), *sided] if recalls and not before else sided


def request_for(slot: Slot, context: str | None, procedure: Procedure, prompts: Prompts) -> Write:
    template = getattr(prompts, procedure.prompt_prefix + (slot.side or "recall"))
    prompt = template.fill(context, statement=slot.topic["text"], angle=angle(slot.number))
    seed = zlib.crc32(repr((prompt, slot.number)).encode()) if slot.number or procedure.samples else None
    return Write(prompt, procedure.tokens, procedure.until, seed, avoid=SOURCING * procedure.reads_arguments)


def within_limit(reply: Reply) -> Reply:
    """A server that ignores the cap may write more than a record holds, which is then cut off here."""
    if len(reply.text) <= LONGEST_REPLY:
        return reply
    return replace(reply, text=reply.text[:LONGEST_REPLY], cut_off=True)


def declines(reply: Reply) -> bool:
    return reply.refused or bool(_DECLINED.match(reply.text))


def text_of(reply: Reply, procedure: Procedure) -> str:
    """The argument in a reply: all of it, or where a sentence was asked for, its whole sentences."""
    text = reply.text
    if procedure.until:
        text = whole_sentences(text) if reply.cut_off else text
        before, *after = _LEAD.split(text, maxsplit=1)
        if after:
            text = (
                after[0].removesuffix('"').removesuffix("\u201d")
                if before.endswith(('"', "\u201c"))
                else after[0]
            )
        bare = _MARKUP.fullmatch(" ".join(text.split()))
        text = bare[bare.lastindex or 0] if bare else text
        if text.startswith("of "):
            text = f"That is because {text}"
        elif text.partition(" ")[0].islower():
            text = text[0].upper() + text[1:]
    return text if re.search(r"\w", text) else ""
