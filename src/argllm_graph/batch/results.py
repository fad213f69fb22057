"""What became of one row."""

from dataclasses import dataclass
from typing import Any

from argllm_graph.verification import Verdict, Verification


@dataclass(frozen=True)
class Result:
    """Either a `verification` or an `error`. A row that failed has no verdict and no strength."""

    input_id: str
    verification: Verification | None = None
    error: str | None = None

    @property
    def verdict(self) -> Verdict | None:
        return None if self.verification is None else self.verification.verdict

    @property
    def strength(self) -> float | None:
        return None if self.verification is None else self.verification.strength

    def to_dict(self) -> dict[str, Any]:
        """A row of JSON Lines output: `input_id`, and the record or the `error`."""
        rest = {"error": self.error} if self.verification is None else self.verification.to_dict()
        return {"input_id": self.input_id, **rest}
