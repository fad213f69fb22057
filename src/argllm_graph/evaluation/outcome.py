"""What one method made of one example, and the verdicts that one edit can reach from there."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from argllm_graph.verification import (
    Add,
    Edit,
    Remove,
    SetRelation,
    SetScore,
    Settings,
    Usage,
    Verdict,
    Verification,
    verdict_of,
)

_TWO_WAY = Settings(two_way=True)


class Reach(NamedTuple):
    """An edit to the claim's own base score never counts."""

    rescoring: frozenset[Verdict]
    """By a new base score for one argument that is there."""
    any_edit: frozenset[Verdict]
    """By that, by removing an argument or changing its side, or by adding one anywhere."""


def reach(v: Verification) -> Reach:
    """The claim's strength is monotone and continuous in each base score, so only 0 and 1 need be tried."""
    arguments = v.arguments[1:]
    rescored = _passing(v, (SetScore(target=a.id, score=end) for a in arguments for end in (0, 1)))
    added = _passing(
        v,
        (
            Add(parent=a.id, relation=side, text="A new argument.", score=1)
            for a in v.arguments
            for side in ("support", "attack")
        ),
    )
    reshaped = {
        v.contest(edit).verdict
        for a in arguments
        for edit in (
            Remove(target=a.id),
            SetRelation(target=a.id, relation="attack" if a.relation == "support" else "support"),
        )
    }
    return Reach(rescored, rescored | added | reshaped)


def _passing(v: Verification, extremes: Iterable[Edit]) -> frozenset[Verdict]:
    """The verdicts of these edits, and of any with a milder score."""
    verdicts = {v.verdict, *(v.contest(edit).verdict for edit in extremes)}
    if verdicts >= {"true", "false"} and not v.settings.two_way:
        verdicts.add("undecided")
    return frozenset(verdicts)


@dataclass(frozen=True)
class Outcome:
    data: str
    position: int
    input_id: str
    method: str
    label: Verdict


@dataclass(frozen=True)
class Failed(Outcome):
    error: str

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "position"}


@dataclass(frozen=True)
class Answered(Outcome):
    strength: float
    verdict: Verdict
    usage: Usage
    reach: Reach | None = None

    @property
    def two_way(self) -> Verdict:
        return verdict_of(self.strength, _TWO_WAY)

    def to_dict(self) -> dict[str, Any]:
        names = ("data", "input_id", "method", "label", "strength", "verdict")
        return {name: getattr(self, name) for name in names} | {"usage": self.usage.to_dict()}
