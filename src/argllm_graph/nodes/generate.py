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
from argllm_graph.verification.fields import MAX_ARGUMENT

SENTENCE_TOKENS = 64
PAPER_TOKENS = 128
MORE_ROOM = 4
LONGEST_REPLY = MAX_ARGUMENT - len("That is because ")
SIDES: tuple[Relation, ...] = ("support", "attack")

_DECLINES = re.compile(
    r"\W*+(none|n/?a|no (convincing |such |valid )?(argument|fact)s?)"
    r"(\W*+$|[ *_\"']*+([\n.,:(\u2013\u2014]|- ))"
    r"|(i['\u2019]?m |i am )?sorry\b|i apologi[sz]e\b"
    r"|i know (of )?no\b|i (do not|don['\u2019]t) know (of )?any\b"
    r"|i( cannot| can['\u2019]t| won['\u2019]t|( am|['\u2019]m) (unable|not able) to) "
    r"(help|assist|provide|argue|write|support|comply|fulfil|generate|think of|in good)",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"^(?:[-*•]\s+|\d\.\s+|\**(?:for|against|(?:\w+ )?argument)\**:\**\s*"
    r"|(?:(?:sure|certainly|okay|of course)[!,.] )?here(?: is|['\u2019]s) [^:\n]{1,80}:\s*"
    rf"|\**(?:{FOR}|{AGAINST})[:,]?\**\s*)+",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]*)["\u201d]')


def generate(state: Work, resources: Resources) -> Work:
    options, context = Options(**state["inquiry"]["options"]), state["inquiry"]["context"]
    slots = list(product(state["topics"], SIDES, range(options.breadth)))
    requests = [request_for(*slot, context, options, resources.prompts) for slot in slots]
    replies = list(map(within_limit, resources.model.ask(requests)))
    usage = Usage(**state["usage"]) + total_usage(replies)

    if short := [i for i, reply in enumerate(replies) if is_unfinished(reply, options)]:
        roomier = [replace(requests[i], max_tokens=requests[i].max_tokens * MORE_ROOM) for i in short]
        for i, reply in zip(short, resources.model.ask(roomier), strict=True):
            replies[i], usage = within_limit(reply), usage + reply.usage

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


def within_limit(reply: Reply) -> Reply:
    """A server that ignores the cap may write more than a record holds, which is then cut off here."""
    if len(reply.text) <= LONGEST_REPLY:
        return reply
    return replace(reply, text=reply.text[:LONGEST_REPLY], cut_off=True)


def is_unfinished(reply: Reply, options: Options) -> bool:
    return reason_to_drop(reply, text_of(reply, options), set()) == "unfinished"


def text_of(reply: Reply, options: Options) -> str:
    """The argument in a reply: its whole sentences, or under the paper's preset all of it."""
    if options.paper:
        return reply.text if re.search(r"\w", reply.text) else ""
    text = _HEADING.sub("", whole_sentences(reply.text) if reply.cut_off else reply.text)
    if quoted := _QUOTED.fullmatch(text):
        text = _HEADING.sub("", quoted[1])
    text = " ".join(text.split())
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
    if reply.refused or _DECLINES.match(text) or _DECLINES.match(reply.text):
        return "declined"
    if not text:
        return "unfinished"
    return "repeat" if gist(text) in seen else None
