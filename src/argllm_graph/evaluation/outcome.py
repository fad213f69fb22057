"""What one method made of one example."""

from dataclasses import dataclass
from typing import Any

from argllm_graph.evaluation.contestability import Reach
from argllm_graph.verification import Settings, Usage, Verdict, verdict_of

_TWO_WAY = Settings(two_way=True)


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
