"""Quantitative bipolar argumentation frameworks: strengths and attributions, on the standard library."""

from argllm_graph.qbaf.framework import QBAF, Method
from argllm_graph.qbaf.limits import ConvergenceError, TooLargeError
from argllm_graph.qbaf.semantics import SEMANTICS, Semantics
from argllm_graph.qbaf.shapley import Estimate

__all__ = ["QBAF", "SEMANTICS", "ConvergenceError", "Estimate", "Method", "Semantics", "TooLargeError"]
