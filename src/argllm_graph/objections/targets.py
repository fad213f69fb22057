"""From a mention to the arguments that it means."""

from collections.abc import Sequence
from functools import cached_property

from argllm_graph.objections.mentions import Mention
from argllm_graph.objections.phrases import content_words
from argllm_graph.objections.reading import Unclear
from argllm_graph.objections.referee import Referee
from argllm_graph.sentences import terms
from argllm_graph.verification import CLAIM, Argument, Verification, words

# A word that only one argument has counts 1. Words of the claim say little, since any argument may use them.
_CLAIM_WORD = 0.3
_CLEAR_LEAD = 0.45
# In log-odds: see `Referee.topic`.
_LEAST_LIFT, _CLEAR_LIFT, _LEAST_LEAD = -2.0, 0.9, 0.3
_MOST_CANDIDATES = 12


def stems(text: str) -> set[str]:
    found = " ".join(content_words(text))
    return set(next(terms([found]))) if found else set()


def which(candidates: Sequence[Argument]) -> Unclear:
    if not candidates:
        return Unclear("There are no arguments to change yet. Would you like to add one?")
    shown = [f'{a.id} ("{words.one_line(a.text, 50)}")' for a in candidates[:4]]
    more = [f"one of {len(candidates) - 4:,} more"] if candidates[4:] else []
    *first, last = shown + more
    return Unclear(
        f"Which argument do you mean: {', '.join(first)} or {last}?" if first else f"Do you mean {last}?"
    )


class Targets:
    def __init__(self, v: Verification, referee: Referee) -> None:
        self.v, self._referee = v, referee

    def of(self, mention: Mention, *, hint: str = "", named: Sequence[str] = ()) -> list[str]:
        """`hint` is the rest of what was said, and `named` the arguments that it has named."""
        if mention.label:
            if mention.label not in self.v:
                labels = words.listed([argument.id for argument in self.v.arguments], most=20)
                raise Unclear(f"There is no {mention.label.upper()}. Which of {labels} do you mean?")
            return [self.v[mention.label].id]
        if mention.position and not mention.side and str(mention.position) in self.v:
            return [str(mention.position)]
        pool = [a for a in self.v.arguments[1:] if mention.side in (None, a.relation)]
        parents = self.of(mention.parent) if mention.parent else None
        pool = [a for a in pool if parents is None or a.parent in parents]
        if not pool:
            raise which(self.v.arguments[1:])
        if mention.topic:
            return [self._about(mention.topic, pool).id]
        direct = pool if parents else [a for a in pool if a.parent == CLAIM] or pool
        if mention.position:
            return [self._at(mention.position, direct, direct if mention.side else pool).id]
        chosen = self._ranked(mention.rank, direct if mention.side and mention.rank != "new" else pool, named)
        if len(chosen) == 1 or (chosen and mention.plural):
            return [a.id for a in chosen]
        if hinted := self.sharing_words(hint, chosen):
            return [hinted.id]
        raise which(chosen or pool)

    def sharing_words(self, text: str, pool: Sequence[Argument] | None = None) -> Argument | None:
        """The argument that clearly has most words in common with `text`."""
        pool = self.v.arguments[1:] if pool is None else pool
        scores = dict.fromkeys((a.id for a in pool), 0.0)
        for stem in stems(text):
            holders = [label for label in scores if _has_stem(self._stems[label], stem)]
            for label in holders:
                scores[label] += (_CLAIM_WORD if stem in self._stems[CLAIM] else 1) / len(holders)
        best, second, *_ = [*sorted(scores.values(), reverse=True), 0.0, 0.0]
        return max(pool, key=lambda a: scores[a.id]) if best - second >= _CLEAR_LEAD else None

    def perhaps_about(self, topic: str) -> list[Mention]:
        """For an opinion of something that may be no argument at all."""
        pool = self.v.arguments[1:]
        found = None if not pool or self.in_claim(topic) else self._by_meaning(topic, pool, warily=True)
        return [Mention(label=found.id)] if found else []

    def on_topic(self, text: str) -> bool:
        return any(stems(text) & known for known in self._stems.values())

    def in_claim(self, text: str) -> bool:
        return all(stem in self._stems[CLAIM] for stem in stems(text))

    @cached_property
    def _stems(self) -> dict[str, set[str]]:
        texts = (f"{words.text_of(self.v, a)} {a.source.name if a.source else ''}" for a in self.v.arguments)
        spaced = (text.replace("_", " ") for text in texts)
        return {a.id: set(found) for a, found in zip(self.v.arguments, terms(spaced), strict=True)}

    def _about(self, topic: str, pool: Sequence[Argument]) -> Argument:
        phrase = [a for a in pool if " " in topic and topic.rstrip(".") in a.text.lower()]
        found = phrase[0] if len(phrase) == 1 else self.sharing_words(topic, pool)
        if found is None and len(pool) == 1 and self.in_claim(topic):
            found = pool[0]
        if found is None and not self.in_claim(topic):
            found = self._by_meaning(topic, pool)
        if found is None:
            raise which(pool)
        return found

    def _by_meaning(self, topic: str, pool: Sequence[Argument], *, warily: bool = False) -> Argument | None:
        """The model's two views must agree, unless one is silent and the other clear. `warily` needs both."""
        word, lifts = self._referee.topic(topic, pool) if len(pool) <= _MOST_CANDIDATES else ("", {})
        if not lifts:
            return None
        best, second, *_ = [*sorted(lifts.values(), reverse=True), _LEAST_LIFT]
        if pointed := self.sharing_words(word, pool):
            leads = lifts[pointed.id] == best >= max(second + _LEAST_LEAD, _LEAST_LIFT)
            return pointed if leads and (best >= _CLEAR_LIFT or not warily) else None
        clear = not warily and min(best, best - second) >= _CLEAR_LIFT
        return max(pool, key=lambda argument: lifts[argument.id]) if clear else None

    def _at(self, position: int, *lists: Sequence[Argument]) -> Argument:
        """People may or may not count the arguments about arguments. Both counts must agree."""
        index = position - 1 if position > 0 else position
        found = list({listed[index].id: listed[index] for listed in lists if index < len(listed)}.values())
        if len(found) != 1:
            raise which(found or lists[-1])
        return found[0]

    def _ranked(self, rank: str | None, pool: Sequence[Argument], named: Sequence[str]) -> Sequence[Argument]:
        if rank in ("strongest", "weakest"):
            extreme = (max if rank == "strongest" else min)(a.strength for a in pool)
            return [a for a in pool if a.strength == extreme]
        if rank == "new":
            added = {node.id for edit in self.v.edits if edit.op == "add" for node in edit.after}
            return [a for a in pool if a.id in added]
        return [a for a in pool if rank != "other" or a.id not in named]


def _has_stem(known: set[str], stem: str) -> bool:
    """Also where one begins the other, as "echo" does "echolocation"."""
    return stem in known or any(
        min(len(stem), len(other)) > (3 if abs(len(stem) - len(other)) > 1 else 5) and stem[:1].isalpha()
        for other in known
        if stem.startswith(other) or other.startswith(stem)
    )
