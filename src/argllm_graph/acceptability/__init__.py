"""Which arguments of a Dung framework are accepted: by proof where time allows, else by a graph network."""

from argllm_graph.acceptability.acceptance import Acceptance, Answer, Method, Task
from argllm_graph.acceptability.decide import aaccept, accept
from argllm_graph.acceptability.formats import read_framework
from argllm_graph.acceptability.framework import Framework

__all__ = ["Acceptance", "Answer", "Framework", "Method", "Task", "aaccept", "accept", "read_framework"]
