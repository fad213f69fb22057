"""LangChain tools and agent middleware."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from argllm_graph.tools.acceptability import acceptability_tool, reconcile_tool
    from argllm_graph.tools.guard import AnswerGuard
    from argllm_graph.tools.middleware import VerificationMiddleware
    from argllm_graph.tools.verifying import verify_claim_tool

__all__ = [
    "AnswerGuard",
    "VerificationMiddleware",
    "acceptability_tool",
    "reconcile_tool",
    "verify_claim_tool",
]

# Loaded on first use: a tool alone, or the MCP server, need not wait for LangChain's agents.
_HOMES = dict(
    zip(__all__, ["guard", "middleware", "acceptability", "acceptability", "verifying"], strict=True)
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
