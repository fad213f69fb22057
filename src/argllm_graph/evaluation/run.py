"""Run methods over labelled examples, and measure them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from argllm_graph.errors import ArgLLMError, InputError, ModelError
from argllm_graph.evaluation.examples import POOLED, Example
from argllm_graph.evaluation.methods import METHODS, chosen
from argllm_graph.evaluation.metrics import Scores, measure
from argllm_graph.evaluation.outcome import Answered, Failed, Outcome, reach
from argllm_graph.evaluation.store import ReplyStore
from argllm_graph.threads import side_by_side, tried
from argllm_graph.verification import Usage, Verdict, Verification
from argllm_graph.verifier import Verifier

Data = Mapping[str, Sequence[Example]]


@dataclass(frozen=True)
class Evaluation:
    settings: dict[str, Any]
    methods: list[str]
    outcomes: list[Answered | Failed]
    paid: Usage
    """What this run cost, beyond the replies that were in the store."""

    @cached_property
    def scores(self) -> list[Scores]:
        """Each method on each data set, and then on all of them together if there are several."""
        groups: dict[str, dict[str, list[Outcome]]] = {o.data: {} for o in self.outcomes}
        pooled = [POOLED] if len(groups) > 1 else []
        for outcome in self.outcomes:
            for data in (outcome.data, *pooled):
                groups.setdefault(data, {}).setdefault(outcome.method, []).append(outcome)
        return [
            measure(data, method, group[method], group.get("direct", []))
            for data, group in groups.items()
            for method in self.methods
            if method in group
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "settings": self.settings,
            "results": [scores.to_dict() for scores in self.scores],
            "failures": [outcome.to_dict() for outcome in self.outcomes if isinstance(outcome, Failed)],
            "paid": self.paid.to_dict(),
        }


def evaluate(
    data: Data,
    verifier: Verifier,
    methods: Iterable[str] = (),
    store: ReplyStore | None = None,
    on_row: Callable[[int], object] | None = None,
) -> Evaluation:
    """Run `methods`, or all, on named data sets. `on_row` hears how many rows are done."""
    names, store = chosen(methods), store or ReplyStore()
    paid_before, verifier = store.paid, _behind(store, verifier)
    jobs = [
        partial(_outcomes, name, position, example, names, verifier)
        for name, examples in data.items()
        for position, example in enumerate(examples)
    ]
    outcomes = [outcome for row in side_by_side(jobs, on_row) for outcome in row]
    if not outcomes:
        raise InputError("Those methods take only claims without evidence. Add --method default.")
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failed)]
    if len(failures) == len(outcomes):
        raise ModelError(f"Every row failed. The first: {failures[0].error}")
    return Evaluation(_settings(verifier), names, outcomes, store.paid - paid_before)


def uncalibrated(
    data: Data, verifier: Verifier, store: ReplyStore | None = None
) -> tuple[list[Verification], list[Verdict]]:
    """What a calibration is fitted on: the claims' verifications with raw scores, and their labels."""
    verifier = _behind(store or ReplyStore(), verifier)
    verifier.resources.calibration = None
    claims = [example for examples in data.values() for example in examples if not example.is_answer]
    made = side_by_side([partial(tried, verifier.verify, e.text, e.context, e.evidence) for e in claims])
    pairs = [
        (v, example.label) for v, example in zip(made, claims, strict=True) if isinstance(v, Verification)
    ]
    return [v for v, _ in pairs], [label for _, label in pairs]


def _behind(store: ReplyStore, verifier: Verifier) -> Verifier:
    stored = copy(verifier)
    stored.resources = store.behind(verifier.resources)
    return stored


def _outcomes(
    data: str, position: int, example: Example, methods: list[str], verifier: Verifier
) -> list[Answered | Failed]:
    outcomes: list[Answered | Failed] = []
    # The largest trees come first: the smaller ones, and the bare scores, are then in the store already.
    for method in reversed(methods):
        about = data, position, example.id, method, example.label
        made = tried(METHODS[method], example, verifier)
        if isinstance(made, ArgLLMError):
            outcomes.append(Failed(*about, str(made)))
        elif made:
            reached = reach(made.verification) if made.verification and made.verdict != "undecided" else None
            outcomes.append(Answered(*about, made.strength, made.verdict, made.usage, reached))
    return outcomes[::-1]


def _settings(verifier: Verifier) -> dict[str, Any]:
    resources = verifier.resources
    return {
        "model": resources.model.name,
        "scoring_model": resources.scorer.name,
        **resources.scorer.details,
        "prompts": resources.prompts.fingerprint,
        "calibration": resources.calibration and resources.calibration.name,
        **verifier.options.model_dump(),
    }
