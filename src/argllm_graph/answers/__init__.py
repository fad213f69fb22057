"""Checking a whole answer: every claim in a text is verified, and one false claim fails it."""

from argllm_graph.answers.checking import acheck, check, check_with
from argllm_graph.answers.result import Check, CheckedClaim, Skipped

__all__ = ["Check", "CheckedClaim", "Skipped", "acheck", "check", "check_with"]
