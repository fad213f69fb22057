"""A conversation in which claims are verified, explained and contested."""

from argllm_graph.chat.graph import create_chat

__all__ = ["create_chat"]
