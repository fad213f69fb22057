"""Which arguments a model's command means. Code counts positions and sets; the model only matches a topic."""

import re
from dataclasses import dataclass

from argllm_graph.errors import InputError
from argllm_graph.models.requests import Choose, Model
from argllm_graph.objections import grammar
from argllm_graph.prompts.objections import LETTERS, MATCH, NONE
from argllm_graph.verification import CLAIM, Argument, Verification
from argllm_graph.verification.words import listed, one_line

MOST_ARGUMENTS = 120
"""In a larger tree, no argument is sought by its topic."""
_SURE = 0.5
# A model says "None" of a topic that is merely worded otherwise, so that answer is given less weight.
_LEANING = 0.75

_SIDES = dict.fromkeys(["objection", "attack", "rebuttal"], "attack") | {"support": "support"}
_SIDES |= dict.fromkeys(["argument", "point", "reason", "child"], "")
_ANOTHER = ("another", "other", "other one", "the other one")
_GROUP = re.compile(
    rf"(?:the )?(?:(?P<place>all|both|{'|'.join(grammar.PLACES)}) )?"
    rf"(?:(?P<count>{'|'.join(grammar.NUMBERS)}) )?(?P<noun>{'|'.join(_SIDES)})(?:er)?(?P<plural>s|ren)?"
    r"(?: (?:of|under|to|on) (?P<parent>.+?))?(?: except (?P<but>.+))?"
)


@dataclass(frozen=True)
class References:
    v: Verification
    model: Model
    it: str | None

    def ids(self, what: str, said: str) -> list[str]:
        """`what` is the model's, and `said` the person's words. In doubt, an `InputError` asks which."""
        what = re.sub(rf"(?i)^({grammar.ID})['’]s (.+)", r"\2 of \1", what)  # noqa: RUF001
        if group := _GROUP.fullmatch(what) or _GROUP.fullmatch(what.removeprefix("[").removesuffix("]")):
            return self._group(group, said)
        if len(several := re.split(r"(?:,? and|,) (?![^\[]*\])", what)) > 1:
            labels = [label for one in several for label in self.ids(one, said)]
            if len(set(labels)) < len(labels):
                raise self._which(self.v.arguments[1:])
            return labels
        what = re.sub(rf"(?i)^({grammar.ID}) \D*$", r"\1", what)  # As in "S1 significantly".
        topic = what.strip("[]")
        if topic in (CLAIM, "claim", "the claim"):
            return [CLAIM]
        if topic == "it" and self.it:
            return [self.it]
        if topic == "it" and len(self.v.arguments) == 2:
            return [self.v.arguments[1].id]
        if topic in _ANOTHER and self.it:
            return [self._another(self.v[self.it], said)]
        if topic in ("?", "it", *_ANOTHER):
            raise self._which(self.v.arguments[1:])
        *stray, label = topic.split() or ["?"]
        if topic in self.v or ("[" not in what and re.fullmatch(grammar.ID, label, re.IGNORECASE)):
            if len(stray) > 1:  # "All doubts about S2" is not S2.
                raise InputError(f"What should happen to {label}?")
            if label == self.it or re.search(rf"(?i)(?<![\w.]){re.escape(label)}(?!\.?\w)", said):
                return [self.v[label].id]
            # The model has not seen the tree, so an id that the person did not give is made up.
            topic = "..."
        return [self._about(said if topic == "..." else topic, self.v.arguments[1:])]

    def _group(self, group: re.Match[str], said: str) -> list[str]:
        parents = self.ids(group["parent"], said) if group["parent"] else [CLAIM]
        spared = self.ids(group["but"], said) if group["but"] else []
        side = _SIDES[group["noun"]]
        found = [a.id for a in self.v.arguments if a.parent in parents and side in ("", a.relation)]
        if (place := grammar.PLACES.get(group["place"])) is not None:
            count = grammar.NUMBERS.get(group["count"], 1)
            found = found[-count:] if place < 0 else found[place : place + count]
        elif len(found) > grammar.NUMBERS.get(group["count"], len(found) if group["plural"] else 1):
            raise self._which([self.v[label] for label in found])
        if found := [label for label in found if label not in spared]:
            return found
        raise InputError(f"There is no such {group['noun']}. {self._which(self.v.arguments[1:])}")

    def _another(self, refused: Argument, said: str) -> str:
        others = [a for a in self.v.arguments[1:] if a.id != refused.id]
        alike = [a for a in others if (a.parent, a.relation) == (refused.parent, refused.relation)] or others
        return alike[0].id if len(alike) == 1 else self._about(said, alike)

    def _about(self, topic: str, candidates: list[Argument]) -> str:
        if not 0 < len(candidates) <= MOST_ARGUMENTS:
            raise self._which(candidates)
        pages = [
            candidates[start : start + len(LETTERS)] for start in range(0, len(candidates), len(LETTERS))
        ]
        requests = []
        for page in pages:
            texts = "\n".join(f"{n}. {one_line(a.text, 400)}" for n, a in zip(LETTERS, page, strict=False))
            requests.append(Choose(MATCH.fill(texts=texts, topic=topic), (*LETTERS[: len(page)], NONE)))
        replies = [reply.probabilities for reply in self.model.ask(requests)]
        shares = [share / (1 - _LEANING * none) for *letters, none in replies for share in letters]
        sure = [a for a, share in zip(candidates, shares, strict=True) if share >= _SURE]
        if len(sure) > 1 and len(pages) > 1 and len(sure) < len(candidates):
            return self._about(topic, sure)
        if len(sure) != 1:
            raise self._which(candidates)
        return sure[0].id

    def _which(self, candidates: list[Argument]) -> InputError:
        known = " or ".join(listed([a.id for a in candidates] or [CLAIM]).rsplit(" and ", 1))
        return InputError(f"Which argument do you mean: {known}?")
