"""The stages run one after another, for callers who need no pause, checkpoint or stream."""

import os
from collections.abc import Callable
from typing import Any, Literal, TypedDict, Unpack

from argllm_graph.evidence import Evidence, EvidenceLike
from argllm_graph.models import Connection, ModelLike, Quantization
from argllm_graph.models.calibration import CalibrationLike
from argllm_graph.models.loading import named
from argllm_graph.nodes.generate import generate
from argllm_graph.nodes.retrieve import retrieve
from argllm_graph.nodes.score import score
from argllm_graph.nodes.semantics import semantics
from argllm_graph.options import Options
from argllm_graph.prompts import PromptsLike, load_prompts
from argllm_graph.qbaf import Semantics
from argllm_graph.resources import Resources
from argllm_graph.state import Candidate, Stage, Work, blank_slate
from argllm_graph.verification import Actor, Edits, Verification, needs_model, parse_edits
from argllm_graph.verification.rehearsal import rehearse

STAGES: dict[Stage, Callable[[Work, Resources], Work]] = {
    "generate": generate,
    "score": score,
    "semantics": lambda state, _: semantics(state),
}


class VerifierSettings(TypedDict, total=False):
    """The keywords that every entry point takes. docs/verifying.md explains each."""

    preset: Literal["default", "paper"]
    depth: int
    breadth: int
    claim_score: Literal["estimated", "neutral"]
    semantics: Semantics | None
    margin: float
    scoring: Literal["auto", "stated"]
    passages: int
    evidence: EvidenceLike | None
    scoring_model: ModelLike
    prompts: PromptsLike
    calibration: CalibrationLike
    base_url: str | None
    quantization: Quantization
    timeout: float
    concurrency: int
    rate_limiter: Any
    cache: Any


class Verifier:
    """Models, prompts and evidence bound once, for any number of claims from any number of threads."""

    def __init__(self, model: ModelLike = None, **settings: Unpack[VerifierSettings]) -> None:
        given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
        if model is None and os.environ.get("ARGLLM_MODEL"):
            given.setdefault("base_url", os.environ.get("ARGLLM_BASE_URL"))
        self.resources = Resources(
            chosen_model=named(model),
            chosen_scoring_model=given.pop("scoring_model", None),
            connection=Connection(
                **{name: given.pop(name) for name in Connection.__annotations__ & given.keys()}
            ),
            prompts=load_prompts(given.pop("prompts", None)),
            chosen_calibration=given.pop("calibration", "auto"),
            evidence=Evidence(given.pop("evidence")) if "evidence" in given else None,
        )
        self.options = Options().replacing(given)

    def verify(
        self,
        claim: str,
        context: str | None = None,
        evidence: EvidenceLike | None = None,
        *,
        on_stage: Callable[[Stage], object] | None = None,
        on_candidates: Callable[[list[Candidate]], object] | None = None,
    ) -> Verification:
        """`evidence` joins any that is bound.

        `on_stage` hears of each stage as it begins, and `on_candidates` of the statements gathered by then.
        """
        if on_stage:
            on_stage("retrieve")
        extra = None if evidence is None else Evidence(evidence)
        state = retrieve(claim, context, extra, self.options, self.resources)
        return self._run(state, on_stage, on_candidates)

    def contest(
        self, verification: Verification, edits: Edits, *, actor: Actor = "person", author: str | None = None
    ) -> Verification:
        """Like `Verification.contest`, but the model fills in the scores and arguments that edits lack."""
        parsed = parse_edits(edits)
        if not any(map(needs_model, parsed)):
            return verification.contest(parsed, actor=actor, author=author)
        rehearse(verification, parsed)
        made_with = verification.settings
        stated = (made_with.scoring, made_with.scoring_model) == ("stated", self.resources.scorer.name)
        inherited = Options(
            preset="paper" if made_with.preset == "paper" else "default",
            scoring="stated" if stated else "auto",
        )
        options = inherited.replacing(self.options.model_dump(exclude_unset=True))
        state: Work = {
            "inquiry": {
                "claim": verification.claim,
                "context": verification.context,
                "options": options.model_dump(),
                "evidence": made_with.evidence,
            },
            "verification": verification.to_dict(),
            "edits": [edit.to_dict() for edit in parsed],
            "actor": actor,
            "author": author,
            "next": "semantics",
        }
        return self._run(blank_slate() | state, None)

    def _run(
        self,
        state: Work,
        on_stage: Callable[[Stage], object] | None,
        on_candidates: Callable[[list[Candidate]], object] | None = None,
    ) -> Verification:
        while (stage := state["next"]) in STAGES:
            if on_stage:
                on_stage(stage)
            if on_candidates:
                on_candidates(state["candidates"])
            state |= STAGES[stage](state, self.resources)
        return Verification.load(state["verification"] or {})
