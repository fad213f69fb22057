"""Split a text into claims, and verify each."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Unpack

from langchain_core.runnables import RunnableConfig

from argllm_graph.answers.claims import Claim, find_claims, narrowed
from argllm_graph.answers.result import Check, CheckedClaim, Skipped
from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.evidence import Evidence, EvidenceLike
from argllm_graph.models import ModelLike
from argllm_graph.threads import async_twin, check_cancelled, side_by_side, tried
from argllm_graph.tracing import traced
from argllm_graph.verification import Usage, Verification, clean_context
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

MAX_TEXT = 1_000_000
MAX_CLAIMS = 1_000


def check(
    text: str,
    model: ModelLike = None,
    *,
    context: str | None = None,
    question: str | None = None,
    max_claims: int = MAX_CLAIMS,
    ledger: "Ledger | None" = None,
    config: RunnableConfig | None = None,
    **settings: Unpack[VerifierSettings],
) -> Check:
    """Verify every claim in a text. `question` is what it answers, and tells what "it" or "Yes" means."""
    verifier = Verifier(model, ledger=ledger, **settings)
    return check_with(verifier, text, context, question=question, max_claims=max_claims, config=config)


acheck = async_twin(check)


def check_with(
    verifier: Verifier,
    text: str,
    context: str | None = None,
    evidence: EvidenceLike | None = None,
    *,
    question: str | None = None,
    max_claims: int = MAX_CLAIMS,
    config: RunnableConfig | None = None,
    store: bool = True,
    on_claim: Callable[[CheckedClaim], object] | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> Check:
    """`check` on a verifier that is kept. Its ledger gets all the verifications at the end, or none.

    `on_claim` hears of each claim once it is verified, and `on_progress` how many of how many are done.
    """
    refuse_bad_input(text, max_claims)
    if not isinstance(question, str | None):
        raise InputError(f"The question must be a string, not {type(question).__name__}.")
    context = clean_context(context)
    indexed = None if evidence is None else Evidence(evidence)
    set_aside: list[Usage] = []

    def verify(claim: Claim) -> Verification:
        v = verifier.verify(claim.text, context, indexed, store=False)
        if named := narrowed(claim, v):
            set_aside.append(v.usage)
            v = verifier.verify(named, context, indexed, store=False)
        if on_claim:
            on_claim(CheckedClaim(v, claim.span))
        return v

    def work() -> Check:
        claims, skipped, usage = find_claims(text, question, max_claims, verifier.resources)
        jobs = {(claim.text, claim.topic): partial(tried, verify, claim) for claim in claims}
        made = side_by_side(list(jobs.values()), lambda done: on_progress and on_progress(done, len(jobs)))
        verifications = [v for v in made if isinstance(v, Verification)]
        if made and not verifications:
            raise next(error for error in made if isinstance(error, ArgLLMError))
        check_cancelled()
        if store and verifier.ledger is not None:
            verifier.ledger.save_many(verifications)

        checked, outcomes = [], dict(zip(jobs, made, strict=True))
        for claim in claims:
            if isinstance(outcome := outcomes[claim.text, claim.topic], Verification):
                checked.append(CheckedClaim(outcome, claim.span))
            else:
                skipped.append(Skipped(text[slice(*claim.span)], claim.span, "failed", str(outcome)))
        usage += sum([*set_aside, *(v.usage for v in verifications)], Usage())
        return Check(checked, sorted(set(skipped), key=lambda part: part.span), usage)

    return traced("check", work, {"text": text, "question": question}, config)


def refuse_bad_input(text: object, max_claims: int) -> None:
    if not isinstance(text, str):
        raise InputError(f"The text to check must be a string, not {type(text).__name__}.")
    if len(text) > MAX_TEXT:
        raise InputError(f"The text has {len(text):,} characters. Check {MAX_TEXT:,} or fewer at a time.")
    if max_claims < 1:
        raise InputError(f"The most claims to check must be 1 or more, not {max_claims}.")
