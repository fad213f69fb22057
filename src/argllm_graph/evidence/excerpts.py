"""The passages found for a claim, regrouped into what a model reads and what an argument quotes.

Only structure and shared words are used here. They choose what is read, and never which side it takes.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, groupby, pairwise
from math import log

from argllm_graph.evidence.passages import Document, Passage
from argllm_graph.sentences import terms
from argllm_graph.verification import Source
from argllm_graph.verification.fields import Frozen

SECTION = 2000
"""The most characters of one section that are read together. It suits the entailment model's 512 tokens."""
QUOTE = 400
MOST = 0.6
"""Of a claim's wording."""
JOINED = 24
"""How many of the best sentences are tried in pairs."""


class Sentence(Frozen):
    """A sentence or a row, with its place. Unlike a `Passage`, it can be checkpointed."""

    text: str
    source: Source
    """Its quote has the lead-in or the column names too."""
    order: tuple[int, int, int]
    """The numbers of its document, its passage and itself."""
    label: str = ""
    """The cells that tell its row from the others, or its lead-in."""
    is_row: bool = False

    @property
    def document(self) -> int:
        return self.order[0]

    @property
    def path(self) -> str:
        return " > ".join(filter(None, [self.source.title, *self.source.headings]))

    @property
    def subject(self) -> str:
        return " > ".join(filter(None, [self.path, self.label]))

    @property
    def name(self) -> frozenset[str]:
        """The words of its row's first cell, or of its nearest heading."""
        return _terms(self.text.partition(" | ")[0] if self.is_row else self.path.rpartition(" > ")[2])

    def is_beside(self, other: "Sentence") -> bool:
        """Whether both are rows of one table, or stand under headings with one parent."""
        parents = [s.path if s.is_row else s.path.rpartition(" > ")[0] for s in (self, other)]
        return (self.document, self.is_row, parents[0]) == (other.document, other.is_row, parents[1])


Excerpt = tuple[Sentence, ...]
"""Sentences that are read together."""


class Retrieved(Frozen):
    sections: list[Excerpt]
    """Best first. Each is a row, or the passages that were found under one heading, in their own order."""
    openings: list[Excerpt]
    """For each document, the passage that would say what it replaces."""

    @classmethod
    def of(cls, passages: Sequence[Passage]) -> "Retrieved":
        documents = list(dict.fromkeys(passage.document for passage in passages))
        groups: list[list[Passage]] = []
        for passage in passages:
            if group := next((group for group in groups if _belongs(passage, group)), None):
                group.append(passage)
            else:
                groups.append([passage])
        return cls(
            sections=[in_order(s for p in group for s in _sentences(p, documents)) for group in groups],
            openings=[tuple(_sentences(d.dateline or d.passages[0], documents)) for d in documents],
        )


def _belongs(passage: Passage, group: list[Passage]) -> bool:
    first = group[0]
    is_beside = (first.document, first.headings) == (passage.document, passage.headings)
    has_room = sum(len(p.quote) for p in (*group, passage)) <= SECTION
    return is_beside and has_room and not (first.cells or passage.cells)


def _sentences(passage: Passage, documents: list[Document]) -> Iterable[Sentence]:
    # A row is named by its first cell and by those without figures. The others are what it says.
    names = [v for n, (_, v) in enumerate(passage.cells) if n == 0 or not any(map(str.isdigit, v))]
    for number, text in enumerate(passage.sentences):
        yield Sentence(
            text=text,
            source=passage.source(text),
            order=(documents.index(passage.document), passage.position, number),
            label=" ".join([passage.lead, *names]).strip(),
            is_row=bool(passage.cells),
        )


def in_order(sentences: Iterable[Sentence]) -> Excerpt:
    return tuple(sorted(set(sentences), key=lambda sentence: sentence.order))


def source_of(excerpt: Excerpt) -> Source:
    first, *others = (run[0].source.model_copy(update={"quote": _quote(run)}) for run in _runs(excerpt))
    return first.model_copy(update={"also": tuple(others)})


def words_of(excerpt: Excerpt) -> str:
    """The sentences word for word, with an ellipsis where others stood between them."""
    words = excerpt[0].text
    for before, sentence in pairwise(excerpt):
        follows = sentence.order == (*before.order[:2], before.order[2] + 1)
        words += (" " if follows else " … ") + sentence.text
    return words


def in_context(excerpt: Excerpt, statement: str) -> str:
    """What a model reads: each part under its headings, and with its date if `statement` has the year."""
    lines = []
    for run in _runs(excerpt):
        date = run[0].source.date
        lines += [run[0].path, f"Dated {date}." if date and date[:4] in statement else "", _quote(run)]
    return "\n".join(filter(None, lines))


def _runs(excerpt: Excerpt) -> list[list[Sentence]]:
    places = groupby(excerpt, lambda s: (s.document, s.source.name, s.path, s.is_row and s.order))
    return [list(run) for _, run in places]


def _quote(run: list[Sentence]) -> str:
    """A lead-in is given once for the sentences that share it."""
    repeats = [False, *(a.label == b.label for a, b in pairwise(run))]
    return " ".join(s.text if repeat else s.source.quote for s, repeat in zip(run, repeats, strict=True))


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(next(terms([text])))


def _words(excerpt: Iterable[Sentence]) -> frozenset[str]:
    return frozenset().union(*(_terms(s.path) | _terms(s.source.quote) for s in excerpt))


class Overlap:
    """How much of a claim's wording an excerpt has. A word counts for more the fewer sentences have it."""

    def __init__(self, claim: str, sections: Sequence[Excerpt]) -> None:
        self._claim = _terms(claim)
        self._sentences = [sentence for section in sections for sentence in section]
        self._ranks = {sentence: rank for rank, section in enumerate(sections) for sentence in section}
        self._counts = Counter(word for sentence in self._sentences for word in _words([sentence]))

    def _weight(self, words: Iterable[str]) -> float:
        return sum(log(1 + len(self._sentences) / max(self._counts[word], 1)) for word in sorted(words))

    def share(self, excerpt: Iterable[Sentence]) -> float:
        return self._weight(self._claim & _words(excerpt)) / (self._weight(self._claim) or 1)

    def best_first(self, sentences: Iterable[Sentence]) -> list[Sentence]:
        return sorted(sentences, key=lambda sentence: -self.share([sentence]))

    def filled(self, start: Excerpt, section: Excerpt) -> Excerpt:
        """`start`, and as much more of its section as a quote has room for, the most telling first."""
        chosen = list(start)
        while True:
            room = QUOTE - sum(len(sentence.text) + 1 for sentence in chosen)
            fitting = [s for s in section if s not in chosen and len(s.text) <= room]
            if not fitting:
                return in_order(chosen)
            chosen.append(max(fitting, key=lambda s: (self.share([*chosen, s]), self.share([s]))))

    def pairs(self, most: int) -> list[Excerpt]:
        """Sentences of two sections that have more of the claim together than either has alone.

        "The Stream plan has the Heron router" and "The Heron has a battery" also share a word that the claim
        lacks. Within one document such a link is needed, or one plan's name would get another plan's price.
        """
        named = [s for s in self._sentences if s.name and s.name <= self._claim]
        meant = (s for s in self._sentences if s.name <= self._claim or not any(map(s.is_beside, named)))
        scored, best = [], self.best_first(meant)[:JOINED]
        for a, b in combinations(best, 2):
            link, share = self._link(a, b), self.share([a, b])
            is_apart = self._ranks[a] != self._ranks[b] and (link or a.document != b.document)
            if is_apart and share > self.share([a]):
                scored.append((share + link - (self._ranks[a] + self._ranks[b]) / 100, (a, b)))
        return [pair for _, pair in sorted(scored, key=lambda entry: -entry[0])[:most]]

    def _link(self, a: Sentence, b: Sentence) -> float:
        """Most of all where one speaks of what the other is named after."""
        if a.is_row and a.is_beside(b):
            return 0
        shared = (_words([a]) & _words([b])) - self._claim - (_terms(a.path) & _terms(b.path))
        is_named = any(x.name and x.name <= shared & _terms(y.source.quote) for x, y in [(a, b), (b, a)])
        return 0.3 * is_named + 0.3 * max((1 / self._counts[word] for word in shared), default=0)

    def names(self, sentence: Sentence) -> bool:
        return not self._claim.isdisjoint(_terms(sentence.label))

    def names_rather(self, one: Excerpt, other: Excerpt) -> bool:
        """Whether the two have parallel headings or are parallel rows, and the claim names the first."""
        mine, theirs = (_terms(" ".join(s.subject for s in excerpt)) for excerpt in (one, other))
        are_parallel = one[0].document == other[0].document or mine & theirs or other[0].is_row
        named, unnamed = (mine & self._claim) - _words(other), theirs - mine - self._claim
        # A figure in the claim may be just what is wrong with it, so it does not show what is meant.
        besides = {word for word in (self._claim & _words(other)) - _words(one) if not word[0].isdigit()}
        return bool(are_parallel and named and unnamed) and self._weight(named) > self._weight(besides)

    def outdoes(self, one: Excerpt, other: Excerpt) -> bool:
        """Whether the first has most of the claim: all that the other has, and more words than figures."""
        mine, theirs = (self._claim & _words(excerpt) for excerpt in (one, other))
        return mine > theirs and self.share(one) >= MOST and not all(w[0].isdigit() for w in mine - theirs)

    def names_year_of(self, source: Source) -> bool:
        return source.date is not None and source.date[:4] in self._claim


def is_later_edition(one: Source, other: Source) -> bool:
    """Whether a document is later than another with the same title but for its figures, or with none."""
    first, second = ({w for w in _terms(s.title or "") if not w[0].isdigit()} for s in (one, other))
    return first == second and is_later(one, other)


def could_replace(opening: Excerpt, old: Source) -> bool:
    """A document replaces only one whose earlier year, or most of whose title, its opening has."""
    words, title, year = _words(opening), _terms(old.title or ""), (old.date or "")[:4]
    names_year = year in words and not (opening[0].source.date or "").startswith(year)
    return not title or names_year or len(title & words) > len(title) / 2


def is_later(one: Source, other: Source) -> bool:
    """
    >>> year, june, next_june = (Source(name="a", quote="b", date=d) for d in ("2025", "2025-06", "2026-06"))
    >>> is_later(next_june, year), is_later(june, year)
    (True, False)
    """
    return bool(one.date and other.date and one.date[: len(other.date)] > other.date[: len(one.date)])
