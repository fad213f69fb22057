import random

import pytest
from click.testing import CliRunner

from argllm_graph import verify
from argllm_graph.cli import main
from argllm_graph.errors import InputError
from argllm_graph.evaluation.fitting import fit, strength_under
from tests.scripted import Scripted


@pytest.fixture(scope="module")
def credulous():
    """A model that calls every claim true, though it is surer of those that are."""
    rng = random.Random(0)
    labels = {f"Item {n} holds.": "true" if n % 2 else "false" for n in range(30)}
    truths = {
        claim: rng.uniform(0.98, 0.999) if label == "true" else rng.uniform(0.7, 0.9)
        for claim, label in labels.items()
    }
    model = Scripted(truths={"Point": 0.1} | truths)
    return model, labels, [verify(claim, model) for claim in labels]


def test_a_fitted_calibration_corrects_a_bias_and_a_way_to_flip_remains(credulous):
    model, labels, raw = credulous
    calibration = fit(raw, list(labels.values()), name="mine")
    assert {v.verdict for v in raw} == {"true"}
    for claim, before in zip(labels, raw, strict=True):
        v = verify(claim, model, calibration=calibration)
        assert (v.strength > 0.5) == (labels[claim] == "true")
        assert v.strength == pytest.approx(strength_under(calibration.curves, before), abs=1e-3)
        assert len(v.explain().flips[0].edits) <= 2


def test_too_few_rows_are_refused(credulous):
    _, labels, raw = credulous
    with pytest.raises(InputError, match="20 or more"):
        fit(raw[:5], list(labels.values())[:5], name="mine")


def test_the_command_saves_a_calibration_that_verify_uses(credulous, server, tmp_path):
    model, labels, _ = credulous
    server.truths = model.truths
    (tmp_path / "rows.csv").write_text(
        "claim,label\n" + "".join(f"{c},{label}\n" for c, label in labels.items())
    )
    saved, served = str(tmp_path / "mine.json"), ["--model", "stub", "--base-url", server.url]
    fitted = CliRunner().invoke(
        main, ["eval", str(tmp_path / "rows.csv"), "--fit", saved, "--store", str(tmp_path / "s.db"), *served]
    )
    assert fitted.exit_code == 0, fitted.output
    shown = CliRunner().invoke(main, ["verify", "Item 0 holds.", "--calibration", saved, "--json", *served])
    assert '"calibration": "mine"' in shown.stdout
