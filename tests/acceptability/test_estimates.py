import json
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from argllm_graph.acceptability import Framework, accept
from argllm_graph.acceptability.estimates import SHIPPED, load_network, predict
from argllm_graph.acceptability.examples import LABELLED, generate
from argllm_graph.acceptability.network import _SparseProduct, adjacency, describe, sparse_tensor
from argllm_graph.errors import InputError
from tests.acceptability import brute_force
from tests.acceptability.shapes import FLOATING, hard

pytestmark = pytest.mark.usefixtures("one_thread")


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 2_000_000


@settings(max_examples=40, derandomize=True, deadline=None)
@given(brute_force.frameworks())
def test_gcn_proves_nothing_false(case):
    size, attacks = case
    for task, budget in product(LABELLED, (0, None)):
        result = accept(Framework.of(range(size), attacks), task, method="gcn", budget=budget)
        for answer, truth in zip(
            result.arguments.values(), brute_force.accepted(size, attacks, task), strict=True
        ):
            assert answer.accepted == truth if answer.proved else 0 < answer.probability < 1


def test_the_shipped_network_is_right_on_frameworks_that_it_never_saw():
    right = []
    for example in generate(seed=3, draws=30):
        graph = example.graph
        accepted, _ = predict(load_network(), describe(graph), graph.mask())
        right.append(((accepted > 0.5) == example.labels)[:, :2].mean(axis=0))
    assert (np.mean(right, axis=0) > 0.9).all()


def test_the_guided_search_proves_what_rounding_alone_misses():
    framework = hard(120, 5)
    rounded, searched = (accept(framework, method="gcn", budget=budget) for budget in (0, None))
    assert not rounded.proved
    assert searched.proved
    assert [a.accepted for a in searched.arguments.values()] == [
        a.accepted for a in accept(framework, method="exact").arguments.values()
    ]


def test_an_estimate_never_reads_as_proof():
    result = accept(hard(), "DC-PR", budget=0.05)
    name, answer = next((name, a) for name, a in result.arguments.items() if not a.proved)
    assert answer.accepted == (answer.probability > 0.5)
    assert f"  {name}: probably" in str(result)
    assert "not proved" in str(answer)
    stored = json.loads(json.dumps(result.to_dict()))["arguments"][str(name)]
    assert stored == {"accepted": answer.accepted, "proved": False, "probability": answer.probability}
    with pytest.raises(TypeError):
        bool(answer)


def test_estimates_repeat_and_leave_the_callers_random_state_alone():
    state = torch.get_rng_state()
    assert accept(hard(200, 8), method="gcn") == accept(hard(200, 8), method="gcn")
    assert torch.equal(state, torch.get_rng_state())


def test_the_sparse_product_has_the_right_gradient():
    matrix = adjacency(hard(6, 2).graph).astype(float)
    x = torch.arange(12.0, dtype=torch.float64).view(6, 2).requires_grad_()
    assert torch.autograd.gradcheck(
        _SparseProduct.apply, (sparse_tensor(matrix), sparse_tensor(matrix.T.tocsr()), x)
    )


def test_other_files_are_refused_as_weights(tmp_path):
    (tmp_path / "w").write_text("not weights")
    with pytest.raises(InputError, match="does not hold the weights"):
        accept(FLOATING, "DS-PR", method="gcn", weights=tmp_path / "w")
