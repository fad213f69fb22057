"""Have the model say which pieces of a text make claims, and restate those so that each stands alone.

A restatement is never trusted: one that loses or reverses anything is put aside for the writer's own words.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import NamedTuple

from argllm_graph.answers.pieces import MOST_REPEATED, Piece, cut
from argllm_graph.answers.result import Skipped, SkipReason
from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.models import Choose, Reply, Request, Write, total_usage
from argllm_graph.prompts import answers as prompts
from argllm_graph.resources import Resources
from argllm_graph.sentences import Span, sentence_spans, terms, wording
from argllm_graph.verification import CLAIM, MAX_CLAIM, Usage, Verification
from argllm_graph.verification.words import one_line

MAY_CLAIM = 0.45
"""A piece that is less likely than this to make a claim is skipped."""
SURE = 0.9
SURELY_NOT = 0.2
"""A piece that is not `SURE` to make one is asked about again, and skipped if the answer is below this."""
KEPT = 0.8
CLAUSE, LOST_FACT = 3, 0.5
"""So many words in a row may hold a fact of their own, and do if the model finds it this likely."""
OPENING = 2
"""So many pieces are labelled beside the question, which they may answer with a bare yes or no."""
EARLIER = 2
"""A small model that is shown more of the earlier sentences restates those instead."""
BARE = 24
SHORT = 80
MOST_QUESTION = 500

_OPENER = re.compile(r"(\w+(?: \w+)?)(?:[,:;，—]| [-–] )")  # noqa: RUF001


class Claim(NamedTuple):
    text: str
    span: Span
    topic: str
    """The question and the headings that it was made under."""


class Found(NamedTuple):
    claims: list[Claim]
    skipped: list[Skipped]
    usage: Usage


@dataclass(frozen=True)
class _Placed:
    """A piece, with what a reader has in mind on reaching it."""

    piece: Piece
    question: str
    earlier: tuple[str, ...]
    is_opening: bool

    @property
    def background(self) -> str:
        return " / ".join(filter(None, [self.question, *self.piece.under, " ".join(self.earlier)]))

    @property
    def is_bare(self) -> bool:
        """Like "No, sorry", it says nothing without the question."""
        return self.is_opening and len(self.piece.text) <= BARE

    @property
    def opener(self) -> "_Placed | None":
        """The "Yes" of "Yes, it has almonds" is a claim of its own, which a restatement tends to drop."""
        found = self.is_opening and _OPENER.match(self.piece.text)
        return replace(self, piece=replace(self.piece, text=f"{found[1]}.")) if found else None

    @property
    def labelling(self) -> Choose | None:
        """A table's row is always checked, and so is a heading that adds a remark in brackets."""
        kind, text = self.piece.kind, self.piece.text
        if kind == "row" or (kind == "heading" and text.endswith(")")):
            return None
        template = prompts.KIND_OF_OPENING if self.is_opening else prompts.KIND
        return Choose(template.fill(question=self.question, piece=text), prompts.KINDS, may_refuse=True)

    @property
    def restating(self) -> Write | None:
        """A row has its column names already, and a short first sentence has nothing to point back to."""
        text = self.piece.text
        if self.piece.kind == "row" or (not self.background and len(text) <= SHORT):
            return None
        prompt = prompts.CLAIMS.fill(background=self.background or "none", piece=text)
        return Write(prompt, max_tokens=60 + len(text.encode()) // 2)

    def comparing(self, claims: Sequence[str]) -> Choose:
        piece = f"({self.question}) {self.piece.text}" if self.is_bare else self.piece.text
        prompt = prompts.KEEPS.fill(piece=piece, claims=" ".join(claims))
        return Choose(prompt, prompts.KEEPS_LABELS, may_refuse=True)


def find_claims(text: str, question: str | None, most: int, resources: Resources) -> Found:
    """The first `most` claims in reading order, and every part of the text that gave none."""
    skipped: list[Skipped] = []

    def skip(span: Span, reason: SkipReason) -> None:
        skipped.append(Skipped(text[slice(*span)], span, reason))

    placed: list[_Placed] = []
    for place in _in_place(cut(text), one_line(question or "", MOST_QUESTION)):
        piece = place.piece
        if piece.kind in ("code", "reasoning", "lead-in"):
            skip(piece.span, piece.kind)
        elif len(piece.text) > MAX_CLAIM:
            skip(piece.span, "too long")
        elif len(placed) >= 2 * most + OPENING:
            skip(piece.span, "limit")
        else:
            placed.append(place)
    if not placed:
        return Found([], skipped, Usage())

    resources.load()
    reader, claims = _Reader(resources), list[Claim]()
    for place, statements in zip(placed, reader.claims_of(placed), strict=True):
        if not statements or len(claims) + len(statements) > most:
            skip(place.piece.span, "limit" if statements else "no claim")
        topic = " ".join([place.question, *place.piece.under])
        claims += [Claim(statement, place.piece.span, topic) for statement in statements]
    return Found(claims[:most], skipped, total_usage(list(reader.replies.values())))


def narrowed(claim: Claim, v: Verification) -> str | None:
    """The claim under the heading that its topic names, if sections of the evidence tied over it.

    "The crossing takes 15 minutes" is true of one ferry and false of the next. The question says which.
    """
    quoted = [a.source for a in v.arguments if a.parent == CLAIM and a.source and a.strength >= 0.5]
    headings = {source.headings[-1] for source in quoted if source.headings}
    if v.verdict != "undecided" or len(headings) < 2:
        return None
    named = {heading: _lost(heading, "") - _lost(heading, claim.topic) for heading in headings}
    best, second = sorted(headings, key=lambda heading: -len(named[heading]))[:2]
    text = f"{best}: {claim.text}"
    return text if len(named[best]) > len(named[second]) and len(text) <= MAX_CLAIM else None


def _in_place(pieces: Sequence[Piece], question: str) -> Iterator[_Placed]:
    earlier: list[Piece] = []
    spoken = 0
    for piece in pieces:
        # What was said under another heading is about something else.
        earlier = [other for other in earlier if other.under == piece.under[: len(other.under)]]
        # Through a run of "It ... It ...", the sentence that named it must stay in view.
        earlier = earlier[:1] + earlier[1:][-EARLIER:]
        words = tuple(
            one_line(other.text, MOST_REPEATED) for other in earlier if other.text not in piece.under
        )
        yield _Placed(piece, question, words, bool(question) and piece.kind == "prose" and spoken < OPENING)
        if piece.kind == "prose":
            earlier, spoken = [*earlier, piece], spoken + 1
        elif piece.kind == "heading":
            earlier = []


class _Reader:
    def __init__(self, resources: Resources) -> None:
        self._model, self._entailment = resources.model, resources.entailment
        self.replies: dict[Request, Reply] = {}

    def claims_of(self, placed: Sequence[_Placed]) -> list[list[str]]:
        """Two round trips. Beside an entailment model, writing is dear, and waits for the labels."""
        openers = [place.opener for place in placed if place.opener]
        ahead = [] if self._entailment else [place.restating for place in (*placed, *openers)]
        self._ask([*(place.labelling for place in (*placed, *openers)), *ahead])
        claiming = [
            place for place in placed if self._chance(place.labelling, *prompts.CLAIMING) >= MAY_CLAIM
        ]
        claiming += [opener for opener in openers if self._chance(opener.labelling, "Answer") >= SURE]
        self._ask([place.restating for place in claiming])

        restated = {place: self._restated(place) for place in claiming}
        comparisons = {place: place.comparing(restated[place]) for place in self._doubtful(restated)}
        unsure = {
            p for p in claiming if self._chance(p.labelling, *prompts.CLAIMING) < SURE and not p.is_opening
        }
        # A restatement may split off a "Take care!" that shared its sentence with a fact.
        scraps = [c for claims in restated.values() for c in claims[1:] if len(c) <= BARE and c.endswith("!")]
        # A small model overlooks a lost clause when it compares, but knows a fact when it is shown just that.
        omitted = {place: _omitted(place.piece.text, restated[place]) for place in comparisons}
        again = [
            *(place.piece.text for place in claiming if place in unsure),
            *scraps,
            *chain(*omitted.values()),
        ]
        self._ask([*comparisons.values(), *map(_doubting, again)])
        idle = {words for words in again if self._chance(_doubting(words), "Yes") < SURELY_NOT}

        claims: dict[_Placed | None, list[str]] = {}
        for place, statements in restated.items():
            if place in unsure and place.piece.text in idle:
                continue
            kept = place not in comparisons or self._chance(comparisons[place], "Same", unknown=0) >= KEPT
            kept = kept and all(
                self._chance(_doubting(words), "Yes") < LOST_FACT for words in omitted.get(place, ())
            )
            if not (kept and _keeps_figures_and_names(place, statements)):
                statements = [_as_written(place, statements)]
            claims[place] = [_under_its_heading(place.piece, s) for s in statements if s not in idle]
        return [list(dict.fromkeys(claims.get(p.opener, []) + claims.get(p, []))) for p in placed]

    def _ask(self, requests: Sequence[Request | None]) -> None:
        """A failure leaves the pieces to be checked as they were written."""
        new = [request for request in dict.fromkeys(requests) if request and request not in self.replies]
        try:
            self.replies |= zip(new, self._model.ask(new) if new else [], strict=True)
        except ModelUnavailableError:
            raise
        except ModelError:
            self.replies |= dict.fromkeys(new, Reply(refused=True))

    def _chance(self, request: Choose | None, *labels: str, unknown: float = 1) -> float:
        if request is None or (reply := self.replies[request]).refused:
            return unknown
        return sum(reply.probabilities[request.labels.index(label)] for label in labels)

    def _restated(self, place: _Placed) -> list[str]:
        if (request := place.restating) is None:
            return [place.piece.text]
        if (reply := self.replies[request]).refused or reply.cut_off:
            return []
        lines = (re.sub(r"^\s*(?:[-*•]|\d\.)\s+", "", line).strip() for line in reply.text.splitlines())
        claims = list(dict.fromkeys(line for line in lines if wording(line) and len(line) <= MAX_CLAIM))
        copies = [claim for claim in claims if wording(claim) == wording(place.piece.text)]
        if place.is_bare and self._chance(place.labelling, "Answer") >= SURE:
            return [claim for claim in claims if claim not in copies]  # Any mention would prove "Lisbon".
        # Beside a line that is the whole piece, any other has come from the background.
        return copies[:1] or claims

    def _doubtful(self, restated: dict[_Placed, list[str]]) -> list[_Placed]:
        """The pieces whose words were changed, but for those that the entailment model finds unharmed."""
        pairs = {
            place: (" ".join(claims), place.piece.text)
            for place, claims in restated.items()
            if claims and wording(" ".join(claims)) != wording(place.piece.text)
        }
        if self._entailment is None or not pairs:
            return list(pairs)
        return [
            place
            for (place, (claims, piece)), (support, attack, _) in zip(
                pairs.items(), self._entailment.read(list(pairs.values())), strict=True
            )
            if attack > 0.5 or (support < 0.5 and _lost(piece, claims) and not place.is_bare)
        ]


def _doubting(words: str) -> Choose:
    return Choose(prompts.MAY_BE_FALSE.fill(piece=words), ("Yes", "No"), may_refuse=True)


def _lost(text: str, other: str) -> set[str]:
    """The words of a text that the other lacks. The s of "Ann's" is none."""
    has, kept = map(set, terms([text, other]))
    return has - kept - {"s"}


def _omitted(piece: str, claims: Sequence[str]) -> list[str]:
    """The stretches of a piece of which its restatement has nothing.

    >>> _omitted("Good news: sales rose in response to a cut in prices.", ["Sales rose."])
    ['in response to a cut in prices.']
    """
    words = piece.split()
    kept, *each = map(set, terms([" ".join(claims), *words]))
    runs = groupby(zip(words, each, strict=True), lambda pair: kept.isdisjoint(pair[1]))
    stretches = (" ".join(word for word, _ in run) for is_lost, run in runs if is_lost)
    return [stretch for stretch in stretches if len(_lost(stretch, "")) >= CLAUSE]


def _keeps_figures_and_names(place: _Placed, claims: Sequence[str]) -> bool:
    """It has all of the piece's, and none that the reader has not met."""
    piece, restated = place.piece.text, "\n".join(claims)
    met = f"{piece} {place.background}"
    return bool(claims) and not (_lost(_marked(piece), restated) or _lost(_marked(restated), met))


def _marked(text: str) -> str:
    """The words that have a digit, or a capital that no sentence's beginning explains.

    >>> _marked("Take the MV Dunlin at 8:15. It is 3rd in line, I think.")
    'MV Dunlin 8:15. 3rd'
    """
    parts = (part for a, b in sentence_spans(text) for part in re.split(r"[:;]\s|\n", text[a:b]))
    return " ".join(
        word
        for part in parts
        for position, word in enumerate(part.split())
        if re.search(r"\d", word) or (position and word[0].isupper() and word[1:2].isalpha())
    )


def _as_written(place: _Placed, rejected: Sequence[str]) -> str:
    """The writer's own words. They follow their background unless the model found no use for it."""
    piece, said = place.piece, " ".join(rejected)
    borrowed = _lost(said, piece.text) - _lost(said, place.background)
    leans = borrowed or not rejected
    before = [place.question] if place.is_opening and not place.earlier else place.earlier[-1:]
    words = " ".join([*(before if leans and not piece.under else ()), piece.text])
    return words if len(words) <= MAX_CLAIM else piece.text


def _under_its_heading(piece: Piece, claim: str) -> str:
    """What is true under one heading is often false under the next, so the claim must say which it is."""
    if not piece.under or len(_lost(heading := piece.under[-1].rstrip(":"), claim)) < len(_lost(heading, "")):
        return claim
    return f"{heading}: {claim}" if len(heading) + len(claim) < MAX_CLAIM - 1 else claim
