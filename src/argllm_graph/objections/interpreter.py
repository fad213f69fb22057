"""Read a message: by the grammar if it can, and otherwise by a model, whose reading is only a proposal.

The model first chooses what kind of message it is. It then restates a request as commands of the grammar,
so that all it can ask for is checked against the tree in the same way as what a person types.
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
from argllm_graph.prompts import objections as prompts
from argllm_graph.verification import CLAIM, Add, Edit, Relation, Reword, Verification, parse_edits
from argllm_graph.verification.fields import MAX_NOTE
from argllm_graph.verification.words import one_line

MOST_ARGUMENTS = 100
"""A larger tree is not put before a model."""
_MOST_TEXT = 400

Kind = Literal["change", "suppose", "unclear", "why", "flips", "history", "verdict", "claim", "yes", "no", "other"]


class Exchange(NamedTuple):
    """An earlier message, and the proposal or question that it got."""

    said: str
    reply: str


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
        return Reading(edits, exact=True) if edits else _unclear("That list holds no edit. What should change?")
    if len(words) > MAX_NOTE:
        raise InputError(f"That has {len(words):,} characters. Say it in {MAX_NOTE:,} or fewer.")
    try:
        return _by_grammar(words, v, earlier, it) or _ModelReader(words, v, load_model, earlier, it).read()
    except InputError as error:
        return _unclear(str(error))
    except ModelUnavailableError:
        raise
    except ModelError:
        return _unclear(f"The model could not read that. {_what_now(v)}")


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
    if earlier and len(text.split()) == 1 and (edits := grammar.parse(f"{earlier[-1].said} {text}", v)):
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


class _ModelReader:
    def __init__(
        self,
        words: str,
        v: Verification,
        load_model: Callable[[], Model],
        earlier: Sequence[Exchange],
        it: str | None,
    ) -> None:
        if len(v.arguments) > MOST_ARGUMENTS:
            raise InputError(f"Past {MOST_ARGUMENTS} arguments, only commands are read. {_what_now(v)}")
        self.words, self.v, self.earlier, self.it = one_line(words), v, earlier, it
        self.model = load_model()

    def read(self) -> Reading:
        if self.earlier:
            said, reply = self.earlier[-1]
            prompt = prompts.FOLLOW_UP.fill(said=said, reply=reply, words=self.words)
            match self._choose(prompt, prompts.FOLLOW_UPS):
                case "Yes" | "No" as answer:
                    return self._no_change("yes" if answer == "Yes" else "no")
                case "Detail":
                    return replace(self._change(), follows=True)
            self.earlier = ()
        match self._choose(prompts.KIND.fill(words=self.words), prompts.KINDS):
            case "Change":
                return self._change()
            case "Unclear" if self.it and not self._ids():
                return self._change()
            case "Suppose":
                reading = self._change()
                return _supposing(reading.edits) if reading.edits else reading
            case "Fact":
                return self._fact()
            case "Question":
                return self._question()
            case "Verdict":
                wanted = self._choose(prompts.VERDICT.fill(words=self.words), prompts.VERDICTS).lower()
                question = "The verdict follows from the arguments. What is your reason?"
                return Reading(question=question, kind="verdict", about=[wanted])
            case "Unfinished":
                return _unclear("That seems to break off. What is the rest?")
            case "Unclear":
                return _unclear("Which argument do you mean, and what should happen to it?")
        return self._no_change("other")

    def _no_change(self, kind: Kind, about: Sequence[str] = ()) -> Reading:
        return Reading(question=f"That asks for no change. {_what_now(self.v)}", kind=kind, about=[*about])

    def _choose(self, prompt: Prompt, labels: tuple[str, ...]) -> str:
        (reply,) = self.model.ask([Choose(prompt, labels)])
        return max(zip(reply.probabilities, labels, strict=True))[1]

    def _restate(self, template: prompts.Template) -> str:
        turns = [prompts.EXCHANGE.format(said=said, reply=reply) for said, reply in self.earlier]
        focus = [prompts.FOCUS.format(id=self.it)] if self.it and not turns else []
        prompt = template.fill(tree=_listing(self.v), earlier="".join(turns + focus), words=self.words)
        room = 60 + sum(len(said) for said in self._said()) // 2
        (reply,) = self.model.ask([Write(prompt, room, schema=prompts.SCHEMA)])
        if reply.cut_off or reply.refused:
            raise ModelError("The model gave no whole answer.")
        try:
            return str(json.loads(reply.text)["answer"]).strip()
        except (ValueError, TypeError, KeyError):  # Local weights write the bare line, as the examples do.
            return reply.text.strip().partition("\n")[0]

    def _said(self) -> list[str]:
        return [*(exchange.said for exchange in self.earlier), self.words]

    def _ids(self) -> list[str]:
        """Those that the person used. "B12" is no id if the tree speaks of it."""
        spoken = grammar.mentioned(" ".join(argument.text for argument in self.v.arguments), self.v)
        return [id for id in grammar.mentioned(self.words, self.v) if id in self.v or id not in spoken]

    def _change(self) -> Reading:
        commands = self._restate(prompts.COMMANDS)
        written = grammar.mentioned(" ".join(re.findall('"[^"]*"', commands)), self.v)
        for label in self._ids():
            if label not in written:
                self.v.argument(label)  # A model would quietly put a known id in place of an unknown one.
        side: Relation | None = None
        if one_sided := re.fullmatch(r"(expand \S+) (for|against)", commands):
            commands, side = one_sided[1], "support" if one_sided[2] == "for" else "attack"
        try:
            edits = grammar.parse("; ".join(dict.fromkeys(commands.split("; "))), self.v)
        except KeyError:  # It is the model that named an argument that is not there.
            edits = None
        if not edits:
            return _unclear(f"I could not make out the change. {_what_now(self.v)}")
        return Reading([self._in_own_words(edit) for edit in edits], side=side)

    def _in_own_words(self, edit: Edit) -> Edit:
        """A new text is cut from what the person typed. The model only shows where it begins and ends."""
        if not isinstance(edit, Add | Reword):
            return edit
        typed = " ".join(self._said()).split()
        plain = [[re.sub(r"\W", "", word.lower()) for word in text] for text in (typed, edit.text.split())]
        *shared, _ = SequenceMatcher(None, *plain, autojunk=False).get_matching_blocks()
        if sum(block.size for block in shared) <= len(plain[1]) / 2:
            raise InputError("What should the argument say?")
        text = " ".join(typed[shared[0].a : shared[-1].a + shared[-1].size]).strip('"“”,;:')
        return edit.model_copy(update={"text": grammar.sentence(text)})

    def _fact(self) -> Reading:
        if any(label in self.v for label in self._ids()):
            return self._change()
        prompt = prompts.SIDE.fill(claim=one_line(self.v.claim, _MOST_TEXT), words=self.words)
        side = self._choose(prompt, prompts.SIDES)
        if side == "Unrelated":
            return self._no_change("claim")
        relation: Relation = "support" if side == "For" else "attack"
        return Reading([Add(relation=relation, text=grammar.sentence(self.words))])

    def _question(self) -> Reading:
        if named := [self.v[label].id for label in self._ids()]:
            return self._no_change("why", named)
        answer = self._restate(prompts.TOPIC).rstrip(".")
        if answer in self.v:
            return self._no_change("why", [self.v[answer].id])
        kinds: dict[str, Kind] = {"verdict": "why", "overturn": "flips", "history": "history"}
        return self._no_change(kinds.get(answer, "other"))


def _listing(v: Verification) -> str:
    """The tree, with the positions spelled out that a small model cannot count."""
    lines = [f"{CLAIM} (the claim): {one_line(v.claim, _MOST_TEXT)}"]
    for a in v.arguments[1:]:
        role = f"{a.relation}s {a.parent}"
        if a.parent == CLAIM:
            row = [b.id for b in v.arguments if (b.parent, b.relation) == (CLAIM, a.relation)]
            places = [word for word, place in grammar.PLACES.items() if row[place:] and row[place] == a.id]
            role = f"{' and '.join(places)} {'support' if a.relation == 'support' else 'objection'}".strip()
        lines.append(f"{a.id} ({role}): {one_line(a.text, _MOST_TEXT)}")
    return "\n".join(lines)
