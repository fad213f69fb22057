"""Verifications kept for good, on SQLite or Postgres, and the ways to find them again."""

from argllm_graph.ledger.search import Summary
from argllm_graph.ledger.sources import Retirement
from argllm_graph.ledger.storage import Ledger

__all__ = ["Ledger", "Retirement", "Summary"]
