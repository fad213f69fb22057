"""Ask for one level of arguments, all in one round trip."""

import re
import zlib
from dataclasses import replace
from itertools import product

from argllm_graph.models import Reply, Write, total_usage
from argllm_graph.options import Options
from argllm_graph.prompts import Prompts
from argllm_graph.prompts.arguing import AGAINST, FOR, angle
from argllm_graph.resources import Resources
from argllm_graph.sentences import whole_sentences
from argllm_graph.state import Candidate, Topic, Work
from argllm_graph.verification import Relation, Usage, clean_argument, next_id

SENTENCE_TOKENS = 64
PAPER_TOKENS = 128
MORE_ROOM = 4
SIDES: tuple[Relation, ...] = ("support", "attack")

_DECLINES = re.compile(
    r"\W*(none|n/?a|no (convincing |such |valid )?(argument|fact)s?)\W*($|\n|(?<=[.:(-]))"
    r"|(i'?m |i am )?sorry\b|i (cannot|can['’]t|won['’]t|am unable to) (help|assist|provide|argue)",  # noqa: RUF001
    re.IGNORECASE,
)
_HEADING = re.compile(
    rf"^(?:[-*•]\s+|\d\.\s+|\**(?:for|against|(?:\w+ )?argument)\**:\**\s*|(?:{FOR}|{AGAINST})[:,]?\s*)+",
    re.IGNORECASE,
)


def generate(state: Work, resources: Resources) -> Work:
    options, context = Options(**state["inquiry"]["options"]), state["inquiry"]["context"]
    slots = list(product(state["topics"], SIDES, range(options.breadth)))
    requests = [request_for(*slot, context, options, resources.prompts) for slot in slots]
    replies = resources.model.ask(requests)
    usage = Usage(**state["usage"]) + total_usage(replies)

    if short := [i for i, reply in enumerate(replies) if not reply.refused and not text_of(reply, options)]:
        roomier = [replace(requests[i], max_tokens=requests[i].max_tokens * MORE_ROOM) for i in short]
        for i, reply in zip(short, resources.model.ask(roomier), strict=True):
            replies[i], usage = reply, usage + reply.usage

    candidates, dropped, topics = list(state["candidates"]), list(state["dropped"]), []
    labels = {candidate["id"] for candidate in candidates}
    known = [*candidates, *(state["verification"] or {}).get("arguments", [])]
    seen = {gist(statement["text"]) for statement in known}
    for (topic, side, _), reply in zip(slots, replies, strict=True):
        text = text_of(reply, options)
        if reason := reason_to_drop(reply, text, set() if options.paper else seen):
            dropped.append(
                {"parent": topic["id"], "relation": side, "reason": reason, "text": reply.text or None}
            )
            continue
        candidate: Candidate = {
            "id": next_id(topic["id"], side, labels),
            "parent": topic["id"],
            "parent_text": topic["text"],
            "relation": side,
            "text": clean_argument(text),
            "origin": "model",
            "truncated": options.paper and reply.cut_off,
        }
        candidates.append(candidate)
        labels.add(candidate["id"])
        seen.add(gist(text))
        if topic["levels"] > 1:
            topics.append(Topic(id=candidate["id"], text=candidate["text"], levels=topic["levels"] - 1))
    return {
        "topics": topics,
        "candidates": candidates,
        "dropped": dropped,
        "usage": usage.to_dict(),
        "next": "generate" if topics else "score",
    }


def request_for(
    topic: Topic, side: Relation, index: int, context: str | None, options: Options, prompts: Prompts
) -> Write:
    index += topic.get("asked_before", 0)
    template = getattr(prompts, f"paper_{side}" if options.paper else side)
    prompt = template.fill(context, statement=topic["text"], angle=angle(index))
    seed = zlib.crc32(repr((prompt, index)).encode())
    if options.paper:
        return Write(prompt, PAPER_TOKENS, seed=seed)
    return Write(prompt, SENTENCE_TOKENS, until="sentence", seed=seed if index else None)


def text_of(reply: Reply, options: Options) -> str:
    """The argument in a reply: its whole sentences, or under the paper's preset all of it."""
    if options.paper:
        return reply.text
    text = " ".join(_HEADING.sub("", whole_sentences(reply.text) if reply.cut_off else reply.text).split())
    if not re.search(r"\w", text):
        return ""
    if text.startswith("of "):
        return f"That is because {text}"
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def gist(text: str) -> str:
    """What two wordings of one statement share.

    >>> gist("Yes, the bats are blind!") == gist("Bats are blind.")
    True
    """
    fillers = {"a", "an", "the", "indeed", "yes", "actually", "really"}
    return " ".join(word for word in re.findall(r"\w+", text.casefold()) if word not in fillers)


def reason_to_drop(reply: Reply, text: str, seen: set[str]) -> str | None:
    if reply.refused or _DECLINES.match(text):
        return "declined"
    if not text:
        return "unfinished"
    return "repeat" if gist(text) in seen else None
