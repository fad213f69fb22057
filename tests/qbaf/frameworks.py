"""Frameworks for the tests to work on, and the definitions written out slowly to compare with."""

from hypothesis import settings
from hypothesis import strategies as st

from argllm_graph.qbaf import QBAF, SEMANTICS

ROOT = "a0"
seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
any_semantics = st.sampled_from(list(SEMANTICS))
# Round scores make the ties and certainties that random floats never would.
scores = st.sampled_from([0.0, 0.2, 0.5, 0.8, 1.0]) | st.floats(0, 1)
inner_scores = st.integers(10, 90).map(lambda percent: percent / 100)


@st.composite
def frameworks(draw, size=8, scores=scores, max_targets=1):
    """Acyclic frameworks in which every argument leads to ROOT: trees, unless `max_targets` is raised."""
    base = {f"a{i}": draw(scores) for i in range(draw(st.integers(2, size)))}
    attacks, supports = [], []
    for i in range(1, len(base)):
        for target in sorted(draw(st.sets(st.integers(0, i - 1), min_size=1, max_size=max_targets))):
            (attacks if draw(st.booleans()) else supports).append((f"a{i}", f"a{target}"))
    return QBAF(base, attacks, supports)


def tree(base, parent, attack=lambda i: i % 2):
    edges = {i: (f"a{i}", f"a{parent(i)}") for i in range(1, len(base))}
    return QBAF(
        {f"a{i}": score for i, score in enumerate(base)},
        attacks=[edge for i, edge in edges.items() if attack(i)],
        supports=[edge for i, edge in edges.items() if not attack(i)],
    )


def rescored(q, name, score):
    return QBAF({**q.base, name: score}, q.attacks, q.supports)


def worth(q, kept, semantics, as_leaf=None):
    """The root's strength when only it and `kept` remain."""
    kept = {ROOT, *kept}
    attacks, supports = (
        [edge for edge in edges if kept.issuperset(edge) and edge[1] != as_leaf]
        for edges in (q.attacks, q.supports)
    )
    base = {name: score for name, score in q.base.items() if name in kept}
    return QBAF(base, attacks, supports).strengths(semantics)[ROOT]


CYCLE = QBAF(
    {ROOT: 0.6, "a": 0.7, "b": 0.4, "c": 0.3, "d": 0.9},
    attacks=[("a", ROOT), ("b", "a"), ("c", "c"), (ROOT, "b")],
    supports=[("a", "b"), ("c", ROOT), ("d", "a")],
)
