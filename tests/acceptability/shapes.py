"""Frameworks that several tests share."""

import networkx as nx
import numpy as np

from argllm_graph.acceptability import Framework
from argllm_graph.acceptability.framework import AttackGraph

FLOATING = nx.DiGraph([("a", "b"), ("b", "a"), ("a", "c"), ("b", "c"), ("c", "d")])


def hard(size=1500, degree=25):
    """A random framework that no solver settles in hours."""
    ends = np.random.default_rng(0).integers(size, size=(2, degree * size))
    return Framework(tuple(range(size)), AttackGraph(size, *ends))


def as_iccma(framework):
    attacks = zip(framework.graph.tails, framework.graph.heads, strict=True)
    return f"p af {len(framework.names)}\n" + "".join(f"{a + 1} {b + 1}\n" for a, b in attacks)


def as_digraph(graph):
    return nx.DiGraph(dict(enumerate(graph.targets)))
