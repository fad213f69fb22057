"""Quantitative bipolar argumentation frameworks: strengths and attributions, on the standard library."""

from argllm_graph.qbaf.framework import QBAF, Method
from argllm_graph.qbaf.semantics import SEMANTICS, Semantics
from argllm_graph.qbaf.shapley import Estimate
from argllm_graph.qbaf.strengths import ConvergenceError, TooLargeError

__all__ = ["QBAF", "SEMANTICS", "ConvergenceError", "Estimate", "Method", "Semantics", "TooLargeError"]
