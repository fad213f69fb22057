"""What some words were understood to ask for."""

from dataclasses import dataclass, field
from typing import Any

from argllm_graph.verification import Edit


@dataclass(frozen=True)
class Reading:
    """Either some edits, or a question to put to the person. Never both."""

    edits: list[Edit] = field(default_factory=list)
    question: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"edits": [edit.to_dict() for edit in self.edits], "question": self.question}
