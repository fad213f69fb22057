"""Read labels and numbers out of what a model said. A reply that holds none is an error, never a guess."""

import math
import re
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

from argllm_graph.errors import ModelError
from argllm_graph.models.requests import Reply

# Below this the model was about to say something else, and the ratio between labels is noise.
LEAST_LABEL_MASS = 0.2
_DECORATION = " \t\n*_`\"'.,:;!()[]Ġ▁"
_SCALE = re.compile(r"(?:between )?\b0%? ?(?:to|and|-|–) ?100\b%?|(?:/|out of) ?100\b", re.IGNORECASE)  # noqa: RUF001
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")

Token = Mapping[str, Any]


def quoted(text: str) -> str:
    return f'"{shorten(text, 80, placeholder="...")}"' if text.strip() else "nothing"


def without_thinking(text: str) -> str:
    """The answer that follows a model's thinking. Some templates leave out the opening tag.

    >>> without_thinking("Hmm, 12?</think> 85"), without_thinking("<think>Hmm, 12")
    ('85', '')
    """
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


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
    start, seen = 0, ""
    tokens = [token for token in tokens if token.get("token")]
    for index, token in enumerate(tokens):
        seen = seen[-8:] + token["token"]
        if "</think>" in seen:
            start, seen = index + 1, ""
    words = [token for token in tokens[start:] if token["token"].strip(_DECORATION)]
    if len(words) > 1 and words[0]["token"].strip().casefold() == "answer":
        del words[0]
    options = (words[0].get("top_logprobs") or words[:1]) if words else []
    masses = [sum(_chance(o) for o in options if _spells(o.get("token") or "", label)) for label in labels]
    return label_shares(labels, masses, said)


def stated_label(labels: Sequence[str], reply: Reply) -> tuple[float, ...]:
    """All probability on the label that the reply begins with, or else plainly ends with."""
    words = re.findall(r"\w+", reply.text)
    for word in words[:1] + ([] if "not" in words or reply.cut_off else words[-1:]):
        if any(
            masses := [float(_spells(word, label) or word.lower() == f"{label.lower()}s") for label in labels]
        ):
            return label_shares(labels, masses, reply.text)
    return label_shares(labels, [], reply.text)


def stated_number(reply: Reply) -> float:
    """A confidence from 0 to 100, as a share.

    >>> [stated_number(Reply(text)) for text in ("85", "On a scale of 0 to 100: **70%**.", "0.9")]
    [0.85, 0.7, 0.9]
    """
    text = _SCALE.sub(" ", reply.text).strip()
    numbers = list(_NUMBER.finditer(text))
    percentages = [number for number in numbers if text[number.end() :].lstrip().startswith("%")]
    leads = bool(numbers) and not text[: numbers[0].start()].strip(_DECORATION)
    candidates = percentages or (numbers[:1] if leads else numbers)
    if len(candidates) == 1 and not reply.refused:
        (number,) = candidates
        value, rest = float(number[0]), text[number.end() :]
        # Of a reply that was cut off, only a number that opens it and is itself complete can be the score.
        whole = not reply.cut_off or (leads and number is numbers[0] and rest not in ("", "."))
        if whole and 0 <= value <= 100:
            return value if "." in number[0] and value <= 1 and not percentages else value / 100
    cause = "refused" if reply.refused else f"said {quoted(reply.text)}" + " and was cut off" * reply.cut_off
    raise ModelError(f"Asked for a score from 0 to 100, the model {cause}. Try again, or try another model.")
