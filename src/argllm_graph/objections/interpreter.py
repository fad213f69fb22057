"""Read an objection: exact rules first, a model for what they leave open, and a question when in doubt."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from argllm_graph.errors import InputError
from argllm_graph.models.requests import Model
from argllm_graph.objections.amounts import stepped
from argllm_graph.objections.clauses import Clause, is_question, is_small_talk, split
from argllm_graph.objections.intents import Intent, intent_of
from argllm_graph.objections.mentions import Marker, Mention
from argllm_graph.objections.new_text import Addition, Rewording, pieces, statement
from argllm_graph.objections.phrases import content_words, has, plain, tidy, without_lead_in
from argllm_graph.objections.reading import Reading, Unclear
from argllm_graph.objections.referee import Referee
from argllm_graph.objections.targets import Targets, which
from argllm_graph.objections.wishes import Wish, wishes
from argllm_graph.verification import (
    CLAIM,
    Add,
    Edit,
    Expand,
    Remove,
    Reword,
    SetRelation,
    SetScore,
    Undo,
    Verification,
    Written,
    parse_edits,
)
from argllm_graph.verification.fields import MAX_NOTE
from argllm_graph.verification.words import name, one_line

_RETORT = re.compile(
    r"(?i)(?:(?:yes|no|ok|sure|well),? )?(?:but|however|yet|also|plus|besides|moreover|actually)\b,? "
)


def interpret(words: str, v: Verification, model: Callable[[], Model]) -> Reading:
    """The edits that `words` ask for, or a question. `model` is called only if the words need one.

    >>> attack = {"id": "A1", "parent": "C", "relation": "attack", "text": "Bats see.", "base_score": 0.9}
    >>> v = Verification.load({"claim": "Bats are blind.", "arguments": [attack]})
    >>> interpret("I'd give the objection 30%", v, model=None).edits
    [SetScore(op='set_score', target='A1', score=0.3, reason=None)]
    """
    if words.lstrip().startswith(("{", "[")):
        edits = parse_edits(words)
        return Reading(edits, None if edits else "That list holds no edit. What should change?")
    if len(words) > MAX_NOTE:
        raise InputError(f"That has {len(words):,} characters. Say it in {MAX_NOTE:,} or fewer.")
    try:
        lines = tidy("\n".join(map(one_line, words.splitlines())))
        return replace(_Reader(v, model).read(lines), words=one_line(words.encode(errors="replace").decode()))
    except Unclear as unclear:
        return Reading(question=str(unclear))


class _Reader:
    """Makes each edit on a copy as it goes, so that "undo that and lower A1" starts from the right score."""

    def __init__(self, v: Verification, model: Callable[[], Model]) -> None:
        self.v, self.edits = v, list[Edit]()
        self.referee, self.marker = Referee(model), Marker(v)
        self.targets = Targets(v, self.referee)

    def read(self, words: str) -> Reading:
        if is_small_talk(words):
            return Reading(question=self._what())
        found = [
            said if isinstance(piece, Addition) and self._is_an_opinion(piece) else piece
            for piece, said in pieces(words)
        ]
        clauses: list[Clause] = []
        wished: list[Wish] = []
        for is_plain, run in groupby(found, key=lambda piece: isinstance(piece, str)):
            if is_plain:
                clauses += (more := split("\n".join(map(str, run)), self.marker))
                wished += (new := wishes(more, self.targets, self.referee))
                self._grant(new)
                continue
            for piece in run:
                assert not isinstance(piece, str)
                self._make(self._addition(piece) if isinstance(piece, Addition) else self._rewording(piece))
        return Reading(self.edits) if self.edits else self._without_edits(words, clauses, wished)

    def _make(self, edit: Edit) -> None:
        try:
            self.v = self.v.with_edit(edit, actor="person", written=Written(score=0.5))
        except InputError as error:
            raise Unclear(f"{error} What else should change?") from None
        self.edits.append(edit)

    def _grant(self, wished: list[Wish]) -> None:
        undos = [wish for wish in wished if wish.intent.kind == "undo"]
        for _ in undos:
            self._make(Undo())
        gone: set[str] = set()
        for target in dict.fromkeys(wish.target for wish in wished if wish.target):
            intent = _settled(
                target, [w.intent for w in wished if w.target in (target, None) and w not in undos]
            )
            if intent and target not in gone and (edit := self._edit(intent, target)):
                before = {argument.id for argument in self.v.arguments}
                self._make(edit)
                gone |= before - {argument.id for argument in self.v.arguments}

    def _edit(self, intent: Intent, target: str) -> Edit | None:
        if target not in self.v:
            raise which(self.v.arguments[1:])
        argument = self.v[target]
        if intent.kind == "remove":
            return Remove(target=target)
        if intent.kind == "expand":
            return Expand(target=target)
        if intent.kind == "reword":
            raise Unclear(f'What should {target} say? Write, for example: reword {target} as "New text."')
        if intent.kind == "side":
            relation = intent.relation or ("attack" if argument.relation == "support" else "support")
            return None if relation == argument.relation else SetRelation(target=target, relation=relation)
        if intent.amount:
            return SetScore(target=target, score=intent.amount.applied(argument.base_score, intent.direction))
        score = stepped(argument.base_score, intent.direction, intent.degree)
        if score == argument.base_score:
            raise Unclear(f"The base score of {name(target)} is {score:g} already. What else should change?")
        return SetScore(target=target, score=score)

    def _is_an_opinion(self, addition: Addition) -> bool:
        """ "Note that A1 is out of date" and "objection: far too strong" bring no new argument."""
        clauses = split(addition.text, self.marker)
        intents = [intent_of(clause.text, named=False) for clause in clauses]
        if addition.outright:
            first = intents[0] if intents else None
            return bool(
                first
                and first.ordered
                and (first.amount or len(addition.text.split()) < 5)
                and first.kind != "vague"
            )
        return any(m.label != CLAIM for clause in clauses for group in clause.mentions for m in group) or any(
            intent and intent.ordered and intent.kind != "vague" for intent in intents
        )

    def _addition(self, addition: Addition) -> Add:
        mentions = self.marker.mentions(self.marker.mark(addition.parent))
        echo = None if mentions else self.targets.sharing_words(addition.parent)
        parent = self._one(mentions) if mentions else echo.id if echo else CLAIM
        relation = addition.relation or self.referee.side(addition.text, self.v[parent].text)
        if relation is None:
            raise Unclear(f'Is "{one_line(addition.text, 80)}" for or against {name(parent)}?')
        return Add(parent=parent, relation=relation, text=addition.text, score=addition.score)

    def _rewording(self, rewording: Rewording) -> Reword:
        mentions = self.marker.mentions(self.marker.mark(rewording.target))
        return Reword(target=self._one(mentions or [Mention(topic=rewording.target)]), text=rewording.text)

    def _one(self, mentions: list[Mention]) -> str:
        labels = self.targets.of(mentions[0])
        if len(labels) > 1:
            raise which([self.v[label] for label in labels])
        return labels[0]

    def _without_edits(self, words: str, clauses: list[Clause], wished: list[Wish]) -> Reading:
        moods = {clause.mood for clause in clauses}
        mentions = [m for clause in clauses for group in clause.mentions for m in group]
        text = plain(words)
        if unknown := [m for m in mentions if m.label and m.label not in self.v]:
            self.targets.of(unknown[0])
        if has(r"^add\b|^(?:new|another) (?:\w+ )?(?:argument|objection|point)", without_lead_in(text)):
            raise Unclear(
                'What should the new argument say? Write, for example: add an objection: "Bats see."'
            )
        if any(wish.intent.kind == "keep" for wish in wished):
            raise Unclear("Then that stays as it is. Should anything else change?")
        if (moods & {"question", "supposed"} and mentions) or is_question(words):
            raise Unclear(f"That asks for no change. {self._what()}")
        if named := next((wish.target for wish in wished if wish.target), None) or next(
            (self.v[m.label].id for m in mentions if m.label and m.label != CLAIM and m.label in self.v), None
        ):
            raise Unclear(f"What should happen to {name(named)}: a lower score, a higher score, or removal?")
        if has(r"\b(?:verdict|(?:the|your) scores?|arguments?)\b", text) or any(
            m.label or not m.topic or self.targets.on_topic(m.topic) for m in mentions
        ):
            raise Unclear(f"The verdict follows from the arguments. {self._what()}")
        retort = _RETORT.match(words)
        if retort and moods == {"meant"} and _states_something(plain(rest := words[retort.end() :])):
            if has(r"\b(?:but|however)\b", retort[0].lower()) or self.targets.on_topic(text):
                return Reading([self._addition(Addition(statement(rest), None, "", None, outright=False))])
        return Reading(question=self._what(), unrelated=_states_something(text))

    def _what(self) -> str:
        if len(self.v.arguments) == 1:
            return 'What should change? You can add an argument: "add an objection: ...".'
        label = self.v.arguments[-1].id
        return f'What should change? Say, for example, "lower {label} to 0.3" or "add an objection: ...".'


def _states_something(text: str) -> bool:
    if has(r"^(?:i|my|that|this|they|something|one of|not|do not|let|you are)\b", without_lead_in(text)):
        return False
    return len(content_words(text)) > 1 or (len(text) > 3 and not text.isascii())


def _settled(target: str, intents: list[Intent]) -> Intent | None:
    """The one thing to do to an argument. An order outranks an opinion, and a number outranks "weaker"."""
    live: list[Intent] = []
    for intent in intents:
        if intent.kind == "keep":
            live = [
                earlier
                for earlier in live
                if intent.spares not in (None, earlier.kind) or _opposed(earlier, intent)
            ]
        elif intent.kind not in ("nod", "vague"):
            live.append(intent)
    if any(intent.kind == "keep" for intent in intents):
        live = [intent for intent in live if intent.ordered]
    live = [intent for intent in live if intent.ordered] or live
    if not any(intent.ordered for intent in live) and all(intent.direction <= 0 for intent in live):
        live = [intent for intent in live if intent.kind == "remove"] or live
    if (numbered := [intent for intent in live if intent.amount]) and all(i.kind == "score" for i in live):
        direction = next((intent.direction for intent in live if intent.direction), 0)
        live = [replace(intent, direction=direction) for intent in numbered]
    if len({(intent.kind, intent.direction, intent.amount, intent.relation) for intent in live}) > 1:
        raise Unclear(f"That asks for two different things for {name(target)}. Which should it be?")
    return max(live, key=lambda intent: intent.degree != "plainly", default=None)


def _opposed(earlier: Intent, refusal: Intent) -> bool:
    """ "Lower it, do not raise it" refuses only the other direction."""
    return earlier.kind == "score" and bool(refusal.direction) and refusal.direction != earlier.direction
