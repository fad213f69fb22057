"""What the page may send. No field names a path, a model or an actor."""

from pathlib import PureWindowsPath
from typing import Annotated, Any

from pydantic import Base64Bytes, BeforeValidator, ConfigDict, Field

from argllm_graph.evidence import Document, read_document, text_evidence
from argllm_graph.verification import Edit, Source, clean_claim, clean_context, parse_edits
from argllm_graph.verification.fields import Frozen, Note
from argllm_graph.verification.words import one_line

MAX_UPLOAD_BYTES = 50_000_000
"""As base64, this much fits in a request."""
MAX_EDITS = 1_000


class Form(Frozen):
    model_config = ConfigDict(extra="forbid")


class Upload(Form):
    name: Note
    content: Base64Bytes

    def document(self) -> Document:
        """The name only labels the passages, and says what kind of file this is."""
        return read_document(self.content, PureWindowsPath(one_line(self.name)).name or "attachment")


class Claim(Form):
    claim: Annotated[str, BeforeValidator(clean_claim)]
    context: Annotated[str | None, BeforeValidator(clean_context)] = None
    evidence: Any = None
    files: list[Upload] = Field(default_factory=list)

    def sources(self) -> list[Source | Document] | None:
        return [*text_evidence(self.evidence), *(file.document() for file in self.files)] or None


class Contest(Form):
    revision: int | None = None
    """The revision that the person was looking at. Left out, the latest."""


class TypedEdits(Contest):
    edits: Annotated[list[Edit], Field(max_length=MAX_EDITS), BeforeValidator(parse_edits)]


class Objection(Contest):
    words: str
