import subprocess
import sys
import threading
import time

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given, settings

from argllm_graph.acceptability import Framework, aaccept, accept, exact
from argllm_graph.acceptability.acceptance import TASKS
from argllm_graph.acceptability.examples import draw
from argllm_graph.acceptability.framework import AttackGraph
from argllm_graph.errors import InputError, MissingExtraError, NotFoundError
from argllm_graph.threads import Cancellation, Cancelled
from tests.acceptability import brute_force
from tests.acceptability.shapes import FLOATING, as_digraph, hard

# Nothing admissible attacks 3, yet the preferred extension {1} lacks it: 2 attacks itself and 3.
UNOPPOSED_BUT_NOT_SCEPTICAL = (4, [(0, 1), (1, 0), (0, 2), (2, 2), (2, 3)])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(brute_force.frameworks())
@example(UNOPPOSED_BUT_NOT_SCEPTICAL)
def test_exact_answers_witnesses_and_reasons_agree_with_brute_force(case):
    size, attacks = case
    for task in TASKS:
        result = accept(Framework.of(range(size), attacks), task, method="exact", witness=True)
        extensions = brute_force.extensions(size, attacks, task[3:])
        assert result.proved
        assert [result[a].accepted for a in range(size)] == brute_force.accepted(size, attacks, task)
        assert all(set(members) in extensions for members in result.extensions)
        for argument, answer in result.arguments.items():
            if answer.accepted == task.startswith("DC"):
                assert answer.witness in extensions
                assert (argument in answer.witness) == answer.accepted
            for attacker in set(answer.unanswered) - {argument}:
                assert (attacker, argument) in attacks
                answered = [any((member, attacker) in attacks for member in e) for e in extensions]
                assert not (any if task.startswith("DC") else all)(answered)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(brute_force.frameworks())
def test_asking_about_one_argument_gives_the_same_answer(case):
    size, attacks = case
    for task in ("DC-PR", "DS-PR", "DC-ST", "DS-ST"):
        result = accept(Framework.of(range(size), attacks), task, arguments=[size // 2])
        assert list(result.arguments) == [size // 2]
        assert result[size // 2].accepted == brute_force.accepted(size, attacks, task)[size // 2]


@pytest.mark.parametrize("task", ["DC-PR", "DS-PR"])
def test_solving_in_parts_changes_no_answer(task, monkeypatch):
    drawn = (as_digraph(draw(np.random.default_rng([7, n]))[1]) for n in range(30))
    graph = nx.disjoint_union_all(part.subgraph(range(25)) for part in drawn)
    split = accept(graph, task, method="exact", witness=True)
    monkeypatch.setattr(exact, "BUNDLE", len(graph))
    whole = accept(graph, task, method="exact")
    assert [a.accepted for a in split.arguments.values()] == [a.accepted for a in whole.arguments.values()]
    assert not split.notes
    assert all(not graph.subgraph(members).edges for members in split.extensions)


@pytest.mark.parametrize("task", ["DC-PR", "DS-PR", "DC-ST", "DS-ST"])
def test_the_budget_holds_and_what_it_leaves_is_unknown(task):
    framework, threads, start = hard(), threading.active_count(), time.monotonic()
    result = accept(framework, task, method="exact", budget=0.3)
    assert time.monotonic() - start < 3
    assert threading.active_count() <= threads
    unproved = [answer for answer in result.arguments.values() if not answer.proved]
    assert unproved
    assert all(answer.accepted is None and answer.probability is None for answer in unproved)
    assert "budget ran out" in result.notes[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(brute_force.frameworks())
def test_components_and_stable_extensions_agree_with_networkx_and_brute_force(case):
    graph = Framework.of(range(case[0]), case[1]).graph
    for component in nx.weakly_connected_components(as_digraph(graph)):
        assert set(graph.components()[list(component)]) == {min(component)}
    listed = [np.flatnonzero(members).tolist() for members in exact.stable_extensions(graph, 1000)]
    assert sorted(listed) == sorted(map(sorted, brute_force.extensions(*case, "ST")))


def test_a_cancel_stops_a_search_that_has_no_budget():
    with Cancellation() as scope, pytest.raises(Cancelled):
        threading.Timer(0.2, scope.cancel).start()
        accept(hard(), method="exact")


def test_a_hard_part_does_not_starve_an_easy_one():
    graph = nx.compose(as_digraph(hard().graph), FLOATING)
    assert accept(graph, "DS-PR", method="exact", budget=0.5)["d"].accepted is True


def test_many_independent_choices_need_few_witnesses():
    pairs = [(a, a ^ 1) for a in range(2000)]
    assert len(accept(nx.DiGraph(pairs), witness=True).extensions) <= 3


def test_a_long_chain_is_settled_by_the_grounded_labelling():
    size = 50_000
    chain = AttackGraph(size, range(size - 1), range(1, size))
    result = accept(Framework(tuple(range(size)), chain), "DS-PR", method="exact", budget=0)
    assert (result[size - 2].accepted, result[size - 1].accepted) == (True, False)


def test_with_no_stable_extension_even_a_defeated_argument_is_sceptically_accepted():
    result = accept(nx.DiGraph([("a", "b"), ("x", "x")]), "DS-ST")
    assert result["b"].accepted is True
    assert "no stable extension" in str(result)


def test_the_empty_framework_has_no_answers():
    assert accept(nx.DiGraph(), method="gcn").arguments == {}


def test_small_frameworks_load_neither_torch_nor_scipy():
    code = (
        "import sys, networkx as nx; from argllm_graph.acceptability import accept\n"
        "assert accept(nx.gnp_random_graph(40, 0.1, seed=1, directed=True), 'DS-PR').proved\n"
        "assert not {'torch', 'scipy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_without_the_extra_auto_says_unknown_and_gcn_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for module in ("estimates", "network"):
        monkeypatch.delitem(sys.modules, f"argllm_graph.acceptability.{module}", raising=False)
    result = accept(FLOATING, "DS-PR", budget=0)
    assert result["d"].accepted is None
    assert '"gcn" extra' in result.notes[0]
    assert "--budget" in result.notes[0]
    with pytest.raises(MissingExtraError):
        accept(FLOATING, "DS-PR", method="gcn")


@pytest.mark.parametrize(
    ("framework", "options", "message"),
    [
        ("file.apx", {}, "pathlib.Path"),
        (nx.Graph([(1, 2)]), {}, "undirected"),
        (FLOATING, {"task": "EE-PR"}, "DC-PR, DS-PR"),
        (FLOATING, {"method": "sat"}, "auto, gcn, exact"),
        (FLOATING, {"budget": -1}, "0 or more"),
        (FLOATING, {"budget": float("nan")}, "0 or more"),
        (FLOATING, {"method": "gcn", "witness": True}, "witness"),
        (FLOATING, {"arguments": ["z"]}, "No argument 'z'"),
    ],
)
def test_bad_input_names_the_cause(framework, options, message):
    with pytest.raises((InputError, NotFoundError), match=message):
        accept(framework, **options)


async def test_the_async_twin_agrees():
    assert await aaccept(FLOATING, "DS-PR") == accept(FLOATING, "DS-PR")
