"""Split a text into claims, and verify each."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Unpack

from argllm_graph.answers.pieces import Piece, Skipped, SkipReason
from argllm_graph.answers.pronouns import standing_alone
from argllm_graph.answers.result import Check, CheckedClaim
from argllm_graph.answers.splitting import split_text
from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.evidence import Evidence, EvidenceLike
from argllm_graph.jobs import side_by_side, tried
from argllm_graph.models import ModelLike
from argllm_graph.threads import async_twin
from argllm_graph.verification import Usage, Verification, clean_context
from argllm_graph.verification.words import one_line
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

MAX_TEXT = 1_000_000
MAX_CLAIMS = 1_000
_MOST_QUESTION = 500


def check(
    text: str,
    model: ModelLike = None,
    *,
    context: str | None = None,
    question: str | None = None,
    max_claims: int = MAX_CLAIMS,
    ledger: "Ledger | None" = None,
    **settings: Unpack[VerifierSettings],
) -> Check:
    """Verify every claim in a text. `question` is what it answers, and tells what "it" or "Yes" means."""
    verifier = Verifier(model, **settings)
    return check_with(verifier, text, context, question=question, max_claims=max_claims, ledger=ledger)


acheck = async_twin(check)


def check_with(
    verifier: Verifier,
    text: str,
    context: str | None = None,
    evidence: EvidenceLike | None = None,
    *,
    question: str | None = None,
    max_claims: int = MAX_CLAIMS,
    ledger: "Ledger | None" = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> Check:
    """`check` on a verifier that is kept. `on_progress` hears how many of how many claims are done."""
    refuse_bad_input(text, max_claims)
    context, question = clean_context(context), question and one_line(question, _MOST_QUESTION)
    parts = split_text(text, question)
    pieces = [part for part in parts if isinstance(part, Piece)]
    skipped = [part for part in parts if isinstance(part, Skipped)]

    def skip(piece: Piece, reason: SkipReason, error: str | None = None) -> None:
        skipped.append(Skipped(text[slice(*piece.span)], piece.span, reason, error))

    for piece in pieces[max_claims:]:
        skip(piece, "limit")
    if not pieces:
        return Check([], skipped)

    verifier.resources.load()
    pieces, usage = standing_alone(pieces[:max_claims], question, verifier.resources.model)
    indexed = None if evidence is None else Evidence(evidence)
    asked = [(piece.text, _context_of(piece, context)) for piece in pieces]
    jobs = {claim: partial(tried, verifier.verify, *claim, indexed) for claim in asked}
    made = side_by_side(list(jobs.values()), lambda done: on_progress and on_progress(done, len(jobs)))
    verifications = [v for v in made if isinstance(v, Verification)]
    if not verifications:
        raise next(error for error in made if isinstance(error, ArgLLMError))
    if ledger is not None:
        ledger.save_many(verifications)

    claims, outcomes = [], dict(zip(jobs, made, strict=True))
    for piece, claim in zip(pieces, asked, strict=True):
        if isinstance(outcome := outcomes[claim], Verification):
            claims.append(CheckedClaim(outcome, piece.span))
        else:
            skip(piece, "failed", str(outcome))
    usage += sum((v.usage for v in verifications), Usage())
    return Check(claims, sorted(skipped, key=lambda part: part.span), usage)


def refuse_bad_input(text: object, max_claims: int) -> None:
    if not isinstance(text, str):
        raise InputError(f"The text to check must be a string, not {type(text).__name__}.")
    if len(text) > MAX_TEXT:
        raise InputError(f"The text has {len(text):,} characters. Check {MAX_TEXT:,} or fewer at a time.")
    if max_claims < 1:
        raise InputError(f"The most claims to check must be 1 or more, not {max_claims}.")


def _context_of(piece: Piece, context: str | None) -> str | None:
    earlier = piece.earlier and f'The claim follows these words, which may be wrong: "{piece.earlier}"'
    return "\n".join(filter(None, [context, earlier])) or None
