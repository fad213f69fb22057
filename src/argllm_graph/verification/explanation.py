"""Why a verdict is what it is, computed from the tree with no model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from argllm_graph.verification import words
from argllm_graph.verification.arguments import CLAIM
from argllm_graph.verification.fields import Frozen, Reason, Verdict
from argllm_graph.verification.flips import Flip, find_flips

if TYPE_CHECKING:
    from argllm_graph.verification.record import Verification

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
