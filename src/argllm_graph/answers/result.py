"""The outcome of checking a text: its claims with their verdicts, and the parts that were skipped."""

from dataclasses import dataclass, field
from typing import Any, Literal

from argllm_graph.sentences import Span
from argllm_graph.verification import Argument, Usage, Verdict, Verification, words

Finding = Literal["supported", "contradicted", "not shown"]
SkipReason = Literal["no claim", "lead-in", "code", "reasoning", "too long", "limit", "failed"]
UNCHECKED: tuple[SkipReason, ...] = ("too long", "limit", "failed")
"""Reasons for which a claim may have gone unchecked. The others say that there was no claim."""
_TELLING = 0.2
_FINDINGS: dict[Verdict, Finding] = {"false": "contradicted", "undecided": "not shown", "true": "supported"}


@dataclass(frozen=True)
class Skipped:
    """Some of the text that was not verified, as it was written."""

    text: str
    span: Span
    reason: SkipReason
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"span": list(self.span)}


@dataclass(frozen=True)
class CheckedClaim:
    """`text[span[0]:span[1]]` is where the text makes the claim. One sentence may make several."""

    verification: Verification
    span: Span

    @property
    def claim(self) -> str:
        return self.verification.claim

    @property
    def verdict(self) -> Verdict:
        return self.verification.verdict

    @property
    def finding(self) -> Finding:
        return _FINDINGS[self.verdict]

    @property
    def strength(self) -> float:
        return self.verification.strength

    @property
    def objection(self) -> Argument | None:
        """The strongest direct attack on a claim that is not true, unless it is a mere leaning."""
        attacks = [a for a in self.verification.arguments if a.parent == "C" and a.relation == "attack"]
        strongest = max(attacks, key=lambda a: a.strength, default=None)
        return strongest if self.verdict != "true" and strongest and strongest.strength >= _TELLING else None

    def to_dict(self) -> dict[str, Any]:
        record, against = self.verification.to_dict(), self.objection
        objection = next((a for a in record["arguments"] if against and a["id"] == against.id), None)
        return record | {"span": list(self.span), "finding": self.finding, "objection": objection}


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
    def unread(self) -> list[str]:
        """A sentence for each file or page of the evidence that could not be read."""
        return list(dict.fromkeys(file for c in self.claims for file in c.verification.settings.unread_files))

    @property
    def summary(self) -> str:
        findings = [claim.finding for claim in self.claims]
        counts = [f"{findings.count(f):,} {f}" for f in _FINDINGS.values() if f in findings]
        checked = f"{words.counted(len(findings), 'claim')}: {words.listed(counts)}."
        missed = f"{words.counted(len(self.unchecked), 'part')} could not be checked."
        return (
            " ".join([checked] * bool(findings) + [missed] * bool(self.unchecked))
            or "No claim was found to check."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "strength": self.strength,
            "claims": [claim.to_dict() for claim in self.claims],
            "skipped": [part.to_dict() for part in self.skipped],
            "unread": self.unread,
            "usage": self.usage.to_dict(),
        }

    def __str__(self) -> str:
        lines = [f"- {c.finding} ({c.strength:.2f}): {words.one_line(c.claim)}" for c in self.claims]
        lines += [f"- skipped ({part.reason}): {words.one_line(part.text, 80)}" for part in self.skipped]
        lines += [f"Not read: {words.one_line(problem)}" for problem in self.unread]
        return "\n".join([f"{self.verdict.upper()}. {self.summary}", *lines])
