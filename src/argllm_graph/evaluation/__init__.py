"""Measuring methods on labelled claims: the experiments of the ArgLLMs paper, and our default beside them."""

from argllm_graph.evaluation.examples import Example, read_examples
from argllm_graph.evaluation.methods import METHODS
from argllm_graph.evaluation.metrics import Scores
from argllm_graph.evaluation.run import Evaluation, evaluate, uncalibrated
from argllm_graph.evaluation.store import ReplyStore

__all__ = [
    "METHODS",
    "Evaluation",
    "Example",
    "ReplyStore",
    "Scores",
    "evaluate",
    "read_examples",
    "uncalibrated",
]
