"""The embedded default reads objections. ARGLLM_TEST_DEFAULT_MODEL=1 asks for it."""

import os

import pytest

from argllm_graph.models import DEFAULT_MODEL, load_model
from argllm_graph.objections import interpret
from argllm_graph.verification import Verification
from tests.objections.test_grammar import brief
from tests.trees import argument

pytestmark = pytest.mark.skipif(
    not os.environ.get("ARGLLM_TEST_DEFAULT_MODEL"), reason="needs the default model"
)

ARGUMENTS = [
    argument("S1", 0.6, text="Bats find their way by sound."),
    argument("A1", 0.9, text="A 1985 survey found eyes in every species."),
]


@pytest.mark.parametrize(
    ("words", "edits"),
    [
        ("the survey deserves about 30%", "set_score A1 0.3"),
        ("remove all but A1", "remove S1"),
        ("I'm not asking you to drop A1", []),
    ],
)
def test_it_proposes_what_was_meant(words, edits):
    v = Verification.load({"claim": "Bats are blind.", "arguments": ARGUMENTS})
    assert brief(interpret(words, v, lambda: load_model(DEFAULT_MODEL)).edits) == edits
