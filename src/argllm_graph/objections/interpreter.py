"""Read an objection: exact rules first, a model for what they leave open, and a question when in doubt."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from argllm_graph.errors import InputError
from argllm_graph.models.requests import Model
from argllm_graph.objections.additions import Addition
from argllm_graph.objections.clauses import is_question, is_small_talk, split
from argllm_graph.objections.granting import edit_for, settled
from argllm_graph.objections.intents import intent_of
from argllm_graph.objections.mentions import Marker, Mention
from argllm_graph.objections.phrases import content_words, has, plain, statement, tidy, without_lead_in
from argllm_graph.objections.pieces import Piece, Rewording, pieces
from argllm_graph.objections.reading import Reading, Unclear
from argllm_graph.objections.referee import Referee
from argllm_graph.objections.remarks import DEFINITE, Remark, own_words, remarks_in
from argllm_graph.objections.targets import Targets, which
from argllm_graph.objections.wishes import Wish, wishes_in
from argllm_graph.verification import CLAIM, Add, Edit, Reword, Undo, Verification, Written, parse_edits
from argllm_graph.verification.fields import MAX_NOTE
from argllm_graph.verification.words import name, one_line

_RETORT = re.compile(
    r"(?i)(?:(?:yes|no|ok|sure|well),? )?(?:(?P<plainly>but|however)|yet|also|plus|besides|moreover"
    r"|actually),? "
)
_PERSONAL = r"^(?:i|my|that|this|they|something|one of|not|do not|let|you are)\b"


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
    lines = "\n".join(map(one_line, words.encode(errors="replace").decode().splitlines()))
    try:
        return replace(_Reader(v, model).read(tidy(lines)), words=one_line(lines))
    except Unclear as unclear:
        return Reading(question=str(unclear))


class _Reader:
    """Makes each edit on a copy as it goes, so that "undo that and lower A1" starts from the right score."""

    def __init__(self, v: Verification, model: Callable[[], Model]) -> None:
        self.v, self.referee, self.marker = v, Referee(model), Marker(v)
        self.targets = Targets(v, self.referee)
        self.edits: list[Edit] = []
        self.remarks: list[Remark] = []
        self.wishes: list[Wish] = []

    def read(self, words: str) -> Reading:
        if is_small_talk(words):
            raise Unclear(self._what_now())
        found = [said if self._is_an_opinion(piece) else piece for piece, said in pieces(words)]
        for is_plain, run in groupby(found, key=lambda piece: isinstance(piece, str)):
            for piece in ["\n".join(map(str, run))] if is_plain else run:
                if isinstance(piece, Addition):
                    self._add(piece)
                elif isinstance(piece, Rewording):
                    target = self._one(piece.target) or self.targets.of(Mention(topic=piece.target))[0]
                    self._make(Reword(target=target, text=piece.text))
                else:
                    self._grant(piece)
        return Reading(self.edits) if self.edits else self._without_edits(words)

    def _make(self, edit: Edit) -> None:
        try:
            self.v = self.v.with_edit(edit, actor="person", written=Written(score=0.5))
        except InputError as error:
            raise Unclear(f"{error} What else should change?") from None
        self.edits.append(edit)

    def _grant(self, words: str) -> None:
        remarks = remarks_in(split(words, self.marker), self.targets, self.referee)
        wishes = wishes_in(remarks, self.targets)
        self.remarks += remarks
        self.wishes += wishes
        for wish in wishes:
            if wish.intent.kind == "undo":
                self._make(Undo())
        for target in dict.fromkeys(wish.target for wish in wishes if wish.target):
            intents = [w.intent for w in wishes if w.target in (target, None) and w.intent.kind != "undo"]
            intent = settled(target, intents)
            if intent and target in self.v:
                if edit := edit_for(intent, self.v[target]):
                    self._make(edit)
            elif intent and intent.kind != "remove":
                raise Unclear(f"{target} would be gone by then. What should change?")

    def _is_an_opinion(self, piece: Piece) -> bool:
        """Neither "note that A1 is out of date" nor "objection: lower it" brings a new argument."""
        if not isinstance(piece, Addition) or (piece.outright and piece.quoted):
            return False
        clauses = split(piece.text, self.marker)
        readings = [(clause, intent_of(clause.text, named=not own_words(clause.text))) for clause in clauses]
        judged = [clause for clause, intent in readings if intent and intent.kind != "vague"]
        if judged and not any(own_words(clause.text) for clause in clauses):
            return True
        naming = [c for c in clauses if any(m.label != CLAIM for group in c.mentions for m in group)]
        if piece.outright:
            return not piece.parent and any(clause in naming for clause in judged)
        ordered = any(intent and intent.ordered for clause, intent in readings if clause in judged)
        personal = piece.text.startswith(("I ", "I'", "My "))
        return (
            bool(naming) or ordered or personal or any(re.match(DEFINITE, clause.text) for clause in judged)
        )

    def _add(self, addition: Addition, *, contrary: bool = False) -> None:
        parent = self._one(addition.parent) or CLAIM
        if parent not in self.v:
            raise Unclear(f"{parent} would be gone by then. What should change?")
        relation = addition.relation or self.referee.side(addition.text, self.v[parent].text)
        # "But ..." is said against the verdict, so it supports the claim only where that was found false.
        if relation is None or (contrary and relation == "support" and self.v.verdict != "false"):
            raise Unclear(f'Is "{one_line(addition.text, 80)}" for or against {name(parent)}?')
        self._make(Add(parent=parent, relation=relation, text=addition.text, score=addition.score))

    def _one(self, words: str) -> str | None:
        if not (mentions := self.marker.mentions(self.marker.mark(words))):
            return echo.id if words and (echo := self.targets.sharing_words(words)) else None
        first, *others = (label for mention in mentions for label in self.targets.of(mention))
        if others:
            raise which([self.targets.v[label] for label in (first, *others)])
        return first

    def _without_edits(self, words: str) -> Reading:
        text = plain(words)
        mentions = [m for remark in self.remarks for group in remark.clause.mentions for m in group]
        labels = [label for m in mentions if m.label for label in self.targets.of(m) if label != CLAIM]
        labels += [wish.target for wish in self.wishes if wish.target]
        meant = all(remark.meant for remark in self.remarks)
        if has(r"^add\b|^(?:new|another) (?:\w+ )?(?:argument|objection|point)", without_lead_in(text)):
            raise Unclear('What should the new argument say? Write, for example: add an objection: "..."')
        if any(wish.intent.kind == "keep" for wish in self.wishes):
            raise Unclear("Then that stays as it is. Should anything else change?")
        if is_question(words) or (mentions and not meant):
            raise Unclear(f"That asks for no change. {self._what_now()}")
        if labels:
            raise Unclear(
                f"What should happen to {name(labels[0])}: a lower score, a higher one, or removal?"
            )
        of_the_tree = any(not m.topic or self.targets.on_topic(m.topic) for m in mentions)
        if of_the_tree or has(r"\b(?:verdict|(?:the|your) scores?|arguments?)\b", text):
            raise Unclear(f"The verdict follows from the arguments and their scores. {self._what_now()}")
        retort = _RETORT.match(words)
        rest = words[retort.end() :] if retort else words
        states = not has(_PERSONAL, without_lead_in(plain(rest))) and len(content_words(plain(rest))) > 1
        if retort and states and meant and (retort["plainly"] or self.targets.on_topic(text)):
            self._add(Addition(statement(rest)), contrary=bool(retort["plainly"]))
            return Reading(self.edits)
        return Reading(question=self._what_now(), unrelated=states or not words.isascii())

    def _what_now(self) -> str:
        lower = f'"lower {self.v.arguments[-1].id} to 0.3" or ' if len(self.v.arguments) > 1 else ""
        return f'What should change? Say, for example, {lower}"add an objection: ...".'
