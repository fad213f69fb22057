"""Which passages say the same thing.

A similarity threshold cannot tell a typing error from a "not", so passages are compared word for word,
after the differences that carry no meaning have been taken out.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from argllm_graph.evidence.ranking import UNSPACED, pattern
from argllm_graph.sentences import sentence_spans
from argllm_graph.verification import Source

# A number keeps its sign and separators, and symbols such as $, < and % count as words.
_WORD = (
    rf"(?:(?<!\w)[-.]{{1,2}})?\d+(?:[.,:/-]\d+)*|[{UNSPACED}]|[\w--\d_{UNSPACED}]+|[\p{{S}}\p{{No}}%‰?--`|]"
)
_MARKS = str.maketrans({"\u2019": "'", "\u2212": "-", "\u2013": "-", "\uff1f": "?", "\u00ad": None})
_REWRITES = [
    (re.compile(old), new)
    for old, new in {
        r"(?<=[a-z.,])(?:\[(?:\d{1,3}|citation needed)\])+": " ",
        r"\bcan(?:no|')t\b": "can not",
        r"\bwon't\b": "will not",
        r"n't\b": " not",
        r"\bper ?cent\b": "%",
        r"&": " and ",
        r"\ban\b": "a",
        r"\b(?:the|also|indeed)\b|'": "",
    }.items()
]


def _words(text: str) -> str:
    text = unicodedata.normalize("NFC", text).casefold().translate(_MARKS)
    for old, new in _REWRITES:
        text = old.sub(new, text)
    return " ".join(pattern(_WORD).findall(text))


@dataclass
class _Wording:
    passage: Source

    @cached_property
    def words(self) -> str:
        return _words(self.passage.quote)

    @cached_property
    def sentences(self) -> str:
        text = self.passage.quote
        return "\n".join(["", *filter(None, (_words(text[a:b]) for a, b in sentence_spans(text))), ""])

    def holds(self, other: "_Wording") -> bool:
        """Only whole sentences count: "It is a myth that bats are blind" does not hold "Bats are blind"."""
        return other.words in self.words and (other.words == self.words or other.sentences in self.sentences)


def distinct(passages: Iterable[Source], limit: int) -> tuple[list[Source], int]:
    """The first `limit` distinct passages, and how many were taken from `passages` to find them.

    Of equals the first stays. A passage that holds earlier ones takes the place of the first of them.
    """
    kept: list[_Wording] = []
    taken = 0
    for passage in passages:
        new = _Wording(passage)
        if not any(old.holds(new) for old in kept):
            held = [place for place, old in enumerate(kept) if new.holds(old)]
            if not held and len(kept) == limit:
                break
            kept = [old for place, old in enumerate(kept) if place not in held]
            kept.insert(held[0] if held else len(kept), new)
        taken += 1
    return [wording.passage for wording in kept], taken
