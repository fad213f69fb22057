import math
import subprocess
import sys
from typing import get_args

import networkx as nx
import pytest

from argllm_graph.errors import InputError
from argllm_graph.qbaf import QBAF, SEMANTICS, Method, Semantics
from tests.qbaf.frameworks import CYCLE, ROOT

BASE = {"c": 0.5, "a": 0.5}


@pytest.mark.parametrize("score", [math.nan, math.inf, -0.01, 1.01, "0.5", None, True])
def test_a_bad_base_score_is_refused_by_name(score):
    with pytest.raises(InputError, match="base score of 'a'"):
        QBAF({"c": 0.5, "a": score})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: QBAF(["c"]), "must map"),
        (lambda: QBAF(BASE, [("x", "c")]), "No argument 'x'"),
        (lambda: QBAF(BASE, ("a", "c")), "pair of names"),
        (lambda: QBAF(BASE, ["ac"]), "pair of names"),
        (lambda: QBAF(BASE, [("a", "c", 0.3)]), "pair of names"),
        (lambda: QBAF(BASE, [("a", "c")], [("a", "c")]), "both attacks and supports"),
        (lambda: QBAF(BASE).strengths("quad"), "dfquad, quadratic_energy, euler"),
        (lambda: QBAF(BASE).attributions("x"), "No argument 'x'"),
        (lambda: QBAF(BASE).attributions("c", "lime"), "Choose from removal"),
        (lambda: QBAF(BASE).attributions("c", "shapley", samples=0), "from 100 up"),
        (lambda: QBAF.from_networkx(nx.Graph()), "undirected"),
        (lambda: QBAF.from_networkx(nx.DiGraph([("a", "c")])), "has no 'base_score'"),
        (lambda: QBAF.from_networkx(CYCLE.to_networkx(), relation="kind"), "'attack' or 'support'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_type_lists_every_semantics():
    assert get_args(Semantics) == tuple(SEMANTICS)


def test_an_edge_listed_twice_counts_once():
    assert QBAF(BASE, [("a", "c"), ["a", "c"]]).strengths()["c"] == 0.25


def test_an_empty_framework_has_no_strengths():
    assert QBAF({}).strengths() == {}


@pytest.mark.parametrize("method", get_args(Method))
def test_arguments_with_no_path_to_the_root_get_zero_even_if_they_oscillate(method):
    q = QBAF({"c": 0.5, "a": 1, "b": 1}, attacks=[("a", "b"), ("b", "a")])
    assert q.attributions("c", method) == {"a": 0, "b": 0} | ({"c": 1} if method == "gradient" else {})


def test_networkx_and_graphml_keep_everything():
    graph = CYCLE.to_networkx("euler")
    assert graph.nodes[ROOT] == {"base_score": 0.6, "strength": CYCLE.strengths("euler")[ROOT]}
    assert graph.edges["a", ROOT] == {"relation": "attack"}
    assert QBAF.from_networkx(nx.parse_graphml("".join(nx.generate_graphml(graph)))) == CYCLE


def test_nothing_heavy_is_imported():
    script = """
import sys
from argllm_graph.qbaf import QBAF
for method in ("removal", "gradient", "shapley"):
    QBAF({"c": 0.5, "a": 0.5}, [("a", "c")]).attributions("c", method)
assert not {"numpy", "networkx"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
