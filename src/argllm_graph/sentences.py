"""Where sentences begin and end, and the words by which they are searched."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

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

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Lucene's stop words. In a small collection one of them can be rare, and would then count for much.
_STOP_WORDS = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there "  # noqa: SIM905
    "these they this to was will with".split()
)
_WORD = "|".join(
    [
        r"\(\p{Sc}?[\d.,]++(?:%|\s?\p{L}++)?\)",  # A loss, as accountants write it.
        # A number, with its sign and any mark for feet or inches.
        r"(?:(?<!\w)[-\u2013.]{1,2}\p{Sc}?)?\d+(?:[.,:/-]\d+)*['\"\u2019\u201d\u2032\u2033]?",
        rf"[{_UNSPACED}]",
        r"\p{L}{1,3}[-\u2013](?![\w-])",  # A grade, such as AA-.
        rf"[\w--\d_{_UNSPACED}]+",
        r"[\p{S}\p{No}%‰?#]|!(?==)",
    ]
)
_UNIT = r"(?<=\d\s?)\p{L}{1,4}(?!\p{L})"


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


@cache
def _pattern(source: str) -> Any:
    """Compiled by `regex`, which knows scripts, and keeps vowel signs inside their words as `re` does not."""
    import regex

    return regex.compile(source, regex.VERSION1)


def terms(texts: Iterable[str]) -> Iterator[list[str]]:
    """English stems without accents. Scripts without spaces give their characters and pairs of them.

    >>> list(terms(["The cafés opened", "蝙蝠"]))
    [['cafe', 'open'], ['蝙', '蝠', '蝙蝠']]
    """
    from Stemmer import Stemmer

    stem = Stemmer("english").stemWords  # A stemmer is not thread-safe.
    for text in texts:
        runs = []
        if not text.isascii():
            text = _pattern("[\u00ad\u0300-\u036f]").sub("", unicodedata.normalize("NFKD", text))
            text = unicodedata.normalize("NFC", text)
            runs = _pattern(f"[{_UNSPACED}]+").findall(text)
            text = _pattern(f"[{_UNSPACED}]+").sub(" ", text)
        words = _pattern(r"\d+(?:[.,:]\d+)+|[\w--_]+").findall(text.casefold())
        found = stem([word for word in words if word not in _STOP_WORDS])
        for run in runs:
            found += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        yield found


def wording(text: str) -> str:
    """A text without case, spacing and punctuation, but for those that belong to a number, unit or grade.

    >>> wording('"It is -1.5 m - really!"'), wording("In C#, 5 MW costs -$2 at AA-.")
    ('it is -1.5 m really', 'in c # 5 MW costs -$2 at aa-')
    """
    text = unicodedata.normalize("NFC", text)
    units = {unit.start() for unit in _pattern(_UNIT).finditer(text)}
    found = _pattern(_WORD).finditer(text)
    return " ".join(word[0] if word.start() in units else word[0].casefold() for word in found)
