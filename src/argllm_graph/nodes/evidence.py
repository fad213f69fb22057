"""Argue from the evidence: each quote that takes a side is an argument, attacked if it does not apply.

It does not if its section makes an exception to it, a later source replaces it, or the claim names another
row or heading.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from argllm_graph.evidence import Evidence
from argllm_graph.evidence.excerpts import (
    QUOTE,
    Excerpt,
    Retrieved,
    Sentence,
    could_replace,
    is_later,
    is_later_edition,
    source_of,
    words_of,
)
from argllm_graph.models import Reply, total_usage
from argllm_graph.nodes.quoting import LIKELY, NEARLY, Quote, Quoter
from argllm_graph.nodes.readers import Readers, Reading
from argllm_graph.options import Options
from argllm_graph.prompts.evidence import REPLACES
from argllm_graph.resources import Resources
from argllm_graph.run import Run
from argllm_graph.state import Candidate, Json, State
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
from argllm_graph.verification.words import one_line

WORTH_SHOWING = 0.1
OBJECTION = 0.95
"""The base score of an attack on a quote."""
SUBJECT = 200


class Objection(NamedTuple):
    """Why a quote does not apply: in the evidence's own words, or else in ours."""

    because: Excerpt | str
    rests_on: Quote | None = None


class Argued(NamedTuple):
    candidates: list[Candidate]
    dropped: list[Json]
    replies: list[Reply]


def argue_from(state: State, options: Options, resources: Resources) -> Argued:
    """The scored arguments that the retrieved passages give, and what was left out."""
    if not (retrieved := state.get("retrieved")):
        return Argued([], [], [])
    readers = Readers(state["inquiry"]["context"], options, resources)
    return Case(Retrieved.model_validate(retrieved), state["inquiry"]["claim"], readers).argued()


def with_evidence(
    v: Verification, evidence: Evidence, run: Run, actor: Actor = "person", author: str | None = None
) -> Verification:
    """`v` with the arguments that further evidence gives, as `add` edits that are undone together."""
    searched = Evidence(evidence, embeddings=run.resources.embeddings)
    passages = searched.find(v.claim, run.options.passages)
    if not passages:
        return v
    readers = Readers(v.context, run.options, run.resources)
    argued = Case(Retrieved.of(passages), v.claim, readers, v.arguments).argued()
    known = {(a.parent, a.text): a.id for a in v.arguments}
    labels, group = {a.id: a.id for a in v.arguments}, new_id()
    # What the reading cost, and any planted instruction, are recorded with the first edit.
    written = Written(dropped=[Dropped(**d) for d in argued.dropped], usage=total_usage(argued.replies))
    for candidate in argued.candidates:
        draft, parent = Draft.model_validate(candidate), labels[candidate["parent"] or CLAIM]
        if (parent, draft.text) not in known:
            edit = Add(parent=parent, relation=draft.relation, text=draft.text)
            written = written.model_copy(update={"drafts": [draft]})
            v = v.with_edit(edit, actor=actor, author=author, written=written, group=group)
            written = Written()
        labels[candidate["id"]] = known.get((parent, draft.text)) or v.edits[-1].after[0].id
    return v


class Case:
    """One claim's way from passages to arguments. The evidence may also attack `earlier` arguments."""

    def __init__(
        self, retrieved: Retrieved, claim: str, readers: Readers, earlier: Sequence[Argument] = ()
    ) -> None:
        self.readers, self.openings = readers, list(retrieved.openings)
        self.earlier: dict[Quote, str] = {}
        for argument in earlier:
            if argument.parent != CLAIM or argument.source is None:
                continue
            order = (len(self.openings), 0, 0)
            excerpt = (Sentence(text=argument.text, source=argument.source, order=order),)
            sides = (argument.strength * (argument.relation == side) for side in ("support", "attack"))
            self.earlier[Quote(excerpt, excerpt, Reading(*sides), is_final=True)] = argument.id
            self.openings.append(excerpt)
        self.quoter = Quoter(claim, retrieved.sections, readers)

    def argued(self) -> Argued:
        while True:
            quotes, objections = self._quotes()
            shown = [quote for quote in quotes if self.quoter.chance(quote)[1] >= WORTH_SHOWING]
            if self.readers.are_two:
                self.readers.ask(screen=[(s,) for quote in shown for s in (*quote.excerpt, *quote.exception)])
            sections = list(filter(None, map(self.readers.cleaned, self.quoter.sections)))
            if sections == self.quoter.sections or not self.readers.are_two:
                return self._written(shown, objections)
            # What stood around an instruction is read as if it had never been planted.
            self.quoter = Quoter(self.quoter.claim, sections, self.readers)

    def _quotes(self) -> tuple[list[Quote], dict[Quote, Objection]]:
        quoter = self.quoter
        documents = sorted({section[0].document for section in quoter.sections})
        quoter.read_closely([(self.openings[d], REPLACES) for d in documents if self._may_replace(d)])
        quotes = self._without_look_alikes([quote for s in quoter.sided for quote in quoter.narrowed(s)])
        objections = self._objections(quotes)
        if not any(quoter.chance(quote)[1] >= LIKELY for quote in quotes if quote not in objections):
            current = [s for s in quoter.sections if not self._replacement_of(quoter.quote(s), quotes)]
            found = quoter.last_resort(list(filter(None, map(self.readers.cleaned, current))))
            if found and not any(set(found.excerpt) <= set(quote.excerpt) for quote in quotes):
                quotes.append(found)
                objections = self._objections(quotes)
        return quotes, objections

    def _objections(self, quotes: list[Quote]) -> dict[Quote, Objection]:
        """Those that hold, once each quote that they leave standing has been read again."""
        quotes, objections = [*quotes, *self.earlier], {}
        named = self._named_instead(quotes)
        for quote in quotes:
            if words := quote.exception or self._replacement_of(quote, quotes):
                objections[quote] = Objection(words)
            elif other := named.get(quote):
                objections[quote] = Objection(_about_something_else(quote, other), other)
        while True:
            self.quoter.read_again([quote for quote in quotes if quote not in objections])
            held = {
                quote: objection
                for quote, objection in objections.items()
                if objection.rests_on is None or self.quoter.chance(objection.rests_on)[1] >= LIKELY
            }
            if held == objections:
                return held
            objections = held

    def _named_instead(self, quotes: list[Quote]) -> dict[Quote, Quote]:
        """For each quote that is about something else than the claim, one that is about the same."""
        rivals = [q for q in quotes if max(q.reading) >= LIKELY and not self._replacement_of(q, quotes)]
        is_meant = self.quoter.is_meant_rather
        return {q: meant for q in quotes if (meant := next((r for r in rivals if is_meant(r, q)), None))}

    def _without_look_alikes(self, quotes: list[Quote]) -> list[Quote]:
        """Of the rows and sections beside the one that the claim names, only one that disagrees is shown."""
        named = self._named_instead(quotes)
        disagreeing = {named[q]: q for q in reversed(named) if q.relation != named[q].relation}
        return [
            q
            for q in quotes
            if q in disagreeing.values() or not (q in named or self._is_other_row(q, quotes))
        ]

    def _is_other_row(self, quote: Quote, quotes: list[Quote]) -> bool:
        """The claim names another row of its table, or none of several rows that all differ from it."""
        row, overlap = quote.excerpt[0], self.quoter.overlap
        if not row.is_row:
            return False
        table = [section for section in self.quoter.sections if section[0].is_beside(row)]
        alike = [q.excerpt[0] for q in quotes if q.relation == "attack" and q.section in table]
        is_any = row in alike and len(alike) > 1 and not any(map(overlap.names, alike))
        return is_any or any(overlap.names_rather(other, quote.section) for other in table)

    def _may_replace(self, document: int) -> bool:
        """Whether it is worth asking if this document says that it replaces another."""
        quotes = [*self.quoter.sided, *self.earlier]
        sides = {quote.relation for quote in quotes if quote.excerpt[0].document == document}
        new = self.openings[document][0].source
        return any(
            sides - {quote.relation} or is_later_edition(new, quote.excerpt[0].source)
            for quote in quotes
            if quote.excerpt[0].document != document
        )

    def _replacement_of(self, quote: Quote, quotes: Sequence[Quote]) -> Excerpt:
        """The words that put a later source in this one's place, unless the claim names the earlier year."""
        rivals = {q.excerpt[0].document: q for q in quotes if q.relation != quote.relation}
        names_year_of = self.quoter.overlap.names_year_of
        for sentence, (document, opening) in product(quote.excerpt, enumerate(self.openings)):
            old, new, rival = sentence.source, opening[0].source, rivals.get(document)
            if names_year_of(old) and not names_year_of(new):
                continue
            is_at_stake = could_replace(opening, old) if rival else old.title and is_later_edition(new, old)
            is_newer = is_later(new, old) or not (is_later(old, new) or self._replaces(sentence.document))
            if is_at_stake and is_newer and self._replaces(document):
                return opening if len(words_of(opening)) <= QUOTE else opening[:1]
            if rival and is_later_edition(new, old):
                return rival.excerpt
        return ()

    def _replaces(self, document: int) -> bool:
        reading = self.readers.readings.get((self.openings[document], REPLACES))
        return (
            reading is not None
            and reading.support >= NEARLY
            and self.readers.is_clean(self.openings[document])
        )

    def _written(self, quotes: list[Quote], objections: dict[Quote, Objection]) -> Argued:
        calibration, chance = self.readers.resources.calibration, self.quoter.chance
        curve = (calibration and calibration.curves.get("passage")) or self.quoter.scale.curve
        quotes = sorted(quotes, key=lambda quote: (quote in objections, -round(chance(quote)[1], 1)))
        labels = {quote: f"P{number}" for number, quote in enumerate(quotes, start=1)}
        candidates: list[Candidate] = []
        for quote, label in (labels | self.earlier).items():
            if quote in labels:
                relation, raw = chance(quote)
                argument = _candidate(label, CLAIM, relation, quote.excerpt)
                candidates.append(argument | {"base_score": round(curve(raw), 4), "raw_score": raw})
            if quote in objections:
                attacker = _candidate(f"{label}.O", label, "attack", objections[quote].because)
                candidates.append(attacker | {"base_score": OBJECTION})

        planted = self.readers.instructions
        used = {sentence for excerpt in (*(q.excerpt for q in quotes), *planted) for sentence in excerpt}
        dropped = [_dropped("instruction", excerpt) | {"text": words_of(excerpt)} for excerpt in planted]
        dropped += [_dropped("irrelevant", s) for s in self.quoter.sections if used.isdisjoint(s)]
        return Argued(candidates, dropped, self.readers.replies)


def _about_something_else(quote: Quote, meant: Quote) -> str:
    this, that = (one_line(q.excerpt[0].subject, SUBJECT) for q in (quote, meant))
    if this and that and this != that:
        return f'This is about "{this}", and the claim is about "{that}".'
    return f'This is about something else. The claim is about "{one_line(words_of(meant.excerpt), SUBJECT)}"'


def _candidate(label: str, parent: str, relation: Relation, words: Excerpt | str) -> Candidate:
    placed = Candidate(id=label, parent=parent, parent_text="", relation=relation, text="", origin="model")
    if isinstance(words, str):
        return placed | {"text": words}
    return placed | {"text": words_of(words), "origin": "evidence", "source": source_of(words).to_dict()}


def _dropped(reason: str, excerpt: Excerpt) -> Json:
    return {"parent": CLAIM, "reason": reason, "source": source_of(excerpt).to_dict()}
