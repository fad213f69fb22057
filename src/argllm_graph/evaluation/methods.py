"""The methods that can be compared. Each is run in full; the store of replies is what makes them share."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from argllm_graph.answers import check_with
from argllm_graph.errors import InputError, ModelError
from argllm_graph.evaluation.examples import Example
from argllm_graph.evidence import Evidence
from argllm_graph.models import Choose, Reply, Write
from argllm_graph.nodes.judging import number_request, truth_in
from argllm_graph.options import Options
from argllm_graph.prompts.scoring import TRUTH_LABELS
from argllm_graph.verification import Settings, Usage, Verdict, Verification, verdict_of
from argllm_graph.verifier import Verifier

REASONING_TOKENS = 768


@dataclass(frozen=True)
class Prediction:
    strength: float
    verdict: Verdict
    usage: Usage
    """What the method costs alone, whether or not the replies came from the store."""
    verification: Verification | None = None


Method = Callable[[Example, Verifier], Prediction | None]
"""It gives nothing for a kind of example that it is not meant for."""


def direct(example: Example, verifier: Verifier) -> Prediction:
    prompt = verifier.resources.prompts.direct.fill(_given(example, verifier), statement=example.text)
    return _two_way(*verifier.resources.model.ask([Choose(prompt, TRUTH_LABELS)]))


def confidence(example: Example, verifier: Verifier) -> Prediction:
    template = verifier.resources.prompts.paper_claim_confidence
    prompt = template.fill(_given(example, verifier), statement=example.text)
    return _two_way(*verifier.resources.scorer.ask([number_request(prompt)]))


def chain_of_thought(example: Example, verifier: Verifier) -> Prediction:
    model, prompts, given = verifier.resources.model, verifier.resources.prompts, _given(example, verifier)
    (thought,) = model.ask(
        [Write(prompts.reasoning.fill(given, statement=example.text), REASONING_TOKENS, seed=0)]
    )
    if thought.refused or not thought.text:
        raise ModelError(f"Asked to reason about a claim, {model.name} wrote nothing. Try another model.")
    prompt = prompts.conclusion.fill(given, statement=example.text, reasoning=thought.text)
    (reply,) = model.ask([Choose(prompt, TRUTH_LABELS)])
    return _two_way(replace(reply, usage=reply.usage + thought.usage))


def paper(options: Options, example: Example, verifier: Verifier) -> Prediction | None:
    return default(example, _with(verifier, options)) if _closed_book(example, verifier) else None


def default(example: Example, verifier: Verifier) -> Prediction:
    if example.is_answer:
        checked = check_with(verifier, example.text, example.context, example.evidence)
        if errors := [part.error for part in checked.skipped if part.error]:
            raise ModelError(errors[0])
        return Prediction(checked.strength, checked.verdict, checked.usage)
    v = verifier.verify(example.text, example.context, example.evidence)
    return Prediction(v.strength, v.verdict, v.usage, v)


def default_without_arguments(example: Example, verifier: Verifier) -> Prediction | None:
    if not _closed_book(example, verifier):
        return None
    alone = default(example, _with(verifier, verifier.options.replacing({"depth": 0})))
    return replace(alone, verification=None)


BASELINES: dict[str, Method] = {"direct": direct, "confidence": confidence, "cot": chain_of_thought}
VARIANTS: dict[str, Method] = {
    f"{claim_score}-{depth}-{short}": partial(
        paper,
        Options(preset="paper", depth=depth).replacing({"claim_score": claim_score, "semantics": semantics}),
    )
    for (short, semantics), claim_score, depth in product(
        (("dfquad", "dfquad"), ("qe", "quadratic_energy")), ("neutral", "estimated"), (1, 2)
    )
}
METHODS = BASELINES | VARIANTS | {"default-no-arguments": default_without_arguments, "default": default}
GROUPS = {"all": list(METHODS), "baselines": list(BASELINES), "paper": list(VARIANTS)}


def chosen(names: Iterable[str]) -> list[str]:
    """The methods that some names of methods or groups mean, in the order of the report.

    >>> chosen(["default", "Baselines,direct"])
    ['direct', 'confidence', 'cot', 'default']
    """
    words = [word for name in names for word in name.casefold().replace(",", " ").split()] or ["all"]
    wanted = [method for word in words for method in GROUPS.get(word, [word])]
    if unknown := [method for method in wanted if method not in METHODS]:
        raise InputError(f'There is no method "{unknown[0]}". Choose from {", ".join([*METHODS, *GROUPS])}.')
    return [method for method in METHODS if method in wanted]


def _with(verifier: Verifier, options: Options) -> Verifier:
    other = copy(verifier)
    other.options = options
    return other


def _closed_book(example: Example, verifier: Verifier) -> bool:
    return not example.is_answer and example.evidence is None and verifier.resources.evidence is None


def _given(example: Example, verifier: Verifier) -> str | None:
    """A baseline reads the context, and the passages that a verification would judge."""
    sources = [source for source in (example.evidence, verifier.resources.evidence) if source is not None]
    evidence = Evidence(sources, embeddings=verifier.resources.embeddings)
    passages = evidence.find(example.text, verifier.options.passages)
    return "\n".join(filter(None, [example.context, *(passage.in_context() for passage in passages)])) or None


def _two_way(reply: Reply) -> Prediction:
    strength = truth_in(reply)
    return Prediction(strength, verdict_of(strength, Settings(two_way=True)), reply.usage)
