"""What the entailment model's answers mean for an argument and a context.

It says whether a text proves a statement, which is more than being a reason for it. So it calls most good
arguments neutral, and it finds contradictions between texts that are merely about different things.
The numbers here allow for both. They were chosen on the tuning data named in docs/accuracy.md.
"""

from typing import TYPE_CHECKING, NamedTuple

from argllm_graph.sentences import sentence_spans, terms

if TYPE_CHECKING:
    from argllm_graph.models.local.entailment import Entailment

NEUTRAL_THAT_COUNTS = 0.25
SURE = 0.9
CONTEXT_CHARACTERS = 600


class Sides(NamedTuple):
    """How likely a text is to speak for a statement, against it, or neither."""

    support: float
    attack: float
    neither: float


def _read(entailment: "Entailment", text: str, statement: str) -> Sides:
    return Sides(*entailment.read([(text, statement)])[0])


def shared_words(text: str, statement: str) -> float:
    """The share of the statement's words that the text has too.

    >>> shared_words("Fruit bats see well.", "The bat is blind.")
    0.5
    """
    has, needs = map(set, terms([text, statement]))
    return len(has & needs) / max(len(needs), 1)


def argument_sides(entailment: "Entailment", argument: str, parent: str) -> Sides:
    """Part of "neither" is shared out between the sides, in the ratio that they already have."""
    support, attack, neither = _read(entailment, argument, parent)
    gain = 1 + NEUTRAL_THAT_COUNTS * neither / (support + attack)
    return Sides(support * gain, attack * gain, (1 - NEUTRAL_THAT_COUNTS) * neither)


def truth_given(entailment: "Entailment", context: str, statement: str, belief: float) -> float:
    """A small model overlooks its context. Where that plainly settles a statement, it outranks the belief."""
    excerpt = _excerpt(context, statement)
    if shared_words(excerpt, statement) < 0.5:
        return belief
    support, attack, neither = _read(entailment, excerpt, statement)
    return support + neither * belief if max(support, attack) >= SURE else belief


def _excerpt(context: str, statement: str) -> str:
    """The sentences that share the most words with the statement, in their own order."""
    sentences = [context[start:end] for start, end in sentence_spans(context)]
    needs, *words = map(set, terms([statement, *sentences]))
    kept, room = [], CONTEXT_CHARACTERS
    for i in sorted(range(len(sentences)), key=lambda i: -len(words[i] & needs)):
        if words[i] & needs and len(sentences[i]) <= room:
            kept.append(i)
            room -= len(sentences[i])
    return " ".join(sentences[i] for i in sorted(kept))
