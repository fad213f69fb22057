"""Why a verdict is what it is, and the smallest change that gives another. No model is asked.

In a tree the claim's strength is monotone in every base score, so each argument has one helpful
direction, and bisection finds how far it must go. Scores move in hundredths, as people type them.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from argllm_graph.qbaf import SEMANTICS
from argllm_graph.verification import words
from argllm_graph.verification.arguments import CLAIM
from argllm_graph.verification.edits import Add, Edit, Remove, SetScore
from argllm_graph.verification.fields import MAX_ARGUMENTS, Frozen, Reason, Relation, Verdict, verdict_of

if TYPE_CHECKING:
    from argllm_graph.verification.record import Verification

# Trying a candidate can cost the whole tree, so past 1,000 arguments only those nearest the claim are tried.
_CANDIDATE_BUDGET = 1_000_000
MOST_ADDED = 8
# A search for several edits ranks the candidates anew after each edit, until it has tried this many.
_RANKING_BUDGET = 2_000


class Flip(Frozen):
    """Edits that give the claim this verdict and strength: `v.contest(flip.edits)` was run to check."""

    verdict: Verdict
    strength: float
    edits: list[Edit]
    description: str

    def __str__(self) -> str:
        return f"To make it {self.verdict}: {self.description}."


def find_flips(v: Verification) -> list[Flip]:
    """A flip to the opposite verdict, or to each from undecided. One that no change reaches is left out."""
    flips = []
    scores = {argument.id.upper(): argument.base_score for argument in v.arguments}
    goals: list[Verdict] = ["true", "false"]
    for goal in goals:
        if goal == v.verdict:
            continue
        for edits in _Search(v, goal).proposals():
            flipped = v.contest(edits)
            if flipped.verdict == goal:
                steps = Counter(_in_words(edit, scores) for edit in edits)
                said = [step if times == 1 else f"{step} ({times} times)" for step, times in steps.items()]
                description = words.listed(said, most=6)
                flips.append(
                    Flip(verdict=goal, strength=flipped.strength, edits=edits, description=description)
                )
                break
    return flips


def _in_words(edit: Edit, scores: dict[str, float]) -> str:
    if isinstance(edit, SetScore):
        old = scores[edit.target.upper()]
        return f"{'raise' if edit.score > old else 'lower'} {words.rescoring(edit.target, old, edit.score)}"
    if isinstance(edit, Add):
        return f"add {words.NOUNS[edit.relation]} the claim scored {edit.score:.2f}"
    assert isinstance(edit, Remove)
    return f"remove {edit.target}"


class _Search:
    """A scratch copy of the scores, on which a trial recomputes only the path to the claim."""

    def __init__(self, v: Verification, goal: Verdict) -> None:
        self.settings, self.goal = v.settings, goal
        self.combine = SEMANTICS[v.settings.semantics]
        self.side: Relation = "support" if goal == "true" else "attack"
        self.parent: dict[str, str | None] = {}
        self.start: dict[str, float] = {}
        self.strength: dict[str, float] = {}
        self.should_rise = {CLAIM: goal == "true"}
        # The strengths of each argument's attackers and supporters, and where each argument is in those.
        self.forces: dict[str, dict[Relation, list[float]]] = {}
        self.slot: dict[str, tuple[list[float], int]] = {}

        nearest_first = [argument for _, argument in sorted(words.with_depths(v), key=lambda pair: pair[0])]
        for a in nearest_first:
            self._insert(a.id, a.parent, a.relation, a.base_score, a.strength)
        self.existing = [
            argument.id for argument in nearest_first[1 : 1 + _CANDIDATE_BUDGET // len(nearest_first)]
        ]
        # An argument scored 0 has no effect, so adding one is raising a blank that was there all along.
        self.blanks = [f"+{number}" for number in range(min(MOST_ADDED, MAX_ARGUMENTS - len(v.arguments)))]
        for blank in self.blanks:
            self._insert(blank, CLAIM, self.side, 0.0, 0.0)
        self.base = dict(self.start)

    def _insert(
        self, label: str, parent: str | None, side: Relation | None, base: float, strength: float
    ) -> None:
        self.parent[label], self.start[label], self.strength[label] = parent, base, strength
        self.forces[label] = {"attack": [], "support": []}
        if parent and side:
            self.should_rise[label] = self.should_rise[parent] == (side == "support")
            siblings = self.forces[parent][side]
            self.slot[label] = siblings, len(siblings)
            siblings.append(strength)

    def proposals(self) -> Iterator[list[Edit]]:
        """Changes that reach the goal, the most natural kind first and the claim's own score last.

        A change to one score is the smallest in the tree. Of several, none can be spared, but the search is
        greedy and a shorter list may exist. A new argument's text is a placeholder for a person to write.
        """
        found = (
            search()
            for search in (
                lambda: self._one_score(self.existing),
                self._one_removal,
                lambda: self._several_scores(self.existing),
                lambda: self._one_score(self.blanks[:1]),
                lambda: self._several_scores(self.existing + self.blanks),
                lambda: self._one_score([CLAIM]),
                lambda: self._several_scores([CLAIM, *self.existing, *self.blanks]),
            )
        )
        return filter(None, found)

    def _one_score(self, labels: list[str]) -> list[Edit]:
        best: list[Edit] = []
        distance = 2.0
        for label in labels:
            start = self.start[label]
            steps = [score for score in self._steps(label) if abs(score - start) < distance - 1e-9]
            if (score := self._first_enough(label, steps)) is not None:
                best, distance = [self._edit(label, score)], abs(score - start)
        return best

    def _one_removal(self) -> list[Edit]:
        """For an argument whose own supporters keep it strong even at a base score of 0."""
        for label in reversed(self.existing):
            strength = self.strength[label]
            if not self.should_rise[label] and self.forces[label]["support"]:
                self._spread(label, 0.0)
                reached = self._reached()
                self._spread(label, strength)
                if reached:
                    return [Remove(target=label)]
        return []

    def _several_scores(self, labels: list[str]) -> list[Edit]:
        """Push the most helpful scores to their ends until that is enough, then give back the excess."""
        waiting = [label for label in labels if self.start[label] != self._end(label)]
        pushed: list[str] = []
        budget = min(_RANKING_BUDGET, _CANDIDATE_BUDGET // len(self.start))
        while waiting and not self._reached():
            if budget > 0:
                budget -= len(waiting)
                waiting.sort(key=self._gain, reverse=True)
            pushed.append(waiting.pop(0))
            self._set(pushed[-1], self._end(pushed[-1]))
        edits = []
        if self._reached():
            for label in reversed(pushed):
                self._set(label, self.start[label])
                if not self._reached():
                    self._set(label, self._end(label))
            for label in reversed(pushed):
                if self.base[label] != self.start[label]:
                    score = self._first_enough(label, [self.start[label], *self._steps(label)])
                    self._set(label, self._end(label) if score is None else score)
            edits = [
                self._edit(label, self.base[label])
                for label in pushed
                if self.base[label] != self.start[label]
            ]
        for label in pushed:
            self._set(label, self.start[label])
        return edits

    def _end(self, label: str) -> float:
        return 1.0 if self.should_rise[label] else 0.0

    def _steps(self, label: str) -> list[float]:
        """The scores in the helpful direction, nearest first."""
        start = self.start[label]
        if self.should_rise[label]:
            return [step / 100 for step in range(101) if step / 100 > start]
        return [step / 100 for step in range(100, -1, -1) if step / 100 < start]

    def _first_enough(self, label: str, steps: list[float]) -> float | None:
        def enough(score: float) -> bool:
            return verdict_of(self._trial(label, score), self.settings) == self.goal

        return steps[bisect_left(steps, True, key=enough)] if steps and enough(steps[-1]) else None

    def _gain(self, label: str) -> float:
        return round(abs(self._trial(label, self._end(label)) - self.strength[CLAIM]), 12)

    def _reached(self) -> bool:
        return verdict_of(self.strength[CLAIM], self.settings) == self.goal

    def _trial(self, label: str, score: float) -> float:
        """The claim's strength if `label` had this base score."""
        strength = self._evaluate(label, score)
        while (parent := self.parent[label]) is not None:
            if strength == self.strength[label]:
                return self.strength[CLAIM]
            siblings, position = self.slot[label]
            siblings[position] = strength
            strength = self._evaluate(parent, self.base[parent])
            siblings[position] = self.strength[label]
            label = parent
        return strength

    def _set(self, label: str, score: float) -> None:
        self.base[label] = score
        self._spread(label, self._evaluate(label, score))

    def _spread(self, label: str, strength: float) -> None:
        while strength != self.strength[label]:
            self.strength[label] = strength
            if (parent := self.parent[label]) is None:
                return
            siblings, position = self.slot[label]
            siblings[position] = strength
            label, strength = parent, self._evaluate(parent, self.base[parent])

    def _evaluate(self, label: str, base: float) -> float:
        return self.combine(base, self.forces[label]["attack"], self.forces[label]["support"])

    def _edit(self, label: str, score: float) -> Edit:
        if label in self.blanks:
            return Add(relation=self.side, text=f"(A new {self.side}, still to be written.)", score=score)
        return SetScore(target=label, score=score)


# Anything smaller prints as 0.00.
VISIBLE = 0.005


class Influence(Frozen):
    id: str
    text: str
    side: Literal["pro", "con"]
    """Pro if its path to the claim holds an even number of attacks."""
    effect: float
    """The claim's strength, less what it would be without this argument and those under it."""

    def __str__(self) -> str:
        verb = "raises" if self.effect > 0 else "lowers"
        return f"{self.id} {verb} the claim by {abs(self.effect):.2f}"


class Explanation(Frozen):
    verdict: Verdict
    reason: Reason | None
    strength: float
    summary: str
    influences: list[Influence]
    """Every argument, the most influential first."""
    flips: list[Flip]

    def most_influential(self, most: int = 3) -> list[Influence]:
        return [influence for influence in self.influences[:most] if abs(influence.effect) >= VISIBLE]

    def what_mattered(self) -> str:
        if top := self.most_influential():
            return f"What mattered most: {words.listed([str(influence) for influence in top])}."
        if self.influences:
            return "No one argument decides it: without any one of them the strength is the same."
        return "With no arguments, the strength is the claim's own base score."

    def __str__(self) -> str:
        texts = [f"  {top.id}: {words.one_line(top.text, 200)}" for top in self.most_influential()]
        return "\n".join([self.summary, self.what_mattered(), *texts, *map(str, self.flips)])


def explain(v: Verification) -> Explanation:
    return Explanation(
        verdict=v.verdict,
        reason=v.reason,
        strength=v.strength,
        summary=f"The verdict is {v.verdict} ({words.grounds(v)}).",
        influences=influences(v),
        flips=find_flips(v),
    )


def influences(v: Verification) -> list[Influence]:
    effects = v.qbaf().attributions(CLAIM, method="removal", semantics=v.settings.semantics)
    pro: dict[str | None, bool] = {CLAIM: True}
    found = []
    for a in v.arguments[1:]:
        pro[a.id] = pro[a.parent] == (a.relation == "support")
        found.append(
            Influence(id=a.id, text=a.text, side="pro" if pro[a.id] else "con", effect=effects[a.id])
        )
    return sorted(found, key=lambda influence: -round(abs(influence.effect), 12))
