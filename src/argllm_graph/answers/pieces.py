"""The parts that a text is cut into."""

from dataclasses import dataclass
from typing import Any, Literal

Span = tuple[int, int]
SkipReason = Literal[
    "code", "heading", "question", "preamble", "courtesy", "lead-in", "link", "too long", "limit", "failed"
]
UNCHECKED: tuple[SkipReason, ...] = ("too long", "limit", "failed")
"""Reasons for which a claim may have gone unchecked. The others say that there was no claim."""


@dataclass(frozen=True)
class Piece:
    """A claim, and where the text makes it."""

    text: str
    span: Span
    earlier: str | None = None
    """What came before it, if it cannot be understood alone."""


@dataclass(frozen=True)
class Skipped:
    """Some of the text that was not verified, as it was written."""

    text: str
    span: Span
    reason: SkipReason
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"span": list(self.span)}
