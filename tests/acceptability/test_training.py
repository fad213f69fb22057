import numpy as np
import pytest
import torch
from click.testing import CliRunner

from argllm_graph.acceptability import accept, paper
from argllm_graph.acceptability.examples import LABELLED, MIX, generate
from argllm_graph.acceptability.framework import AttackGraph
from argllm_graph.acceptability.paper import deepwalk
from argllm_graph.acceptability.training import command, train
from argllm_graph.errors import InputError
from tests.acceptability import brute_force
from tests.acceptability.shapes import FLOATING, as_digraph, as_iccma, hard

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.mark.parametrize("generator", MIX)
def test_a_generator_gives_the_same_square_matrix_for_the_same_seed(generator):
    first, second = (generator(np.random.default_rng(1)) for _ in range(2))
    assert first.dtype == bool
    assert first.shape == (len(first), len(first))
    assert first.any()
    assert (first == second).all()


def test_labels_agree_with_brute_force():
    small = [example for example in generate(seed=4, draws=30) if len(example.labels) <= 10]
    assert small
    for example in small:
        attacks = list(as_digraph(example.graph).edges)
        for column, task in enumerate(LABELLED[: 4 if example.has_stable else 2]):
            assert example.labels[:, column].tolist() == brute_force.accepted(
                len(example.labels), attacks, task
            )


def test_training_lowers_the_loss():
    losses = []
    train(generate(0, 10), 25, 0, lambda step, loss, network: losses.append(loss))
    assert np.mean(losses[-5:]) < 0.95 * np.mean(losses[:5])


def test_the_command_repeats_itself_and_its_weights_can_be_used(tmp_path):
    for name in "ab":
        result = CliRunner().invoke(command, [str(tmp_path / name), "--draws=6", "--steps=2", "--workers=1"])
        assert result.exit_code == 0
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert accept(FLOATING, "DS-PR", method="gcn", budget=0, weights=tmp_path / "a")["d"].probability


def test_the_papers_model_trains_on_a_folder(tmp_path):
    (tmp_path / "one.af").write_text(as_iccma(hard(20, 2)))
    (tmp_path / "notes.txt").write_text("not a framework")
    weights = tmp_path / "paper.safetensors"
    options = [
        "--model=paper",
        f"--folder={tmp_path}",
        "--steps=3",
        "--task=DS-PR",
        "--blocks=4",
        "--balanced",
    ]
    result = CliRunner().invoke(command, [str(weights), *options])
    assert result.exit_code == 0
    assert "Left out" in result.stderr
    assert accept(FLOATING, "DS-PR", method="gcn", weights=weights)["d"].probability
    with pytest.raises(InputError, match="trained for DS-PR"):
        accept(FLOATING, "DC-PR", method="gcn", weights=weights)


def test_deepwalk_puts_neighbours_together():
    cliques = np.kron(np.eye(4), np.ones((6, 6)))
    vectors = deepwalk(AttackGraph(24, *cliques.nonzero()), np.random.default_rng(0))
    assert vectors.shape == (24, 64)
    assert torch.cdist(vectors, vectors)[0].argsort()[:6].sort().values.tolist() == list(range(6))


def test_a_balanced_mask_has_as_many_of_each_class():
    labels, draws = np.arange(20_000) < 2_000, np.random.default_rng(0).random(20_000)
    assert labels[paper.mask(labels, draws, 0.1, balanced=True)].mean() == pytest.approx(0.5, abs=0.03)
    assert labels[paper.mask(labels, draws, 0.1, balanced=False)].mean() == pytest.approx(0.1, abs=0.03)


def test_the_outlier_filter_drops_only_the_outlier():
    assert paper.typical(np.array([0.1, 0.12] * 15 + [1.0])).tolist() == [True] * 30 + [False]
