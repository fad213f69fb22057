"""Cut out the requests that bring text of their own: a new argument, or a new wording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from argllm_graph.objections.additions import KIND, SCORED, Addition, announced, introduced
from argllm_graph.objections.amounts import value_of
from argllm_graph.objections.intents import ORDER
from argllm_graph.objections.lexicon import REWORD
from argllm_graph.objections.mentions import ID
from argllm_graph.objections.phrases import has, masked, plain, statement, without_lead_in
from argllm_graph.sentences import sentence_spans

# What may part an opening from its text, the surest first.
_SEPARATORS = [
    r': *|(?=")',
    r" -+ | ?— ?",
    r" is that ",
    r"(?i) (?:that says|namely that|that|saying that|saying|namely|because|why),? (?!counts |supports )",
    r", | with ",
]
# An opening is short, so only so many places of each kind need trying.
_MOST_CUTS = 4
_NEXT_ORDER = re.compile(
    r"(?:[,;]|,? and|,? then)(?: also| then| please)* "
    rf"(?=(?:{ORDER}|set|add) (?:{ID}|the (?:\w+ ){{0,3}}{KIND}|an? (?:\w+ )?{KIND}))",
    re.IGNORECASE,
)
_REWORDING = re.compile(
    rf"(?:{REWORD}|(?:change|edit|update|fix|correct) the (?:text|wording) (?:of|in|for)) (.+?)"
    r"(?: (?:as|to|to say|to read|so (?:that )?it (?:says|reads)|like this|with))?"
    r"|(?:change|edit|update|make|have) (.+?)(?: to say| say| to read| read|'s (?:text|wording) to)"
    r"|(.+?) (?:should|ought to) (?:\w+ )?(?:say|read|be (?:reworded|rephrased|rewritten)(?: as| to)?)"
)


@dataclass(frozen=True)
class Rewording:
    target: str
    text: str


Piece = str | Addition | Rewording


def pieces(words: str) -> list[tuple[Piece, str]]:
    """The additions, the rewordings and the stretches between them, in order, each with its words."""
    found: list[tuple[Piece, str]] = []
    for sentence in _sentences(words):
        last, said = found[-1] if found else (None, "")
        both = f"{said} {sentence}"
        if isinstance(last, Addition) and (scored := SCORED.fullmatch(sentence)):
            found[-1] = replace(last, score=value_of(scored["number"])), both
        elif isinstance(last, Addition) and not last.relation and (added := announced(both)):
            found[-1] = replace(last, relation=added.relation), both
        elif isinstance(last, str) and (added := _across(last, sentence)):
            found[-1] = added, both
        else:
            found += _within(sentence)
    return found


def _across(first: str, second: str) -> Addition | None:
    """An argument in one sentence, and what to do with it in the other."""
    return None if _piece(second) else announced(f"{first} {second}") or introduced(first, second)


def _sentences(words: str) -> Iterator[str]:
    # The claim's id may end a sentence, where a lone capital would be taken for an initial.
    for start, end in sentence_spans(masked(words).replace("C.", "c.")):
        sentence = words[start:end]
        cuts = [
            0,
            *(at for cut in _NEXT_ORDER.finditer(masked(sentence)) for at in cut.span()),
            len(sentence),
        ]
        parts = [sentence[begin:stop] for begin, stop in zip(cuts[::2], cuts[1::2], strict=True)]
        yield from parts if len(parts) > 1 and any(map(_piece, parts)) else [sentence]


def _within(sentence: str) -> list[tuple[Piece, str]]:
    for start, end in [(0, 0), *_cuts(r"(?:[,;]| and| but) ", sentence)]:
        before, rest = sentence[:start], sentence[end:]
        if has(r"^(?:what if|if|suppose|why|do not add)\b", plain(before)):
            break
        if piece := _piece(rest):
            return [(before, before), (piece, rest)] if before else [(piece, rest)]
    return [(sentence, sentence)]


def _cuts(separator: str, sentence: str) -> list[tuple[int, int]]:
    return [cut.span() for cut in islice(re.finditer(separator, masked(sentence)), _MOST_CUTS)]


def _piece(sentence: str) -> Addition | Rewording | None:
    if added := announced(sentence):
        return added
    for start, end in (cut for separator in _SEPARATORS for cut in _cuts(separator, sentence)):
        opening, text = sentence[:start], sentence[end:]
        if piece := _rewording(opening, text) or introduced(opening, text):
            return piece
    for _, end in _cuts(r" (?:as|to|say|read) (?!say |read )", sentence):
        if reworded := _rewording(sentence[:end], sentence[end:]):
            return reworded
    return None


def _rewording(opening: str, text: str) -> Rewording | None:
    opening = without_lead_in(plain(opening))
    match = _REWORDING.fullmatch(opening)
    if not match and text.startswith('"'):
        match = re.fullmatch(r"(?:change|replace) (.+?) (?:to|with)", opening)
    if not match or len(re.findall(r"[^\W\d]{2,}", text)) < 2 or has(r"^(?:be|make|something|sound)\b", text):
        return None
    return Rewording(next(filter(None, match.groups())), statement(text))
