"""One-call functions over `Verifier`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from argllm_graph.models import ModelLike
from argllm_graph.threads import async_twin
from argllm_graph.verification import Actor, Edits, Verification
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger


def verify(
    claim: str,
    model: ModelLike = None,
    *,
    context: str | None = None,
    ledger: "Ledger | None" = None,
    **settings: Unpack[VerifierSettings],
) -> Verification:
    """Argue for and against a claim, and compute its verdict. Nothing is stored unless given a `ledger`."""
    if ledger is not None:
        ledger.connect()  # Fail before the model is paid.
    verification = Verifier(model, **settings).verify(claim, context)
    if ledger is not None:
        ledger.save(verification)
    return verification


def contest(
    verification: Verification | Mapping[str, Any],
    edits: Edits,
    model: ModelLike = None,
    *,
    actor: Actor = "person",
    author: str | None = None,
    ledger: "Ledger | None" = None,
    **settings: Unpack[VerifierSettings],
) -> Verification:
    """Make edits, all or none. The model is loaded only for an `expand`, or an `add` without a score."""
    before = verification if isinstance(verification, Verification) else Verification.load(verification)
    after = Verifier(model, **settings).contest(before, edits, actor=actor, author=author)
    return after if ledger is None else ledger.save(after)


averify = async_twin(verify)
acontest = async_twin(contest)
