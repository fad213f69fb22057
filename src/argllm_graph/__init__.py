"""Verdicts people can argue with: contestable claim verification for LangGraph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from argllm_graph.acceptability import aaccept, accept
    from argllm_graph.answers import acheck, check
    from argllm_graph.api import acontest, averify, contest, verify
    from argllm_graph.batch import averify_many, verify_many
    from argllm_graph.conflicts import areconcile, reconcile
    from argllm_graph.errors import ArgLLMError
    from argllm_graph.graph import create_verifier
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification import Verification
    from argllm_graph.verifier import Verifier

__all__ = [
    "ArgLLMError",
    "Ledger",
    "Verification",
    "Verifier",
    "aaccept",
    "accept",
    "acheck",
    "acontest",
    "areconcile",
    "averify",
    "averify_many",
    "check",
    "contest",
    "create_verifier",
    "reconcile",
    "verify",
    "verify_many",
]

# Each name loads on first use, so that reading a record does not wait for LangGraph.
_HOMES = {
    "acceptability": ("accept", "aaccept"),
    "answers": ("check", "acheck"),
    "api": ("verify", "averify", "contest", "acontest"),
    "batch": ("verify_many", "averify_many"),
    "conflicts": ("reconcile", "areconcile"),
    "errors": ("ArgLLMError",),
    "graph": ("create_verifier",),
    "ledger": ("Ledger",),
    "verification": ("Verification",),
    "verifier": ("Verifier",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
