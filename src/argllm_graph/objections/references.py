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

_GROUP = re.compile(
    rf"(?:the )?(?:(?P<place>all|both|{'|'.join(grammar.PLACES)}) )?"
    r"(?P<noun>objection|attack|support|argument|point|child)(?:er)?(?P<plural>s|ren)?"
    r"(?: (?:of|under|to|on) (?P<parent>.+?))?(?: except (?P<but>.+))?"
)
_SIDES = {"objection": "attack", "attack": "attack", "support": "support"}


@dataclass(frozen=True)
class References:
    v: Verification
    model: Model
    it: str | None

    def ids(self, what: str, said: str) -> list[str]:
        """`what` is the model's, and `said` the person's words. In doubt, an `InputError` asks which."""
        if group := _GROUP.fullmatch(what):
            return self._group(group, said)
        if len(several := re.split(r"(?:,? and|,) (?![^\[]*\])", what)) > 1:
            return [label for one in several for label in self.ids(one, said)]
        topic = what.strip("[]")
        if topic in (CLAIM, "claim", "the claim"):
            return [CLAIM]
        if topic == "it" and self.it:
            return [self.it]
        if topic == "another" and self.it:
            return [self._another(self.v[self.it], said)]
        if topic in ("?", "it", "another"):
            raise self._which(self.v.arguments[1:])
        label = topic.rpartition(" ")[2]
        if topic in self.v or ("[" not in what and re.fullmatch(grammar.ID, label, re.IGNORECASE)):
            if label == self.it or re.search(rf"(?i)(?<![\w.]){re.escape(label)}(?!\.?\w)", said):
                return [self.v[label].id]
            topic = said  # The model has not seen the tree, so an id that the person did not give is made up.
        return [self._about(topic, self.v.arguments[1:])]

    def _group(self, group: re.Match[str], said: str) -> list[str]:
        parents = self.ids(group["parent"], said) if group["parent"] else [CLAIM]
        spared = self.ids(group["but"], said) if group["but"] else []
        side = _SIDES.get(group["noun"])
        found = [a.id for a in self.v.arguments if a.parent in parents and side in (None, a.relation)]
        if (place := grammar.PLACES.get(group["place"])) is not None:
            found = found[place:][:1]
        elif len(found) > 1 and not (group["place"] or group["plural"]):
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
        shares = [share for reply in self.model.ask(requests) for share in reply.probabilities[:-1]]
        sure = [a for a, share in zip(candidates, shares, strict=True) if share >= _SURE]
        if len(sure) > 1 and len(pages) > 1 and len(sure) < len(candidates):
            return self._about(topic, sure)
        if len(sure) != 1:
            raise self._which(candidates)
        return sure[0].id

    def _which(self, candidates: list[Argument]) -> InputError:
        known = " or ".join(listed([a.id for a in candidates] or [CLAIM]).rsplit(" and ", 1))
        return InputError(f"Which argument do you mean: {known}?")
