"""The one conversation about a verdict, which the chat, the terminal, the review and the page all hold."""

from argllm_graph.conversation.proposals import OWN_SCORE, Proposal
from argllm_graph.conversation.turns import Memory, Turn, respond

__all__ = ["OWN_SCORE", "Memory", "Proposal", "Turn", "respond"]
