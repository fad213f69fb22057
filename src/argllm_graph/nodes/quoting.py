"""Find the words of the evidence that take a side on a claim.

Each section is read whole, so that an exception is seen beside its rule. One that takes a side is narrowed to
the sentences that decide. Nothing is quoted until the language model has found that it is no instruction to
the checker. Beside an entailment model, it also reads the quotes again. Alone, it reads in two round trips.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from argllm_graph.evidence.excerpts import Excerpt, Overlap, in_order, source_of
from argllm_graph.nodes.readers import Question, Readers, Reading
from argllm_graph.prompts.evidence import ADDRESSES_A_MODEL
from argllm_graph.verification import Relation

LIKELY = 0.5
TAKES_A_SIDE = 0.3
"""A section that is less likely than this to take one is not looked at closely."""
NEARLY = 0.8
"""A sentence stands for its section if it is this near to being as decisive."""
COMPATIBLE = 0.02
"""Two passages that are less likely than this to contradict each other are about different things."""
SENTENCES = 4
"""The most sentences of a section that are read one by one."""
PAIRS = 2
SUSPECTS = 3
"""The best sections are searched for planted instructions even if they take no side, to show them."""


@dataclass(frozen=True)
class Quote:
    excerpt: Excerpt
    section: Excerpt
    reading: Reading
    exception: Excerpt = ()
    """The words that turn its section the other way."""
    is_final: bool = False
    """It is not to be read again."""

    @property
    def relation(self) -> Relation:
        return "support" if self.reading.support > self.reading.attack else "attack"


class Quoter:
    """Making one has every section read."""

    def __init__(self, claim: str, sections: Sequence[Excerpt], readers: Readers) -> None:
        self.claim, self.sections, self.readers = claim, sections, readers
        self.overlap = Overlap(claim, sections)
        self.scale = readers.resources.profile.reading
        self._pairs = [] if readers.are_two else self.overlap.pairs(PAIRS)
        readers.ask(read=[(excerpt, claim) for excerpt in (*sections, *self._pairs)])
        self.sided = [quote for quote in map(self.quote, sections) if max(quote.reading) >= TAKES_A_SIDE]

    def quote(self, excerpt: Excerpt, section: Excerpt = ()) -> Quote:
        return Quote(excerpt, section or excerpt, self.readers.readings[excerpt, self.claim])

    def read_closely(self, further: Sequence[Question]) -> None:
        """The sentences of the sections that take a side. `further` questions go in the same round trip."""
        sided = [quote.section for quote in self.sided]
        singles = [(single, self.claim) for section in sided for single in self._singles(section)]
        if self.readers.are_two:
            suspects = self._suspects()
        else:
            pairs = [pair for pair in self._pairs if max(self.quote(pair).reading) >= TAKES_A_SIDE]
            read = [*sided, *pairs, *(excerpt for excerpt, _ in further)]
            suspects = [s for excerpt in (*read, *self.sections[:SUSPECTS]) for s in self._singles(excerpt)]
            suspects += [in_order(self.overlap.best_first(excerpt)[SENTENCES:]) for excerpt in read]
        self.readers.ask(read=[*singles, *further], screen=suspects)

    def _singles(self, section: Excerpt) -> list[Excerpt]:
        return [(sentence,) for sentence in self.overlap.best_first(section)[:SENTENCES]]

    def _suspects(self) -> list[Excerpt]:
        """The entailment model is quick, but only the language model tells an order from an imperative."""
        prose = [section for section in self.sections if not section[0].is_row][:SUSPECTS]
        questions = [(single, ADDRESSES_A_MODEL) for section in prose for single in self._singles(section)]
        self.readers.ask(read=questions)
        return [question[0] for question in questions if self.readers.readings[question].support >= LIKELY]

    def narrowed(self, whole: Quote) -> Iterator[Quote]:
        """The words that decide a section, and any rule in it that they make an exception to."""
        section, side = whole.section, whole.relation
        singles = [self.quote(s, section) for s in self._singles(section) if self.readers.cleaned(s)]
        if self.readers.cleaned(section) != section:
            # The section's own reading may be just what the instruction asked for.
            yield from (single for single in singles if max(single.reading) >= LIKELY)
            return
        best = max(singles, key=lambda single: round(getattr(single.reading, side), 1))
        if getattr(best.reading, side) >= NEARLY * max(whole.reading):
            excerpt, is_final = best.excerpt, False
        else:
            excerpt = self.overlap.filled((best if best.relation == side else singles[0]).excerpt, section)
            # A summary may rest on more than a quote can hold, and the second reader would miss the rest.
            is_final = excerpt != section and whole.reading.support >= self.scale.sure
        yield Quote(excerpt, section, whole.reading, is_final=is_final)
        rules = [single for single in singles if single.relation != side and max(single.reading) >= NEARLY]
        if rules and (exception := tuple(s for s in excerpt if s not in rules[0].excerpt)):
            yield replace(rules[0], exception=exception)

    def last_resort(self, sections: Sequence[Excerpt]) -> Quote | None:
        """Two of these sections together, or the best of them for the second reader to look at."""
        if not self.readers.are_two:
            allowed = {sentence for section in sections for sentence in section}
            pairs = (self.quote(pair) for pair in self._pairs if allowed.issuperset(pair))
            sided = (quote for quote in pairs if max(quote.reading) >= TAKES_A_SIDE)
            return max(sided, key=lambda quote: max(quote.reading), default=None)
        if not sections:
            return None
        overlap = Overlap(self.claim, sections)
        best = max(sections[:3], key=overlap.share)
        alone = overlap.filled(self._singles(best)[0], best)
        excerpts = [*(p for p in overlap.pairs(PAIRS) if overlap.share(p) > overlap.share(alone)), alone]
        self.readers.ask(read=[(excerpt, self.claim) for excerpt in excerpts])
        # They are in order of promise, which only a much clearer reading overturns.
        tried = enumerate(map(self.quote, excerpts))
        return max(tried, key=lambda entry: max(entry[1].reading) - 0.4 * entry[0])[1]

    def is_meant_rather(self, one: Quote, other: Quote) -> bool:
        """Whether the claim is about what the first is about, and not about what the other is.

        An entailment model finds "two dogs are allowed" contradicted by "two bags are allowed". Asked the
        other way round, from the passage that has the claim's words, it sees that both can hold.
        """
        if self.overlap.names_rather(one.section, other.section):
            return True
        is_doubtful = one.reading.support >= NEARLY and other.relation == "attack" and self.readers.are_two
        if not (is_doubtful and self.overlap.outdoes(one.excerpt, other.excerpt)):
            return False
        self.readers.ask(read=[question := (one.excerpt, source_of(other.excerpt).quote)])
        return self.readers.readings[question].attack < COMPATIBLE

    def read_again(self, quotes: Sequence[Quote]) -> None:
        if self.readers.are_two:
            self.readers.ask(reread=[(quote.excerpt, self.claim) for quote in quotes if not quote.is_final])

    def chance(self, quote: Quote) -> tuple[Relation, float]:
        """The side that a quote takes, and how likely it is to, by all who have read it."""
        opinion = self.readers.opinions.get((quote.excerpt, self.claim))
        if opinion is None or quote.is_final:
            return quote.relation, max(quote.reading)
        support = self.scale.support(quote.reading.support, opinion.support)
        if quote.reading.support >= self.scale.sure and self.overlap.share(quote.excerpt) == 1:
            # The quote says just what the claim does, so the second reader's doubt is its own belief.
            support = max(support, self.scale.support(quote.reading.support, LIKELY))
        if quote.reading.support < NEARLY and opinion.support < LIKELY:
            support = min(support, TAKES_A_SIDE)  # Two doubts do not add up to a pass.
        attack = self.scale.attack(quote.reading.attack, opinion.attack)
        # The second reader may find support that the first one missed, but not where it saw a contradiction.
        supports = support > attack and quote.reading.attack < LIKELY
        return ("support", support) if supports else ("attack", attack)
