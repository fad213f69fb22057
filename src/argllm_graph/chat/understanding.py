"""Decide what a message is: a claim, a question about the verdict, an objection or small talk."""

import re
from collections.abc import Callable

from argllm_graph.chat import answers
from argllm_graph.chat.state import Chat
from argllm_graph.models import Model
from argllm_graph.objections import Reading, interpret
from argllm_graph.objections.clauses import is_question, is_small_talk
from argllm_graph.objections.mentions import Marker
from argllm_graph.objections.phrases import any_of, has, plain, statement, without_lead_in
from argllm_graph.objections.reading import Unclear
from argllm_graph.objections.referee import Referee
from argllm_graph.objections.suppositions import supposition
from argllm_graph.objections.targets import Targets
from argllm_graph.verification import CLAIM, Verification
from argllm_graph.verification.fields import MAX_NOTE
from argllm_graph.verifier import Verifier

_NEW_CLAIM = re.compile(
    r"(?is)(?:(?:ok|now|next|please|can you|could you),? )*(?:/?(?:verify|fact[- ]?check|check(?= "
    r"(?:that|if|whether|this)|:))"
    r"(?: (?:that|if|whether|this(?: claim)?(?=:)|the claim(?: that)?))?:?|"
    r"(?:new|next|another) claim:?|claim:"
    r"|is it true(?: that|:)?) +(?P<claim>.+)"
)
_HELP = r"^/?(?:help|\?|what can (?:you|i) (?:do|say|ask)|how does this work|who are you|what are you)\W*$"
_ACCEPT = (
    r"^(?:(?:yes|ok|okay|please),? )*(?:do (?:it|that)|apply(?: it| that)?|make (?:it so|that change))\W*$"
)
_FLIP = any_of("""
    change (?:your|its) mind, what would it take, (?:convince|persuade) you, flip, overturn,
    (?:what|how|which) ~ (?:change|reverse|alter|swing) ~ (?:verdict|result|outcome|answer|conclusion|it
    |that), (?:what|how) ~ (?:make|get|be|become|turn) ~ (?:true|false|undecided),
    (?:have|need|has|needs) to (?:change|happen)
""")
_WHY = any_of("""
    ^why\\W*$, why (?:not|so|is (?:that|it|this)|do you|did you|would you|true|false|undecided|that),
    how come, how so, ^explain\\W*$, explain (?:that|this|it|why|yourself), are you sure,
    how (?:sure|confident|certain), how do you know, verdict, reasoning, (?:matter|count)\\w* (?:the )?most,
    most (?:important|influential), your (?:answer|conclusion|reasons?), ^really,
    (?:which|what) ~ (?:arguments?|points?|evidence), what makes you, how did you, tell me (?:why|more),
    justify
""")
_SHOW = (
    r"^/?(?:show|tree|status|(?:show|list|print)(?: me)? (?:it|(?:the |all )?"
    r"(?:tree|arguments|verdict|graph))(?: again)?)\W*$"
)
_HISTORY = (
    r"^/?(?:(?:show|list)(?: me)? )?(?:the |my )?(?:history|edits|changes)\W*$|^what "
    r"(?:has|have \w+|did \w+) changed?"
)


def say(*lines: str) -> Chat:
    return {"move": {"node": "answer", "lines": list(lines)}}


def understand(words: str, v: Verification | None, state: Chat, verifier: Verifier) -> Chat:
    def model() -> Model:
        return verifier.resources.model

    text = plain(words[:MAX_NOTE])
    if not text or has(_HELP, text):
        return say(*answers.HELP)
    if (named := _NEW_CLAIM.fullmatch(words)) and not (v and named["claim"].strip(".?") in v):
        return _claim(statement(named["claim"]))
    if v is None:
        if (
            is_question(text)
            or is_small_talk(text)
            or has(rf"{_SHOW}|{_HISTORY}|^undo\b|^\w+ [sa]\d\b", text)
        ):
            return say('There is no verdict yet. State a claim, such as "Bats are blind."')
        return _claim(words)
    if len(words) > MAX_NOTE and not words.startswith(("{", "[")):
        return say(f"That has {len(words):,} characters. Say it in {MAX_NOTE:,} or fewer.")
    if state.get("offered") and has(_ACCEPT, text):
        return {"move": {"node": "contest", "edits": state["offered"]}}
    if has(_SHOW, without_lead_in(text)):
        return {"move": {"node": "answer", "show": True}}
    if has(_HISTORY, without_lead_in(text)):
        return say(*answers.history(v))
    if (request := supposition(words)) and _wonders(text):
        return _suppose(interpret(request, v, model), v, verifier)
    if is_small_talk(text) and not has(r"^\w+\?$", text):
        return say(
            f'The verdict stands at {v.verdict}. Ask "why?", object to an argument, or state another claim.'
        )
    return _object(words, v, state.get("unfinished"), model)


def _wonders(text: str) -> bool:
    """Unlike "could you drop A1 if possible?"."""
    courteous = has(r"\b(?:(?:can|could) you|if (?:you (?:can|could)|possible))\b", text)
    return has(r"^(?:suppos|imagin|assum)|\bwhat\b|\btell\b", text) or (is_question(text) and not courteous)


def _claim(claim: str) -> Chat:
    return {"move": {"node": "verify", "claim": claim}}


def _suppose(reading: Reading, v: Verification, verifier: Verifier) -> Chat:
    if not reading.edits:
        return say(f'{reading.question} To try a change out, ask "what if {v.arguments[-1].id} were false?"')
    lines = answers.what_if(v, reading.edits, verifier.contest(v, reading.edits))
    return say(*lines) | Chat(offered=[edit.to_dict() for edit in reading.edits])


def _object(words: str, v: Verification, unfinished: str | None, model: Callable[[], Model]) -> Chat:
    reading = interpret(words, v, model)
    if not reading.edits:
        if is_question(words):
            return _answer(words, v, model)
        if unfinished and (unfinished.endswith(":") or len(words.split()) <= (2 if reading.unrelated else 8)):
            completed = f"{unfinished} {words}"[:MAX_NOTE]
            if (both := interpret(completed, v, model)).edits:
                reading = both
    if reading.edits:
        return {"move": {"node": "contest", "edits": [edit.to_dict() for edit in reading.with_reasons()]}}
    if reading.unrelated:
        return _claim(words)
    awaits_text = has(r"^What should (?:the new argument|\S+) say", reading.question or "")
    return say(reading.question or "") | {"unfinished": words.rstrip(".:! ") + (":" if awaits_text else ".")}


def _answer(words: str, v: Verification, model: Callable[[], Model]) -> Chat:
    text, marker, targets = plain(words), Marker(v), Targets(v, Referee(model))
    mentions = [mention for mention in marker.mentions(marker.mark(text)) if mention.label != CLAIM]
    if has(_FLIP, text) and not has(r"^why\b", text):
        return say(*answers.flips(v))
    try:
        labels = [label for mention in mentions for label in targets.of(mention)]
    except Unclear as unclear:
        return say(str(unclear))
    if not labels and not has(_WHY, text) and (echo := targets.sharing_words(text)):
        labels = [echo.id]
    if labels:
        lines = [line for label in dict.fromkeys(labels) for line in answers.about(v, label)]
        return say(*lines) | {"unfinished": f"{labels[0]}." if len(labels) == 1 else None}
    if has(_WHY, text) or has(r"\bthe claim\b", text) or (text.startswith("why") and targets.on_topic(text)):
        return say(*answers.why(v))
    return say(
        "I answer only from this verdict's arguments. To have something else checked, state it as a claim."
    )
