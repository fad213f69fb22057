"""The outcome of checking a text."""

from dataclasses import dataclass, field
from typing import Any

from argllm_graph.answers.pieces import UNCHECKED, Skipped, Span
from argllm_graph.verification import Argument, Usage, Verdict, Verification, words


@dataclass(frozen=True)
class CheckedClaim:
    """`text[span[0]:span[1]]` is where the text makes the claim."""

    verification: Verification
    span: Span

    @property
    def claim(self) -> str:
        return self.verification.claim

    @property
    def verdict(self) -> Verdict:
        return self.verification.verdict

    @property
    def strength(self) -> float:
        return self.verification.strength

    @property
    def objection(self) -> Argument | None:
        """The strongest direct attack on a claim that is not true."""
        attacks = [a for a in self.verification.arguments if a.parent == "C" and a.relation == "attack"]
        return None if self.verdict == "true" else max(attacks, key=lambda a: a.strength, default=None)

    def to_dict(self) -> dict[str, Any]:
        return self.verification.to_dict() | {"span": list(self.span)}


@dataclass(frozen=True)
class Check:
    """A text is as good as its weakest claim."""

    claims: list[CheckedClaim]
    skipped: list[Skipped]
    usage: Usage = field(default_factory=Usage)

    @property
    def unchecked(self) -> list[Skipped]:
        """Skipped parts that may hold a claim."""
        return [part for part in self.skipped if part.reason in UNCHECKED]

    @property
    def verdict(self) -> Verdict:
        """False if any claim is. True only if there are claims, all are true, and none went unchecked."""
        verdicts = {claim.verdict for claim in self.claims}
        if "false" in verdicts:
            return "false"
        return "true" if verdicts == {"true"} and not self.unchecked else "undecided"

    @property
    def strength(self) -> float:
        """That of the weakest claim, where what was not checked counts as 0.5."""
        strengths = [claim.strength for claim in self.claims] + [0.5] * bool(self.unchecked)
        return min(strengths, default=0.5)

    @property
    def summary(self) -> str:
        verdicts = [claim.verdict for claim in self.claims]
        counts = [f"{verdicts.count(v):,} {v}" for v in ("false", "undecided", "true") if v in verdicts]
        checked = f"{words.counted(len(verdicts), 'claim')}: {words.listed(counts)}."
        missed = f"{words.counted(len(self.unchecked), 'part')} could not be checked."
        return (
            " ".join([checked] * bool(verdicts) + [missed] * bool(self.unchecked))
            or "No claim was found to check."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "strength": self.strength,
            "claims": [claim.to_dict() for claim in self.claims],
            "skipped": [part.to_dict() for part in self.skipped],
            "usage": self.usage.to_dict(),
        }

    def __str__(self) -> str:
        lines = [f"- {c.verdict} ({c.strength:.2f}): {words.one_line(c.claim)}" for c in self.claims]
        lines += [f"- skipped ({part.reason}): {words.one_line(part.text, 80)}" for part in self.skipped]
        return "\n".join([f"{self.verdict.upper()}. {self.summary}", *lines])
