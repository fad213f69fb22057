"""Read a provider's message, and the label or number in it. One that has none is an error, never a guess."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from argllm_graph.errors import ModelError
from argllm_graph.models.requests import Reply
from argllm_graph.verification import Usage

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

REASON_KEYS = ("normalized_finish_reason", "finish_reason", "done_reason", "stop_reason", "stopReason")

# Below this the model was about to say something else, and the ratio between labels is noise.
LEAST_LABEL_MASS = 0.2
_DECORATION = " \t\n*_`\"'.,:;!()[]Ġ▁"
_SCALE = re.compile(r"(?:between )?\b0%? ?(?:to|and|-|–) ?100\b%?", re.IGNORECASE)  # noqa: RUF001
_NUMBER = re.compile(
    r"(?<![\w.,/-])(?P<value>-?\d++(?:[.,]\d++)*+)\**+ ?"
    r"(?:(?P<percent>%|per ?cent)|(?:/|out of) ?(?P<whole>\d++))?",
    re.IGNORECASE,
)
_ANNOUNCES = re.compile(
    r"\b(answer|confiden|scor|rat[ei]|probab|likel|chance|estimat|say|give|sure|certain)[^.\n]{0,80}$"
    r"|(^|[:.\n])\W*$",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(not|cannot|never|neither|nor|whether)\b|n['’]t\b", re.IGNORECASE)  # noqa: RUF001
_THE_CLAIM = "(?:the claim|this claim|it)"
# "For the claim to hold..." and "True or false?" begin with a label and give none.
_IN_PASSING = re.compile(
    rf"\W*+(\w++ or |for (?!{_THE_CLAIM}([.:\n]|$|,? because)|because)\w|no doubt)", re.IGNORECASE
)
_THINK = "think|thinking|thought|reasoning"
_THOUGHTS_START = re.compile(rf"<({_THINK})>|\[THINK\]|<\|channel\|>analysis")
THOUGHTS_END = re.compile(rf"</({_THINK})>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_UNTAGGED_THOUGHTS = re.compile(
    r"\s*((okay|ok|alright|hmm+)\W+(so|let|the user|i need|we need)\b"
    r"|(first, )?the user (is|wants|asks|says)\b"
    r"|we need to (answer|respond|write|decide|produce)\b|thinking process:)",
    re.IGNORECASE,
)

Token = Mapping[str, Any]


def reply_in(message: "BaseMessage", *, as_json: bool = False) -> Reply:
    metadata, counts = message.response_metadata, getattr(message, "usage_metadata", None) or {}
    reasons = {str(metadata.get(key)).lower() for key in REASON_KEYS}
    cut_off = bool(reasons & {"length", "max_tokens"})
    blocked = (metadata.get("prompt_feedback") or {}).get("block_reason")  # Gemini's
    text = without_thinking(message.text, cut_off=cut_off)
    return Reply(
        _json_in(message, text) if as_json else text,
        cut_off=cut_off,
        refused=bool(
            reasons & {"refusal", "content_filter"} or message.additional_kwargs.get("refusal") or blocked
        ),
        usage=Usage(
            calls=1, input_tokens=counts.get("input_tokens", 0), output_tokens=counts.get("output_tokens", 0)
        ),
    )


def _json_in(message: "BaseMessage", text: str) -> str:
    """Some providers' structured output is a tool call. A model that is merely asked may add words."""
    for call in getattr(message, "tool_calls", ()):
        return json.dumps(call["args"], ensure_ascii=False)
    with suppress(ValueError, RecursionError):
        start = text.index("{")
        return text[start : json.JSONDecoder().raw_decode(text, start)[1]]
    return text


def tokens_in(message: "BaseMessage") -> list[Token]:
    """OpenAI's shape is {"content": [dicts]}; Ollama's is a bare list of objects.

    The written token's probability alone cannot weigh one label against another, so that counts as none.
    """
    found = message.response_metadata.get("logprobs")
    listed = found.get("content") if isinstance(found, Mapping) else found
    tokens = [_token(entry) for entry in listed] if isinstance(listed, list) else []
    return tokens if any(token["top_logprobs"] for token in tokens) else []


def _token(entry: Any) -> Token:
    fields = entry if isinstance(entry, Mapping) else getattr(entry, "model_dump", dict)()
    options = [o for o in fields.get("top_logprobs") or [] if o.get("token") and o.get("logprob") is not None]
    return {"token": fields.get("token") or "", "top_logprobs": options}


def quoted(text: str) -> str:
    return f'"{shorten(text, 80, placeholder="...")}"' if text.strip() else "nothing"


def _after_thoughts(text: str) -> int:
    return max((end.end() for end in THOUGHTS_END.finditer(text)), default=0)


def without_thinking(text: str, *, cut_off: bool = False) -> str:
    """The answer that follows a model's thinking. Some templates leave out the opening tag.

    >>> without_thinking("Hmm, 12?</think> 85"), without_thinking("<think>Hmm, 12")
    ('85', '')
    >>> without_thinking("Okay, the user wants 1 number.", cut_off=True)
    ''
    """
    start = _after_thoughts(text)
    if cut_off and not start and _UNTAGGED_THOUGHTS.match(text):
        return ""
    return _THOUGHTS_START.split(text[start:], maxsplit=1)[0].strip()


def label_shares(labels: Sequence[str], masses: Sequence[float], said: str) -> tuple[float, ...]:
    if not (total := sum(masses)) >= LEAST_LABEL_MASS:
        raise ModelError(
            f"Asked for {' or '.join(labels)}, the model said {quoted(said)}. Try another model."
        )
    return tuple(mass / total for mass in masses)


def _spells(token: str, label: str) -> bool:
    word, label = token.strip(_DECORATION).casefold(), label.casefold()
    return word == label or (len(word) > 2 and label.startswith(word))


def _chance(token: Token) -> float:
    """JSON has no minus infinity, so some servers send null for it. Rounding can give just over 0."""
    logprob = token.get("logprob")
    return 0.0 if logprob is None else math.exp(min(logprob, 0))


def token_shares(labels: Sequence[str], tokens: Sequence[Token], said: str) -> tuple[float, ...]:
    """The labels' probabilities at the answer's first word, which comes after any thinking."""
    tokens = [token for token in tokens if token.get("token")]
    written = "".join(token["token"] for token in tokens)
    # The tokens may also cover thoughts that the server kept out of the text.
    start = max(_after_thoughts(written), written.rfind(said))
    ends = accumulate(len(token["token"]) for token in tokens)
    words = [
        token
        for token, end in zip(tokens, ends, strict=True)
        if written[max(start, end - len(token["token"])) : end].strip(_DECORATION)
    ]
    if len(words) > 1 and words[0]["token"].strip().casefold() == "answer":
        del words[0]
    options = (words[0].get("top_logprobs") or []) if words else []
    masses = [sum(_chance(o) for o in options if _spells(o.get("token") or "", label)) for label in labels]
    return label_shares(labels, masses, said)


def stated_label(labels: Sequence[str], reply: Reply) -> tuple[float, ...]:
    """All probability on the label that the reply begins with, or else plainly concludes with.

    >>> stated_label(("For", "Against"), Reply("For this claim, the text speaks against it."))
    (0.0, 1.0)
    """
    label = rf"(?P<label>{'|'.join(map(re.escape, labels))})s?\b"
    opening = re.compile(rf"[\W_]*+(?:answer\W++)?{label}", re.IGNORECASE)
    found = None if _IN_PASSING.match(reply.text) else opening.match(reply.text)
    if not found and not reply.cut_off:
        conclusion = re.split(r"[.!?]\s|\n", reply.text.rstrip(_DECORATION))[-1]
        closing = rf"(?<! or )\b{label}(?: for nor against)?(?: {_THE_CLAIM})?\W*+$"
        found = re.search(closing, conclusion, re.IGNORECASE)
        if found and _NEGATION.search(conclusion, 0, found.start()):
            found = None
    given = found["label"].casefold() if found else None
    return label_shares(labels, [float(label.casefold() == given) for label in labels], reply.text)


def stated_number(reply: Reply) -> float:
    """A confidence from 0 to 100, as a share.

    >>> [stated_number(Reply(text)) for text in ("85", "On a scale of 0 to 100: **70%**.", "0.9")]
    [0.85, 0.7, 0.9]
    """
    text = _SCALE.sub(" ", reply.text).strip()
    numbers = list(_NUMBER.finditer(text))
    shares = [number for number in numbers if number["percent"] or number["whole"] in ("10", "100")]
    listed = re.match(r"\W*1[.)] .*\n\W*2[.)] ", text, re.DOTALL)
    leads = bool(numbers) and not listed and not text[: numbers[0].start()].strip(_DECORATION)
    # A number that stands alone at the start is the answer, whatever figures explain it.
    alone = leads and not re.match(r"\w", text[numbers[0].end() :].lstrip(" "))
    candidates = numbers[:1] if alone else shares or (numbers[:1] if leads else numbers)
    if len(candidates) == 1 and not reply.refused:
        (number,) = candidates
        before, rest = text[: number.start()], text[number.end() :]
        opens = leads and number is numbers[0]
        if reply.cut_off:  # Only a number that opens the reply, and is itself complete, can be the score.
            meant = opens and (rest not in ("", ".") or number["percent"])
        else:  # "Apollo 11 landed." gives no score.
            meant = opens or _ANNOUNCES.search(before[-100:]) or (shares and not rest.strip(_DECORATION))
        if meant and (share := _share(number)) is not None:
            return share
    cause = "refused" if reply.refused else f"said {quoted(reply.text)}" + " and was cut off" * reply.cut_off
    raise ModelError(f"Asked for a score from 0 to 100, the model {cause}. Try again, or try another model.")


def _share(number: re.Match[str]) -> float | None:
    if not re.fullmatch(r"\d+(\.\d+|,\d\d?)?", number["value"]) or number["whole"] not in (None, "10", "100"):
        return None
    value = float(number["value"].replace(",", "."))
    is_fraction = not number["value"].isdigit() and value <= 1 and not number["percent"]
    share = value / int(number["whole"] or (1 if is_fraction else 100))
    return share if share <= 1 else None
