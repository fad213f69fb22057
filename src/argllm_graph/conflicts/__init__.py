"""From plain statements to what can be held together."""

from argllm_graph.conflicts.reconciliation import Dispute, Reconciliation, Statement
from argllm_graph.conflicts.reconciling import areconcile, reconcile, reconcile_with

__all__ = ["Dispute", "Reconciliation", "Statement", "areconcile", "reconcile", "reconcile_with"]
