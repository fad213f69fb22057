"""How a verification was made, and what it cost."""

from operator import not_

from pydantic import Field, NonNegativeInt

from argllm_graph.qbaf import Semantics
from argllm_graph.verification.fields import Frozen, Note


class Settings(Frozen):
    """The first three fields decide the verdict. The rest only describe: nothing is loaded from them."""

    semantics: Semantics = "dfquad"
    margin: float = Field(default=0.1, ge=0, lt=0.5)
    two_way: bool = False
    """The paper's verdict: true above 0.5, else false."""

    preset: Note | None = None
    depth: int | None = None
    breadth: int | None = None
    claim_score: Note | None = None
    model: Note | None = None
    scoring_model: Note | None = None
    scoring: Note | None = None
    entailment_model: Note | None = None
    dtype: Note | None = None
    quantization: Note | None = None
    calibration: Note | None = None
    prompts: Note | None = None
    evidence: bool = False
    unread_passages: NonNegativeInt = 0
    """Passages of the evidence that ranked too low to be judged."""
    unread_files: tuple[Note, ...] = Field(default=(), exclude_if=not_)
    """A sentence for each file or page of the evidence that could not be read."""


class Usage(Frozen):
    calls: NonNegativeInt = 0
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(**{name: max(0, count - getattr(other, name)) for name, count in self})
