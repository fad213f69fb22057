"""What some words were understood to ask for."""

from dataclasses import dataclass, field
from typing import Any

from argllm_graph.verification import Edit


@dataclass(frozen=True)
class Reading:
    """Either some edits, or a question to put to the person. Never both."""

    edits: list[Edit] = field(default_factory=list)
    question: str | None = None
    unrelated: bool = False
    """The words name no argument and ask for no change, so in a chat they may be a new claim."""
    words: str | None = None
    """What was said, unless it was JSON."""

    def with_reasons(self) -> list[Edit]:
        """The edits as they are best stored: with the person's own words as their reason."""
        return [edit.model_copy(update={"reason": edit.reason or self.words}) for edit in self.edits]

    def to_dict(self) -> dict[str, Any]:
        return {"edits": [edit.to_dict() for edit in self.edits], "question": self.question}


class Unclear(Exception):
    """Ends a reading early. Its message is the question to ask."""
