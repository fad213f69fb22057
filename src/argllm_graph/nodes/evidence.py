"""Argue from the evidence: quote what decides a claim, and attack the quotes that do not apply.

1. Each section is read whole, so that an exception is seen beside its rule.
2. A section that takes a side is narrowed to the sentences that decide.
3. A quote is attacked if its section makes an exception to it, a later source replaces it, or the claim
   names another row or heading.
4. If no section decides, two are read together.

No sentence is quoted until the language model has found that it is no instruction to the checker. Beside an
entailment model it also reads every quote a second time. Alone it does all the reading, in two round trips.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from argllm_graph.evidence import Evidence
from argllm_graph.evidence.excerpts import (
    QUOTE,
    Excerpt,
    Overlap,
    Retrieved,
    Sentence,
    are_editions,
    could_replace,
    is_later,
    source_of,
    words_of,
)
from argllm_graph.models import Reply, total_usage
from argllm_graph.nodes.readers import Readers, Reading
from argllm_graph.options import Options
from argllm_graph.prompts.evidence import ADDRESSES_A_MODEL, REPLACES
from argllm_graph.resources import Resources
from argllm_graph.run import Run
from argllm_graph.state import Candidate, Json, Work
from argllm_graph.verification import (
    CLAIM,
    Actor,
    Add,
    Argument,
    Draft,
    Dropped,
    Relation,
    Verification,
    Written,
    new_id,
)

LIKELY = 0.5
TAKES_A_SIDE = 0.3
"""A section that is less likely than this to take one is not looked at closely."""
WORTH_SHOWING = 0.1
NEARLY = 0.8
"""A sentence stands for its section if it is this near to being as decisive."""
SENTENCES = 4
"""The most sentences of a section that are read one by one."""
SUSPECTS = 3
"""The best sections are searched for planted instructions even if they take no side, to show them."""
OBJECTION = 0.95


class Objection(NamedTuple):
    """Why a quote does not apply: in the evidence's own words, or else in ours."""

    because: Excerpt | str
    rests_on: "Quote | None" = None


@dataclass(frozen=True)
class Quote:
    excerpt: Excerpt
    section: Excerpt
    reading: Reading
    exception: Excerpt = ()
    is_whole: bool = True
    """It holds all that its reading rests on, so a second reader can judge it by these words alone."""

    @property
    def relation(self) -> Relation:
        return "support" if self.reading.support > self.reading.attack else "attack"


class Argued(NamedTuple):
    candidates: list[Candidate]
    dropped: list[Json]
    replies: list[Reply]


def argue_from(state: Work, options: Options, resources: Resources) -> Argued:
    """The scored arguments that the retrieved passages give, and what was left out."""
    if not (retrieved := state.get("retrieved")):
        return Argued([], [], [])
    readers = Readers(state["inquiry"]["context"], options, resources)
    return Case(Retrieved.model_validate(retrieved), state["inquiry"]["claim"], readers).argued()


def with_evidence(
    v: Verification, evidence: Evidence, run: Run, actor: Actor = "person", author: str | None = None
) -> Verification:
    """`v` with the arguments that further evidence gives, as `add` edits that are undone together."""
    passages, _ = Evidence(evidence, embeddings=run.resources.embeddings).search(
        v.claim, run.options.passages
    )
    if not passages:
        return v
    quoted = [a for a in v.arguments if a.parent == CLAIM and a.source]
    readers = Readers(v.context, run.options, run.resources)
    argued = Case(Retrieved.of(passages), v.claim, readers, quoted).argued()
    known = {(a.parent, a.text): a.id for a in v.arguments}
    labels, group = {a.id: a.id for a in v.arguments}, new_id()
    # What the reading cost, and any planted instruction, are recorded with the first edit.
    written = Written(dropped=[Dropped(**d) for d in argued.dropped], usage=total_usage(argued.replies))
    for candidate in argued.candidates:
        draft, parent = Draft.model_validate(candidate), labels[candidate["parent"] or CLAIM]
        if (parent, draft.text) not in known:
            edit = Add(parent=parent, relation=draft.relation, text=draft.text)
            written = written.model_copy(update={"drafts": [draft]})
            v, written = (
                v.with_edit(edit, actor=actor, author=author, written=written, group=group),
                Written(),
            )
        labels[candidate["id"]] = known.get((parent, draft.text)) or v.edits[-1].after[0].id
    return v


class Case:
    """One claim's way from passages to arguments. The evidence may also attack `earlier` arguments."""

    def __init__(
        self, retrieved: Retrieved, claim: str, readers: Readers, earlier: Sequence[Argument] = ()
    ) -> None:
        self.claim, self.readers = claim, readers
        self.sections, self.openings = retrieved.sections, list(retrieved.openings)
        self.overlap = Overlap(claim, self.sections)
        self.has_two_readers = readers.resources.entailment is not None
        self.scale = readers.resources.profile.reading
        self.earlier: dict[Quote, str] = {}
        for argument in earlier:
            excerpt = (
                Sentence(text=argument.text, source=argument.source, order=(len(self.openings), 0, 0)),
            )
            sides = (argument.strength * (argument.relation == side) for side in ("support", "attack"))
            self.earlier[Quote(excerpt, excerpt, Reading(*sides), is_whole=False)] = argument.id
            self.openings.append(excerpt)

    def argued(self) -> Argued:
        self._read()
        quotes = self._screened_quotes()
        objections = self._settled([*quotes, *self.earlier])
        if not any(self._chance(q)[1] >= LIKELY for q in quotes if q not in objections):
            quotes += self._last_resort(quotes)
            objections = self._settled([*quotes, *self.earlier])
        return self._written(quotes, objections)

    # Reading

    def _read(self) -> None:
        """All that a chat model is ever asked, in two round trips."""
        ask, claim, readings = self.readers.ask, self.claim, self.readers.readings
        pairs = [] if self.has_two_readers else self.overlap.pairs(2)
        ask(read=[(excerpt, claim) for excerpt in (*self.sections, *pairs)])
        sided = [s for s in self.sections if max(readings[s, claim]) >= TAKES_A_SIDE]
        singles = [(sentence,) for section in sided for sentence in self._telling(section)]
        documents = sorted({section[0].document for section in self.sections})
        openings = [self.openings[d] for d in documents if self._may_replace(d, sided)]
        if self.has_two_readers:
            suspects = self._suspects()
        else:
            quotable = [*sided, *self.sections[:SUSPECTS], *openings]
            quotable += [pair for pair in pairs if max(readings[pair, claim]) >= TAKES_A_SIDE]
            suspects = [s for excerpt in quotable for s in self._telling(excerpt)]
        ask(read=[*((s, claim) for s in singles), *((o, REPLACES) for o in openings)], screen=suspects)

    def _telling(self, section: Excerpt) -> list[Sentence]:
        return self.overlap.best_first(section)[:SENTENCES]

    def _may_replace(self, document: int, sided: list[Excerpt]) -> bool:
        quotes = [*map(self._quote, sided), *self.earlier]
        sides = {quote.relation for quote in quotes if quote.excerpt[0].document == document}
        new = self.openings[document][0].source
        return any(
            sides - {quote.relation} or (is_later(new, old.source) and are_editions(new, old.source))
            for quote in quotes
            if (old := quote.excerpt[0]).document != document
        )

    def _suspects(self) -> list[Sentence]:
        """The entailment model is quick, but only the language model tells an order from an imperative."""
        prose = [section for section in self.sections if not section[0].is_row][:SUSPECTS]
        questions = [
            ((s,), statement) for p in prose for s in self._telling(p) for statement in ADDRESSES_A_MODEL[:1]
        ]
        self.readers.ask(read=questions)
        return [q[0][0] for q in questions if self.readers.readings[q].support >= LIKELY]

    def _quote(self, excerpt: Excerpt, section: Excerpt | None = None) -> Quote:
        return Quote(excerpt, section or excerpt, self.readers.readings[excerpt, self.claim])

    def _is_clean(self, excerpt: Excerpt) -> bool:
        return not any(map(self.readers.planted.get, excerpt))

    # Quoting

    def _screened_quotes(self) -> list[Quote]:
        while True:
            quotes = [quote for section in self.sections for quote in self._quotes_from(section)]
            quotes = self._without_look_alikes(quotes)
            if not self.has_two_readers:
                return quotes
            quoted = [sentence for quote in quotes for sentence in (*quote.excerpt, *quote.exception)]
            self.readers.ask(screen=quoted)
            if self._is_clean(tuple(quoted)):
                return quotes

    def _quotes_from(self, section: Excerpt) -> Iterator[Quote]:
        whole = self._quote(section)
        if max(whole.reading) < TAKES_A_SIDE:
            return
        singles = [self._quote((s,), section) for s in self._telling(section) if self._is_clean((s,))]
        if not self._is_clean(section):
            # The section's own reading may be just what the instruction asked for.
            yield from (single for single in singles if max(single.reading) >= LIKELY)
            return
        side = whole.relation
        best = max(singles, key=lambda single: round(getattr(single.reading, side), 1))
        if getattr(best.reading, side) >= NEARLY * max(whole.reading):
            quote = replace(best, reading=whole.reading)
        else:
            room = section if self.has_two_readers else tuple(self._telling(section))
            excerpt = self.overlap.filled(best.excerpt if best.relation == side else singles[0].excerpt, room)
            quote = Quote(excerpt, section, whole.reading, is_whole=excerpt == section)
        yield quote
        rules = [s for s in singles if s.relation != side and max(s.reading) >= NEARLY]
        if rules and (exception := tuple(s for s in quote.excerpt if s not in rules[0].excerpt)):
            yield replace(rules[0], exception=exception)

    def _without_look_alikes(self, quotes: list[Quote]) -> list[Quote]:
        """Of the rows and sections beside the one that the claim names, only one that disagrees is shown."""
        kept, shown = [], set()
        for quote in quotes:
            named = self._named_rather_than(quote, quotes)
            if named is None and self._is_any_row(quote, quotes):
                continue
            if named is None or (named.relation != quote.relation and named not in shown):
                kept.append(quote)
                shown.add(named)
        return kept

    def _is_any_row(self, quote: Quote, quotes: list[Quote]) -> bool:
        """Several rows of a table differ from a claim that names none of them: it is about something else."""
        row = quote.excerpt[0]
        alike = [q.excerpt[0] for q in quotes if q.relation == "attack" and q.excerpt[0].is_beside(row)]
        return row.is_row and row in alike and len(alike) > 1 and not any(map(self.overlap.names, alike))

    def _named_rather_than(self, quote: Quote, quotes: Sequence[Quote]) -> Quote | None:
        rivals = (q for q in quotes if max(q.reading) >= LIKELY and not self._replacement_of(q, quotes))
        return next((q for q in rivals if self.overlap.names_rather(q.section, quote.section)), None)

    def _last_resort(self, quotes: list[Quote]) -> list[Quote]:
        """Two sections together, or the best one for the second reader to look at."""
        current = [s for s in self.sections if not self._replacement_of(self._quote(s), quotes)]
        clean = [kept for section in current if (kept := tuple(s for s in section if self._is_clean((s,))))]
        if not self.has_two_readers:
            pairs = [self._quote(pair) for pair in self.overlap.pairs(2) if self._is_clean(pair)]
            return [max(pairs, key=lambda q: max(q.reading))] if pairs else []
        if not clean:
            return []
        overlap = Overlap(self.claim, clean)
        best = max(clean[:3], key=overlap.share)
        alone = overlap.filled(tuple(overlap.best_first(best)[:1]), best)
        excerpts = [*(p for p in overlap.pairs(2) if overlap.share(p) > overlap.share(alone)), alone]
        self.readers.ask(read=[(excerpt, self.claim) for excerpt in excerpts])
        # In order of promise, which only a much clearer reading overturns.
        tried = enumerate(map(self._quote, excerpts))
        _, found = max(tried, key=lambda entry: max(entry[1].reading) - 0.4 * entry[0])
        if any(set(found.excerpt) <= set(quote.excerpt) for quote in quotes):
            return []
        self.readers.ask(reread=[(found.excerpt, self.claim)])
        if self._chance(found)[1] >= WORTH_SHOWING:
            self.readers.ask(screen=found.excerpt)
        return [found] if self._is_clean(found.excerpt) else self._last_resort(quotes)

    # Objecting

    def _settled(self, quotes: list[Quote]) -> dict[Quote, Objection]:
        """The objections that hold, once each quote that they leave standing has been read again."""
        objections = {q: found for q in quotes if (found := self._objection_to(q, quotes))}
        while True:
            standing = [q for q in quotes if q not in objections and q.is_whole and self.has_two_readers]
            self.readers.ask(reread=[(quote.excerpt, self.claim) for quote in standing])
            held = {
                quote: objection
                for quote, objection in objections.items()
                if objection.rests_on is None or self._chance(objection.rests_on)[1] >= LIKELY
            }
            if held == objections:
                return held
            objections = held

    def _objection_to(self, quote: Quote, quotes: list[Quote]) -> Objection | None:
        if quote.exception:
            return Objection(quote.exception)
        if replacement := self._replacement_of(quote, quotes):
            return Objection(replacement)
        if named := self._named_rather_than(quote, quotes):
            this, that = quote.excerpt[0].subject, named.excerpt[0].subject
            return Objection(f'This is about "{this}", and the claim is about "{that}".', named)
        return None

    def _replacement_of(self, quote: Quote, quotes: Sequence[Quote]) -> Excerpt:
        """The words that put a later source in this one's place, unless the claim names the earlier year."""
        for sentence in quote.excerpt:
            old = sentence.source
            rivals = {q.excerpt[0].document: q for q in quotes if q.relation != quote.relation}
            for document, opening in enumerate(self.openings):
                new, rival = opening[0].source, rivals.get(document)
                if self.overlap.names_year_of(old) and not self.overlap.names_year_of(new):
                    continue
                is_newer = is_later(new, old) or not (is_later(old, new) or self._replaces(sentence.document))
                is_edition = is_later(new, old) and are_editions(new, old)
                is_at_stake = could_replace(opening, old) if rival else is_edition and old.title
                if is_at_stake and is_newer and self._replaces(document):
                    return opening if len(words_of(opening)) <= QUOTE else opening[:1]
                if rival and is_edition:
                    return rival.excerpt
        return ()

    def _replaces(self, document: int) -> bool:
        opening = self.openings[document]
        reading = self.readers.readings.get((opening, REPLACES))
        if reading is None or reading.support < NEARLY:
            return False
        if self.has_two_readers:
            self.readers.ask(screen=opening)
        return self._is_clean(opening)

    # Scoring

    def _chance(self, quote: Quote) -> tuple[Relation, float]:
        """The side that a quote takes, and how likely it is to, by all who have read it."""
        opinion = self.readers.opinions.get((quote.excerpt, self.claim)) if quote.is_whole else None
        if opinion is None:
            return quote.relation, max(quote.reading)
        support = self.scale.support(quote.reading.support, opinion.support)
        attack = self.scale.attack(quote.reading.attack, opinion.attack)
        return ("support", support) if support > attack else ("attack", attack)

    def _written(self, quotes: list[Quote], objections: dict[Quote, Objection]) -> Argued:
        calibration = self.readers.resources.calibration
        curve = (calibration and calibration.curves.get("passage")) or self.scale.curve
        candidates: list[Candidate] = []
        shown = [quote for quote in quotes if self._chance(quote)[1] >= WORTH_SHOWING]
        shown.sort(key=lambda quote: (quote in objections, -round(self._chance(quote)[1], 1)))
        labels = {quote: f"P{number}" for number, quote in enumerate(shown, start=1)}
        for quote, label in (labels | self.earlier).items():
            if quote in labels:
                relation, chance = self._chance(quote)
                argument = _candidate(label, CLAIM, relation, quote.excerpt)
                candidates.append(argument | {"base_score": round(curve(chance), 4), "raw_score": chance})
            if quote in objections:
                attacker = _candidate(f"{label}.O", label, "attack", objections[quote].because)
                candidates.append(attacker | {"base_score": OBJECTION})

        planted = [(sentence,) for sentence, is_planted in self.readers.planted.items() if is_planted]
        used = {sentence for excerpt in (*(q.excerpt for q in shown), *planted) for sentence in excerpt}
        dropped = [_dropped("instruction", excerpt) | {"text": words_of(excerpt)} for excerpt in planted]
        dropped += [_dropped("irrelevant", section) for section in self.sections if used.isdisjoint(section)]
        return Argued(candidates, dropped, self.readers.replies)


def _candidate(label: str, parent: str, relation: Relation, words: Excerpt | str) -> Candidate:
    placed = Candidate(id=label, parent=parent, parent_text="", relation=relation, text="", origin="model")
    if isinstance(words, str):
        return placed | {"text": words}
    return placed | {"text": words_of(words), "origin": "evidence", "source": source_of(words).to_dict()}


def _dropped(reason: str, excerpt: Excerpt) -> Json:
    return {"parent": CLAIM, "reason": reason, "source": source_of(excerpt).to_dict()}
