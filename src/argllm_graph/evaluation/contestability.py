"""The verdicts that one edit can reach. An edit to the claim's own base score never counts."""

from collections.abc import Iterable
from typing import NamedTuple

from argllm_graph.verification import Add, Edit, Remove, SetRelation, SetScore, Verdict, Verification


class Reach(NamedTuple):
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
