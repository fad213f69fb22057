from dataclasses import fields, replace

import pytest

from argllm_graph import verify
from argllm_graph.errors import InputError
from argllm_graph.models.profiles import PROFILES
from argllm_graph.prompts import Prompts, load_prompts
from tests.scripted import Scripted

FOR_EMBEDDED_MODELS = ("second_opinion", "recall", "plain_truth")


@pytest.mark.parametrize(
    "name", [f.name for f in fields(Prompts) if f.repr and f.name not in FOR_EMBEDDED_MODELS]
)
def test_every_replaced_prompt_reaches_the_model(name):
    default = getattr(Prompts(), name)
    model = Scripted()
    verify(
        "Bats are {blind}.",
        model,
        prompts={name: replace(default, question=f"Given: a marker\n{default.question}")},
        preset="paper" if name.startswith("paper") else "default",
        scoring="stated" if name.endswith("confidence") else "auto",
        evidence=["Bats see."] if name.startswith(("passage", "instruction")) else None,
    )
    assert any("a marker" in question for question in model.questions)


def test_prompts_are_read_from_toml(tmp_path):
    (tmp_path / "p.toml").write_text(
        'support = "Defend {statement}"\n'
        '[truth]\nquestion = "{statement}?"\nexamples = [["Ice is cold?", "True"]]'
    )
    prompts = load_prompts(tmp_path / "p.toml")
    assert (prompts.support.question, prompts.truth.examples) == (
        "Defend {statement}",
        (("Ice is cold?", "True"),),
    )
    assert prompts.fingerprint != Prompts().fingerprint


@pytest.mark.parametrize(
    "prompts",
    [
        {"suport": "{statement}"},
        {"support": "No gap"},
        {"support": "{statement} {x}"},
        {"support": "{"},
        "a.toml",
    ],
)
def test_a_prompt_that_could_not_work_is_refused(prompts):
    with pytest.raises(InputError):
        load_prompts(prompts)


def test_the_shipped_calibration_was_fitted_for_the_shipped_prompts():
    assert {profile.calibration.prompts for profile in PROFILES} == {Prompts().fingerprint}
