"""The settings that every entry point takes, and what a run of the graph works with once they are bound."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypedDict

from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.evidence import Embeddings, Evidence, EvidenceLike
from argllm_graph.models import Connection, ModelLike, Quantization
from argllm_graph.models.calibration import CalibrationLike
from argllm_graph.models.loading import named
from argllm_graph.options import Options
from argllm_graph.prompts import PromptsLike, load_prompts
from argllm_graph.qbaf import Semantics
from argllm_graph.resources import Resources
from argllm_graph.state import Event
from argllm_graph.threads import check_cancelled
from argllm_graph.verification import Verification

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

Review: TypeAlias = bool | Literal["undecided"] | Callable[[Verification], object]


class VerifierSettings(TypedDict, total=False):
    """The keywords that every entry point takes. docs/verifying.md explains each."""

    preset: Literal["default", "paper"]
    depth: int | Literal["auto"]
    breadth: int
    claim_score: Literal["estimated", "neutral"]
    semantics: Semantics | None
    margin: float | None
    scoring: Literal["auto", "stated"]
    passages: int
    precedents: bool
    evidence: EvidenceLike | None
    embeddings: Embeddings | str
    scoring_model: ModelLike
    prompts: PromptsLike
    calibration: CalibrationLike
    base_url: str | None
    quantization: Quantization
    timeout: float
    concurrency: int
    rate_limiter: Any
    cache: Any


@dataclass(frozen=True)
class Run:
    """None of this is checkpointed, so a model, a key or an address never comes from stored state."""

    options: Options
    resources: Resources
    ledger: "Ledger | None" = None
    review: Review = False
    precedents: bool = True
    """Draw on the ledger's corrections, and leave out its retired sources."""
    store: bool = True
    on_event: Callable[[Event], object] | None = None

    def __post_init__(self) -> None:
        if not (callable(self.review) or self.review in (True, False, "undecided")):
            raise InputError('The review is True, False, "undecided", or a function of the verification.')
        if self.precedents not in (True, False):
            raise InputError('The setting "precedents" is True or False.')
        if self.ledger is not None and not hasattr(self.ledger, "save"):
            raise InputError(f"The ledger is a Ledger(...), not a {type(self.ledger).__name__}.")

    @classmethod
    def of(
        cls, model: ModelLike, ledger: "Ledger | None", settings: Mapping[str, Any], review: Review = False
    ) -> Self:
        known = VerifierSettings.__annotations__
        # An unknown name is left in even if it is None, for the options to refuse.
        given = {name: value for name, value in settings.items() if value is not None or name not in known}
        if model is None and os.environ.get("ARGLLM_MODEL"):
            given.setdefault("base_url", os.environ.get("ARGLLM_BASE_URL"))
        resources = Resources(
            chosen_model=named(model),
            chosen_scoring_model=given.pop("scoring_model", None),
            connection=Connection(
                **{name: given.pop(name) for name in Connection.__annotations__ & given.keys()}
            ),
            prompts=load_prompts(given.pop("prompts", None)),
            chosen_calibration=given.pop("calibration", "auto"),
            chosen_embeddings=given.pop("embeddings", "auto"),
            evidence=Evidence(given.pop("evidence")) if "evidence" in given else None,
        )
        precedents = given.pop("precedents", True)
        return cls(Options().replacing(given), resources, ledger, review, precedents)

    def fingerprint(self) -> dict[str, object]:
        """Whatever shapes a verdict, as JSON. Concurrency, timeouts, rates and keys do not."""
        resources = self.resources
        model, scorer = resources.chosen_model, resources.chosen_scoring_model
        calibration, url = resources.chosen_calibration, resources.connection.openai_url
        return self.options.model_dump() | {
            "model": model if isinstance(model, str) else resources.model.name,
            "scoring model": scorer if isinstance(scorer, str | None) else resources.scorer.name,
            "quantization": resources.connection.quantization,
            "prompts": resources.prompts.fingerprint,
            "calibration": calibration if isinstance(calibration, str) else _digest(repr(calibration)),
            "evidence": resources.evidence and resources.evidence.fingerprint()[:12],
            "precedents": (self.precedents and self.ledger is not None) or None,
            "server": url and _digest(re.sub(r"(?<=://)[^/]*@|/+$", "", url)),
        }

    def needs_review(self, v: Verification) -> bool:
        if callable(self.review):
            return bool(self.review(v))
        return v.verdict == "undecided" if self.review == "undecided" else self.review

    def keep(self, v: Verification) -> Verification:
        """Store it, unless the caller has gone. It comes back with any edits that others stored meanwhile."""
        check_cancelled()
        return self.ledger.save(v) if self.ledger is not None and self.store else v

    def latest(self, v: Verification) -> Verification:
        """With any edits that others have stored, if the ledger can tell."""
        with suppress(ArgLLMError):
            return v if self.ledger is None else self.ledger.get(v.id).merge(v)
        return v


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
