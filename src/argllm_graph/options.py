"""What kind of verification to make. Studio shows these as a form."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from argllm_graph.errors import InputError
from argllm_graph.qbaf import Semantics
from argllm_graph.verification import MAX_ARGUMENTS
from argllm_graph.verification.fields import validated

USUAL_MARGIN = 0.1


class Procedure(NamedTuple):
    """The choices that a preset stands for."""

    prompt_prefix: str = ""
    tokens: int = 56
    until: Literal["sentence"] | None = "sentence"
    samples: bool = False
    """Whether even the first argument on a side is sampled."""
    reads_arguments: bool = True
    """Whether an argument's side and novelty are read. If not, one stated number is its whole score."""
    calibrated: bool = True
    two_way: bool = False


PROCEDURES = {
    "default": Procedure(),
    "paper": Procedure(
        "paper_", tokens=128, until=None, samples=True, reads_arguments=False, calibrated=False, two_way=True
    ),
}


class Options(BaseModel):
    model_config = ConfigDict(frozen=True)

    preset: Literal["default", "paper"] = Field(
        default="default", description="paper: the procedure and two-way verdict of the ArgLLMs paper."
    )
    depth: Annotated[int, Field(ge=0, le=12)] | Literal["auto"] = Field(
        default=1, description="Levels of arguments. auto: more only where the verdict could still change."
    )
    breadth: int = Field(default=1, ge=1, description="Arguments asked for on each side of a statement.")
    claim_score: Literal["estimated", "neutral"] = Field(
        default="estimated", description="The claim's own base score: the model's confidence in it, or 0.5."
    )
    semantics: Semantics | None = Field(
        default=None,
        description="How strengths follow from base scores. Left out: dfquad.",
    )
    margin: float | None = Field(
        default=None,
        ge=0,
        lt=0.5,
        description="This close to 0.5 is undecided. Left out: as calibrated, or 0.1.",
    )
    scoring: Literal["auto", "stated"] = Field(
        default="auto", description="auto: token probabilities where the model gives them. stated: a number."
    )
    passages: int = Field(default=10, ge=1, le=200, description="The most passages of evidence to judge.")

    @field_validator("depth", mode="wrap")
    @classmethod
    def _one_complaint(cls, depth: object, validate: Callable[[object], object]) -> object:
        try:
            return validate(depth)
        except ValidationError:
            raise ValueError('it must be a whole number from 0 to 12, or "auto"') from None

    @model_validator(mode="after")
    def _fits_a_record(self) -> Self:
        # Even at depth 0, a reviewer may have the claim expanded.
        size = sum((2 * self.breadth) ** level for level in range(max(self.levels, 1) + 1))
        if size > MAX_ARGUMENTS:
            raise InputError(
                f"Depth {self.depth} and breadth {self.breadth} ask for more than {MAX_ARGUMENTS:,} "
                "arguments. Lower one of them."
            )
        return self

    @property
    def levels(self) -> int:
        """Those that are argued before anything is scored."""
        return 1 if self.depth == "auto" else self.depth

    @property
    def procedure(self) -> Procedure:
        return PROCEDURES[self.preset]

    def replacing(self, changes: Mapping[str, Any]) -> "Options":
        if unknown := [name for name in changes if name not in Options.model_fields]:
            raise InputError(f'There is no setting "{unknown[0]}". See docs/verifying.md for the settings.')
        if not (given := {name: value for name, value in changes.items() if value is not None}):
            return self
        return validated(Options, self.model_dump(exclude_unset=True) | given, "The call")
