"""One-call functions over `Verifier`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from langchain_core.runnables import RunnableConfig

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
    config: RunnableConfig | None = None,
    **settings: Unpack[VerifierSettings],
) -> Verification:
    """Argue for and against a claim, and compute its verdict. Nothing is stored unless given a `ledger`."""
    return Verifier(model, ledger=ledger, **settings).verify(claim, context, config=config)


def contest(
    verification: Verification | Mapping[str, Any],
    edits: Edits,
    model: ModelLike = None,
    *,
    actor: Actor = "person",
    author: str | None = None,
    ledger: "Ledger | None" = None,
    config: RunnableConfig | None = None,
    **settings: Unpack[VerifierSettings],
) -> Verification:
    """Make edits, all or none. The model is loaded only for an `expand`, or an `add` without a score."""
    before = verification if isinstance(verification, Verification) else Verification.load(verification)
    verifier = Verifier(model, ledger=ledger, **settings)
    return verifier.contest(before, edits, actor=actor, author=author, config=config)


averify = async_twin(verify)
acontest = async_twin(contest)
