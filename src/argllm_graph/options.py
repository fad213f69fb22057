"""What kind of verification to make. Studio shows these as a form."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from argllm_graph.errors import InputError
from argllm_graph.qbaf import Semantics
from argllm_graph.verification import MAX_ARGUMENTS
from argllm_graph.verification.fields import validated


class Options(BaseModel):
    model_config = ConfigDict(frozen=True)

    preset: Literal["default", "paper"] = Field(
        default="default", description="paper: the procedure and two-way verdict of the ArgLLMs paper."
    )
    depth: int = Field(default=1, ge=0, le=12, description="Levels of arguments under the claim.")
    breadth: int = Field(default=1, ge=1, description="Arguments asked for on each side of a statement.")
    claim_score: Literal["estimated", "neutral"] = Field(
        default="estimated", description="The claim's own base score: the model's confidence in it, or 0.5."
    )
    semantics: Semantics | None = Field(
        default=None, description="How strengths follow from base scores. Left out: dfquad."
    )
    margin: float = Field(default=0.1, ge=0, lt=0.5, description="A strength this close to 0.5 is undecided.")
    scoring: Literal["auto", "stated"] = Field(
        default="auto", description="auto: token probabilities where the model gives them. stated: a number."
    )
    passages: int = Field(default=10, ge=1, le=200, description="The most passages of evidence to judge.")

    @model_validator(mode="after")
    def _fits_a_record(self) -> Self:
        # Even at depth 0, a reviewer may have the claim expanded.
        size = sum((2 * self.breadth) ** level for level in range(max(self.depth, 1) + 1))
        if size > MAX_ARGUMENTS:
            raise InputError(
                f"Depth {self.depth} and breadth {self.breadth} ask for more than {MAX_ARGUMENTS:,} "
                "arguments. Lower one of them."
            )
        return self

    @property
    def paper(self) -> bool:
        return self.preset == "paper"

    def replacing(self, changes: Mapping[str, Any]) -> "Options":
        if unknown := [name for name in changes if name not in Options.model_fields]:
            raise InputError(f'There is no setting "{unknown[0]}". See docs/verifying.md for the settings.')
        if not (given := {name: value for name, value in changes.items() if value is not None}):
            return self
        return validated(Options, self.model_dump(exclude_unset=True) | given, "The call")
