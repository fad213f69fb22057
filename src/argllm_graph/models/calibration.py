"""A few numbers that turn one model's raw scores into base scores."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from pydantic import ConfigDict, Field

from argllm_graph.errors import InputError
from argllm_graph.verification.fields import Frozen, parse_json, validated

Kind = Literal["claim", "argument", "passage"]


def kind_of(origin: str, parent: str | None) -> Kind:
    return "passage" if origin == "evidence" else "claim" if parent is None else "argument"


def logit(p: float, bound: float = 1e-9) -> float:
    p = min(max(p, bound), 1 - bound)
    return math.log(p / (1 - p))


def sigmoid(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2


class Curve(Frozen):
    """base score = low + (high - low) · sigmoid(slope · logit(raw) + shift)

    >>> round(Curve(slope=0.5, high=0.8)(0.9), 2)
    0.6
    """

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    slope: float = Field(default=1, ge=0)
    shift: float = 0
    low: float = Field(default=0, ge=0, le=1)
    high: float = Field(default=1, ge=0, le=1)

    def __call__(self, raw: float) -> float:
        return self.low + (self.high - self.low) * sigmoid(self.slope * logit(raw) + self.shift)


class Pooling(NamedTuple):
    """Two readers' probabilities as one: sigmoid(first · logit(p) + second · logit(q) + shift)

    >>> round(Pooling(first=0.5, second=0.5, shift=0)(0.9, 0.1), 2)
    0.5
    """

    first: float
    second: float
    shift: float

    def __call__(self, p: float, q: float) -> float:
        # A reader that is very sure must still be open to being overruled, but not one that sees nothing.
        a, b = (logit(min(x, 0.995), 1e-4) for x in (p, q))
        return sigmoid(self.first * a + self.second * b + self.shift)


class Calibration(Frozen):
    """Scores move with the model, the prompts and the quantisation, so a calibration names all three."""

    name: str
    model: str
    scoring_model: str
    prompts: str
    quantizations: list[str | None]
    scoring: str = "token_probabilities"
    """Scores that were read another way are left raw."""
    curves: dict[Kind, Curve]
    """A kind of statement without a curve keeps its raw scores."""
    margin: float | None = Field(default=None, ge=0, lt=0.5)
    """For verdicts that rest on the model's own belief and arguments."""

    def mismatch(
        self,
        model: str,
        scoring_model: str,
        prompts: str,
        quantization: str | None,
        same: Callable[[str, str], bool],
    ) -> str | None:
        """What it was fitted for that differs from what is in use."""
        if not (same(model, self.model) and same(scoring_model, self.scoring_model)):
            return " and ".join(dict.fromkeys([self.model, self.scoring_model]))
        if prompts != self.prompts:
            return "other prompts"
        return None if quantization in self.quantizations else f"the quantization {self.quantizations[0]}"

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        try:
            return validated(cls, parse_json(path.read_bytes(), str(path)), f"The calibration {path}")
        except OSError as error:
            raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from None

    def write(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=2) + "\n", "utf-8")


CalibrationLike: TypeAlias = Calibration | Path | Literal["auto", "none"]
