"""Read a message: by the grammar if it can, and otherwise by a model, whose reading is only a proposal.

The model first chooses what kind of message it is. It then restates a request as commands, which go through
the grammar, so all that it asks for is checked against the tree in the same way as what a person types.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from argllm_graph.errors import InputError, ModelError, ModelUnavailableError
from argllm_graph.models.requests import Choose, Model, Prompt, Write
from argllm_graph.objections import grammar
from argllm_graph.objections.references import References
from argllm_graph.prompts import Template
from argllm_graph.prompts import objections as prompts
from argllm_graph.verification import Add, Edit, Relation, Remove, Verification, parse_edits
from argllm_graph.verification.fields import MAX_NOTE
from argllm_graph.verification.words import name, one_line

_VERB = "set|lower|raise|remove|expand|flip|reword|attack|support|keep"
_BETWEEN_COMMANDS = re.compile(rf'(?:;|(?:,? and|,)(?= (?:{_VERB}) ))(?=(?:[^"]*"[^"]*")*[^"]*$)')
_COMMAND = re.compile(
    rf'(?P<verb>{_VERB}) (?P<what>[^"]+?)'
    rf"(?: (?P<side>for|against)| (?P<step>{grammar.STEP}))?"
    rf'(?: "(?P<text>[^"]*)")?(?:(?: to)? (?P<score>{grammar.SCORE}))?\.?'
)
_ADD = re.compile(r'^add (?:an? )?(?P<side>objection|attack|support)(?: to| on| for)? ?(?P<bare>(?="))?')
_REQUESTS = ("Edit", "Score", "Weak", "Strong", "Undo")
_LIKELY_REQUEST = 0.4
_STANDS_ALONE = 0.6
_SHORTEST_TEXT = 12
_SIDES: dict[str, Relation] = {"for": "support", "against": "attack"}

Kind = Literal[
    "change", "suppose", "unclear", "why", "flips", "history", "verdict", "claim", "yes", "no", "other"
]


class Exchange(NamedTuple):
    """An earlier message, and the proposal or question that it got."""

    said: str
    reply: str

    @property
    def asks(self) -> bool:
        return self.reply.endswith("?")


@dataclass(frozen=True)
class Reading:
    """Either some edits, or a question to put to the person. Never both."""

    edits: list[Edit] = field(default_factory=list)
    question: str | None = None
    exact: bool = False
    """No model was needed, and nothing was guessed."""
    kind: Kind = "change"
    about: list[str] = field(default_factory=list)
    """For "why", the arguments asked about. For "verdict", the one that is wanted."""
    supposed: list[Edit] = field(default_factory=list)
    side: Relation | None = None
    """The only side on which more arguments are wanted."""
    follows: bool = False
    """The words answer or correct an earlier exchange."""

    def to_dict(self) -> dict[str, Any]:
        edits = [edit.to_dict() for edit in self.edits]
        return {"edits": edits, "question": self.question, "exact": self.exact}


def interpret(
    words: str,
    v: Verification,
    load_model: Callable[[], Model],
    *,
    earlier: Sequence[Exchange] = (),
    it: str | None = None,
) -> Reading:
    """The edits that `words` ask for, or a question. Store only an `exact` reading without asking first.

    `earlier` are the exchanges that are still open, and `it` is the argument last spoken of.

    >>> attack = {"id": "A1", "parent": "C", "relation": "attack", "text": "Bats see.", "base_score": 0.9}
    >>> v = Verification.load({"claim": "Bats are blind.", "arguments": [attack]})
    >>> interpret("give the first objection 30%", v, load_model=None).to_dict()
    {'edits': [{'op': 'set_score', 'target': 'A1', 'score': 0.3}], 'question': None, 'exact': True}
    """
    if grammar.is_json(words):
        edits = parse_edits(words)
        return (
            Reading(edits, exact=True) if edits else _unclear("That list holds no edit. What should change?")
        )
    if len(words) > MAX_NOTE:
        raise InputError(f"That has {len(words):,} characters. Say it in {MAX_NOTE:,} or fewer.")
    try:
        if reading := _by_grammar(words, v, earlier, it):
            return reading
    except InputError as error:
        return _unclear(str(error))
    try:
        return _ModelReader(words, v, load_model(), earlier, it).read()
    except ModelUnavailableError:
        raise
    except ModelError as error:
        return _unclear(f"{error} {_what_now(v)}")


def is_claim(words: str, model: Model) -> bool:
    """Whether a message that opens a conversation is something to verify. In doubt, it is."""
    try:
        (reply,) = model.ask([Choose(prompts.OPENING.fill(words=one_line(words)), prompts.OPENINGS)])
    except ModelUnavailableError:
        raise
    except ModelError:
        return True
    return reply.probabilities[0] >= 0.25


def _by_grammar(words: str, v: Verification, earlier: Sequence[Exchange], it: str | None) -> Reading | None:
    if not words.strip():
        return _unclear(_what_now(v))
    text = words.strip()
    if edits := grammar.parse(text, v):
        return Reading(edits, exact=True)
    if edits := grammar.parse_supposition(text, v):
        return _supposing(edits)
    if it and (edits := grammar.parse(text, v, it=it) or _score_for(it, text, v)):
        return Reading(edits)
    # "Set S1 to" may be followed by "0.4".
    answers = earlier and earlier[-1].asks and len(text.split()) == 1
    if answers and (edits := grammar.parse(f"{earlier[-1].said} {text}", v)):
        return Reading(edits, follows=True)
    return None


def _score_for(label: str, words: str, v: Verification) -> list[Edit] | None:
    return grammar.parse(f"{label} {words}", v) if re.fullmatch(grammar.SCORE, words) else None


def _what_now(v: Verification) -> str:
    lower = f'"lower {v.arguments[-1].id}" or ' if len(v.arguments) > 1 else ""
    return f'What should change? Say, for example, {lower}"add an objection: ...".'


def _unclear(question: str) -> Reading:
    return Reading(question=question, kind="unclear")


def _supposing(edits: list[Edit]) -> Reading:
    return Reading(question="That only supposes a change. Should it be made?", kind="suppose", supposed=edits)


def _as_verb(add: re.Match[str]) -> str:
    """A model may write 'add objection "..."' for 'attack C "..."'."""
    return ("support " if add["side"] == "support" else "attack ") + "C " * (add["bare"] is not None)


class _ModelReader:
    def __init__(
        self, words: str, v: Verification, model: Model, earlier: Sequence[Exchange], it: str | None
    ) -> None:
        self.words, self.v, self.model, self.earlier = one_line(words), v, model, earlier
        self.references = References(v, model, it)

    def read(self) -> Reading:
        kind, share = self._choose(prompts.KIND, prompts.KINDS)
        if not self.earlier:
            return self._alone(kind)
        # A message that is whole without the earlier ones is read without them.
        if share >= _STANDS_ALONE and kind not in ("Keep", "Chat") and len(self.words.split()) > 2:
            reading = _ModelReader(self.words, self.v, self.model, (), self.references.it)._alone(kind)
            if reading.kind != "unclear" and not (kind == "Fact" and self.earlier[-1].asks):
                return reading
        restated = self._restate(prompts.FOLLOW_UP)
        if restated in ("yes", "no"):
            return self._no_change("yes" if restated == "yes" else "no")
        return replace(self._edits_of(restated), follows=True)

    def _alone(self, kind: str) -> Reading:
        match kind:
            case "Weak" | "Strong" as opinion:
                return self._change(opinion="lower" if opinion == "Weak" else "raise")
            case "Edit" | "Score" | "Undo":
                return self._change()
            case "Suppose":
                reading = self._change()
                return _supposing(reading.edits) if reading.edits else reading
            case "Fact":
                return self._fact()
            case "Question":
                return self._question()
            case "Verdict":
                wanted = self._choose(prompts.VERDICT, prompts.VERDICTS)[0].lower()
                question = "The verdict follows from the arguments. What is your reason?"
                return Reading(question=question, kind="verdict", about=[wanted])
        return self._no_change("other")

    def _no_change(self, kind: Kind, about: Sequence[str] = ()) -> Reading:
        return Reading(question=f"That asks for no change. {_what_now(self.v)}", kind=kind, about=[*about])

    def _prompt(self, template: Template) -> Prompt:
        earlier = "".join(prompts.EXCHANGE.format(said=said, reply=reply) for said, reply in self.earlier)
        return template.fill(earlier=earlier, words=self.words, claim=one_line(self.v.claim))

    def _choose(self, template: Template, labels: tuple[str, ...]) -> tuple[str, float]:
        (reply,) = self.model.ask([Choose(self._prompt(template), labels)])
        shares = dict(zip(labels, reply.probabilities, strict=True))
        # A needless proposal costs a "no", and a request that is not heard must be typed again.
        requests = [label for label in labels if label in _REQUESTS]
        if (share := sum(map(shares.__getitem__, requests))) >= _LIKELY_REQUEST:
            return max(requests, key=shares.__getitem__), share
        return max(shares.items(), key=lambda pair: pair[1])

    def _restate(self, template: Template) -> str:
        room = 60 + len(self._said()) // 2
        (reply,) = self.model.ask([Write(self._prompt(template), room, schema=prompts.SCHEMA)])
        if reply.cut_off or reply.refused:
            raise ModelError("The model could not read that.")
        try:
            return str(json.loads(reply.text)["answer"]).strip()
        except (ValueError, TypeError, KeyError):  # Local weights write the bare line, as the examples do.
            return reply.text.strip().partition("\n")[0].strip()

    def _said(self) -> str:
        return " ".join([*(exchange.said for exchange in self.earlier), self.words])

    def _change(self, opinion: str | None = None) -> Reading:
        restated = self._restate(prompts.COMMANDS)
        # Where a figure of speech is restated as no command, the opinion that was heard in it still stands.
        if opinion and not re.match("set|lower|raise|remove|flip|reword|keep|undo|unfinished", restated):
            named = self._named()
            restated = f"{opinion} {named[0] if len(named) == 1 else '[...]'}"
        return self._edits_of(restated)

    def _edits_of(self, restated: str) -> Reading:
        try:
            return self._checked(restated)
        except InputError as error:
            return _unclear(str(error))

    def _checked(self, restated: str) -> Reading:
        commands: list[str] = []
        kept: list[str] = []
        side: Relation | None = None
        for part in dict.fromkeys(map(str.strip, _BETWEEN_COMMANDS.split(restated.rstrip(";")))):
            if part.lower() == "unfinished":
                return _unclear("That seems to break off. What is the rest?")
            if part.lower() == "undo":
                commands.append(part)
            elif not (match := _COMMAND.fullmatch(_ADD.sub(_as_verb, part))):
                raise ModelError("The model could not read that.")
            elif match["verb"] == "keep":
                kept += self._meant(match)
            else:
                commands += [self._spelled(match, id) for id in self._meant(match)]
                side = _SIDES.get(match["side"], side) if match["verb"] == "expand" else side
        if not (edits := grammar.parse("; ".join(commands), self.v)):
            raise ModelError("The model could not read that.")
        if both := [edit.target for edit in edits if isinstance(edit, Remove) and edit.target in kept]:
            return _unclear(f"Should {both[0]} go or stay?")
        return Reading(edits, side=side)

    def _meant(self, match: re.Match[str]) -> list[str]:
        what = match["what"]
        # The model sometimes writes a topic as a text, after a letter that is no id.
        if match["text"] and match["verb"] not in ("reword", "attack", "support") and len(what) == 1:
            what = f"[{match['text']}]"
        return self.references.ids(what, self._said())

    def _spelled(self, match: re.Match[str], id: str) -> str:
        """One of the model's commands, as the grammar spells it."""
        verb, score = match["verb"], match["score"]
        if verb == "set" and not score:
            raise InputError(f"What should the score of {name(id)} be?")
        if verb in ("set", "lower", "raise"):
            return f"{verb} {id} to {score}" if score else f"{verb} {id} {match['step'] or ''}".strip()
        if verb == "flip":
            return f"make {id} {'an attack' if self.v[id].relation == 'support' else 'a support'}"
        if verb in ("remove", "expand"):
            return f"{verb} {id}"
        text = self._own_words(match["text"] or "")
        if verb == "reword":
            return f'reword {id} "{text}"'
        return f'add {_SIDES.get(match["side"], verb)} to {id} "{text}"' + (
            f" score {score}" if score else ""
        )

    def _own_words(self, text: str) -> str:
        """A new text is cut from what the person typed. The model only shows where it begins and ends."""
        typed = self._said().split()
        theirs, copy = ([re.sub(r"\W", "", word.lower()) for word in each] for each in (typed, text.split()))
        *shared, _ = SequenceMatcher(None, theirs, copy, autojunk=False).get_matching_blocks()
        if sum(block.size for block in shared) <= len(copy) / 2 or len(text) < _SHORTEST_TEXT:
            raise InputError("What should the argument say?")
        span = " ".join(typed[shared[0].a : shared[-1].a + shared[-1].size])
        return grammar.sentence(re.sub('["“”]', "'", span.strip('"“”,;:.')))

    def _named(self) -> list[str]:
        return [label for label in grammar.mentioned(self.words, self.v) if label in self.v]

    def _fact(self) -> Reading:
        if self._named():
            return self._change()
        side, _ = self._choose(prompts.SIDE, prompts.SIDES)
        if side == "Unrelated":
            return self._no_change("claim")
        return Reading([Add(relation=_SIDES[side.lower()], text=grammar.sentence(self.words))])

    def _question(self) -> Reading:
        if named := self._named() or grammar.positions(self.words, self.v):
            return self._no_change("why", named)
        topic = self._restate(prompts.TOPIC).rstrip(".")
        kinds: dict[str, Kind] = {
            "verdict": "why",
            "overturn": "flips",
            "history": "history",
            "other": "other",
        }
        if topic in kinds:
            return self._no_change(kinds[topic])
        ids = grammar.mentioned(self.words, self.v)
        try:
            return self._no_change("why", self.references.ids(topic, self.words))
        except InputError:
            return self._no_change("why", ids)  # Of an id that is gone, the answer says what became of it.
