"""BM25 over the words of any language."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


@cache
def pattern(source: str) -> Any:
    """Compiled by `regex`, which knows scripts, and keeps vowel signs inside their words as `re` does not."""
    import regex

    return regex.compile(source, regex.VERSION1)


def terms(texts: Iterable[str]) -> Iterator[list[str]]:
    """English stems without accents. Scripts without spaces give their characters and pairs of them.

    >>> list(terms(["The cafés opened", "蝙蝠"]))
    [['cafe', 'open'], ['蝙', '蝠', '蝙蝠']]
    """
    from bm25s.stopwords import STOPWORDS_EN
    from Stemmer import Stemmer

    stem, stopwords = Stemmer("english").stemWords, frozenset(STOPWORDS_EN)  # A stemmer is not thread-safe.
    for text in texts:
        runs = []
        if not text.isascii():
            text = pattern("[\u00ad\u0300-\u036f]").sub("", unicodedata.normalize("NFKD", text))
            text = unicodedata.normalize("NFC", text)
            runs = pattern(f"[{UNSPACED}]+").findall(text)
            text = pattern(f"[{UNSPACED}]+").sub(" ", text)
        found = stem([word for word in pattern(r"\w+").findall(text.casefold()) if word not in stopwords])
        for run in runs:
            found += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        yield found


class Index:
    def __init__(self, texts: Iterable[str]) -> None:
        from bm25s import BM25

        # Every text holds the empty term, because bm25s cannot index a collection without words.
        vocabulary = {"": 0}
        ids = [[0, *(vocabulary.setdefault(t, len(vocabulary)) for t in found)] for found in terms(texts)]
        self._bm25 = BM25()
        self._bm25.index((ids, vocabulary), show_progress=False)

    def ranked(self, claim: str) -> Iterator[tuple[int, float]]:
        """Each text's position and score, best first. Ties keep their order."""
        query = self._bm25.get_tokens_ids(list(dict.fromkeys(next(terms([claim])))))
        scores = self._bm25.get_scores_from_ids(query)
        return ((int(i), float(scores[i])) for i in (-scores).argsort(kind="stable"))
