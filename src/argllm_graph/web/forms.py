"""What the page may send. No field names a path, a model or an actor."""

from pathlib import PureWindowsPath
from typing import Annotated, Any

from pydantic import Base64Bytes, BeforeValidator, ConfigDict, Field

from argllm_graph.evidence import text_evidence
from argllm_graph.evidence.formats import texts_in
from argllm_graph.evidence.splitting import split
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

    def texts(self) -> list[dict[str, str]]:
        """The name only labels the passages, and says what kind of file this is."""
        name = PureWindowsPath(one_line(self.name))
        pages = texts_in(self.content, one_line(name.name, 500) or "attachment", name.suffix)
        return [{"source": source, "text": text} for source, text in pages]


class Claim(Form):
    claim: Annotated[str, BeforeValidator(clean_claim)]
    context: Annotated[str | None, BeforeValidator(clean_context)] = None
    evidence: Any = None
    files: list[Upload] = Field(default_factory=list)

    def sources(self) -> list[Source] | None:
        """An upload is split as the same file on disk would be, so that both give one verdict."""
        uploaded = text_evidence([text for file in self.files for text in file.texts()])
        passages = [passage for text in uploaded for passage in split(text.name, text.quote)]
        return [*text_evidence(self.evidence), *passages] or None


class Contest(Form):
    revision: int | None = None
    """The revision that the person was looking at. Left out, the latest."""


class TypedEdits(Contest):
    edits: Annotated[list[Edit], Field(max_length=MAX_EDITS), BeforeValidator(parse_edits)]


class Objection(Contest):
    words: str
