"""What the page may send. No field names a path, a model or an actor."""

from pathlib import PureWindowsPath
from typing import Annotated, Literal, TypeVar
from urllib.parse import urlencode

from pydantic import Base64Bytes, ConfigDict, Field, ValidationError

from argllm_graph.errors import InputError
from argllm_graph.evidence import Document, read_document
from argllm_graph.verification import Edit, Verdict
from argllm_graph.verification.fields import Frozen, Note, RecordId, new_id, validated

MAX_UPLOAD_BYTES = 50_000_000
"""As base64, this much fits in a request."""
MAX_EDITS = 1_000

Count = Annotated[int, Field(ge=0, lt=10**9)]


class Form(Frozen):
    model_config = ConfigDict(extra="forbid")


class Upload(Form):
    name: Note
    content: Base64Bytes

    def read(self) -> Document:
        """The name only labels the passages, and says what kind of file this is."""
        return read_document(self.content, PureWindowsPath(self.name).name or "attachment")


class Start(Form):
    """A claim to verify, or an answer to check."""

    key: RecordId = Field(default_factory=new_id)
    kind: Literal["claim", "answer"] = "claim"
    text: str
    question: str = ""
    context: str = ""
    pasted: str = ""
    files: list[Upload] = Field(default_factory=list)
    again: RecordId | None = None
    kept: list[Count] = Field(default_factory=list)
    """The attachments of the task `again` that are used once more."""


class Contest(Form):
    key: RecordId = Field(default_factory=new_id)
    """The same when a request is sent again, after its reply was lost."""
    revision: Count | None = None
    """The revision that the person was looking at. Left out, the latest."""


class TypedEdits(Contest):
    edits: list[Annotated[Edit, Field(discriminator="op")]] = Field(min_length=1, max_length=MAX_EDITS)


class Message(Contest):
    words: str = ""
    files: list[Upload] = Field(default_factory=list)
    after: RecordId | None = None
    """The key of the last turn that the person saw."""


class Decision(Contest):
    decision: Literal["approved", "rejected"]
    reason: Note | None = None


class Listing(Frozen):
    """Which claims of the ledger are listed. Links carry it along, so that "next" stays within it."""

    search: str = ""
    waiting: bool = False
    verdict: Verdict | None = None
    offset: Count = 0

    def query(self, **changes: int) -> str:
        given = self.model_copy(update=changes).model_dump(
            include={*Listing.model_fields}, exclude_defaults=True
        )
        return f"?{urlencode(given)}" if given else ""


class Place(Listing):
    """What else an address may say."""

    revision: Count | None = None
    stamp: str = ""
    again: str = ""
    answer: str = ""
    at: Count = 0


F = TypeVar("F", bound=Frozen)


def filled_in(kind: type[F], data: object) -> F:
    """Where a value is refused with a sentence for people, that sentence is the whole message."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        if isinstance(cause := error.errors()[0].get("ctx", {}).get("error"), InputError):
            raise cause from None
    return validated(kind, data, "The request")
