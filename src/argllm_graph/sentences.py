"""Where sentences begin and end."""

import re
from itertools import pairwise

import sentencex

Span = tuple[int, int]

# A text's language is not known, so a full stop must end a sentence in both: "Capt. Reyes", "9. Mai".
_LANGUAGES = ("en", "de")
_BLOCK = re.compile(r"\n[ \t\r]*+\n|\n(?=[ \t]*+(?:[-*•#]|\d{1,3}[.)]\s))")
_LIST_NUMBER = re.compile(r"^\s*+\d{1,3}\.")
_CITATION = r"\[[^\[\]\s]{1,20}\]"
_CLOSERS = "\"'”’»)*_」』"  # noqa: RUF001
# The splitter takes quadratic time to pair these, and would keep a quoted page in one piece.
_PAIRED = re.compile(rf"(?<=[.!?])(?:{_CITATION})++|(?<!\w)['’]|['’](?!\w)|[\"“”„«»‘()\[\]*`「」『』\s]")  # noqa: RUF001
_TRAILING = re.compile(rf"(?:[{_CLOSERS}]|{_CITATION}|\])*+")
_STOP = re.compile(rf"[.!?。！？।]{_TRAILING.pattern}\Z")  # noqa: RUF001


def sentence_spans(text: str) -> list[Span]:
    """The start and end of each sentence, list item or heading. A line end alone ends none.

    >>> sentence_spans("Capt. Reyes is 2.5 m tall. Is he?")
    [(0, 26), (27, 33)]
    """
    cuts = [0]
    for start, end in pairwise([0, *(match.end() for match in _BLOCK.finditer(text)), len(text)]):
        cuts += [start + at for at in _ends(text[start:end])] + [end]
    return [trimmed(text, (start, end)) for start, end in pairwise(cuts) if text[start:end].strip()]


def _ends(block: str) -> list[int]:
    """Where each sentence but the last ends, with its closing quotes and citation marks."""
    bare = block.encode(errors="replace").decode()
    for marks in (_LIST_NUMBER, _PAIRED):
        bare = marks.sub(lambda match: " " * len(match[0]), bare)
    found = [
        {
            sentence["start_index"] + len(sentence["text"].rstrip())
            for sentence in sentencex.get_sentence_boundaries(language, bare)[:-1]
        }
        for language in _LANGUAGES
    ]
    trailing = (_TRAILING.match(block, end) for end in set.intersection(*found))
    return sorted({match.end() for match in trailing if match})


def trimmed(text: str, span: Span) -> Span:
    """The span without the white space at its ends."""
    part = text[span[0] : span[1]]
    return span[1] - len(part.lstrip()), span[0] + len(part.rstrip())


def whole_sentences(text: str) -> str:
    """Text that was cut off, without its unfinished last sentence.

    >>> whole_sentences("Bats can see. They weigh 2.")
    'Bats can see.'
    """
    may_be_decimal = re.search(r"\d\.\Z", text)
    # The last sentence is whole if another could begin after it.
    ends = [end for _, end in sentence_spans(text if may_be_decimal else f"{text} Anna")[:-1]]
    stopped = [end for end in ends if _STOP.search(text, max(0, end - 60), end)]
    return text[: stopped[-1]].strip() if stopped else ""
